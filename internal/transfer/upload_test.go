package transfer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// tusSize is too large for a pack, and tusKept is what a cut lets through of it.
const tusSize, tusKept = 2 << 20, 700_000

// abandon leaves tusKept bytes of a file on the server, as an ended process does.
func (g *uploadFixture) abandon(name string) {
	g.t.Helper()
	ctx, cancel := context.WithCancel(g.t.Context())
	defer cancel()
	g.onNth(http.MethodPatch, 1, func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		defer cancel()
		keepThenCut(tusKept)(w, r, pass)
	})
	if err := g.put(ctx, name, 0); !failure.Is(err, failure.Interrupted) {
		g.t.Fatalf("got %v, want an interruption", err)
	}
	g.inject(nil)
	g.wantAbsent(name)
}

func TestUploadTakesOnlyTheIDFromLocation(t *testing.T) {
	g := newUploadFixture(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request followed Location") }))
	defer other.Close()
	for i, prefix := range []string{other.URL + "/elsewhere/", "../uploads/", ""} {
		g.onNth(http.MethodPost, 1, func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
			reply := httptest.NewRecorder()
			pass(reply, r)
			w.Header().Set("Location", prefix+path.Base(reply.Header().Get("Location")))
			w.WriteHeader(reply.Code)
		})
		data := g.write("big", seededBytes(byte(i), tusSize))
		g.must(g.put(t.Context(), "big", 0))
		g.wantStored("big", data)
	}
	for _, location := range []string{"", "/", "/api/v1/uploads", "/api/v1/uploads/..", "%"} {
		if id, err := uploadID(location); err == nil || !strings.Contains(failure.From(err).Hint, "forwarded") {
			t.Errorf("%q gave %q, %v", location, id, err)
		}
	}
}

func TestUploadGoesOnFromTheServersOffset(t *testing.T) {
	g := newUploadFixture(t)
	data := g.write("big", seededBytes(1, tusSize))
	g.onNth(http.MethodPatch, 1, keepThenCut(tusKept))
	g.must(g.put(t.Context(), "big", 0))
	g.wantReceived(tusSize)
	g.wantStored("big", data)
	if g.moved != tusSize || g.expected != tusSize {
		t.Errorf("progress ended at %d of %d", g.moved, g.expected)
	}
	if left, _ := os.ReadDir(g.uploadStateDir()); len(left) > 0 {
		t.Errorf("state was left behind: %v", left)
	}
}

func TestUploadResumesInTheNextRun(t *testing.T) {
	for name, test := range map[string]struct {
		between func(g *uploadFixture, data []byte) []byte
		sent    int
	}{
		"untouched":                     {func(_ *uploadFixture, data []byte) []byte { return data }, tusSize - tusKept},
		"edited at equal size and time": {func(g *uploadFixture, data []byte) []byte { return g.edit("big", data) }, tusSize},
		"grown":                         {func(g *uploadFixture, data []byte) []byte { return g.write("big", append(data, 0)) }, tusSize + 1},
		"expired":                       {func(g *uploadFixture, data []byte) []byte { g.server.Advance(8 * 24 * time.Hour); return data }, tusSize},
	} {
		t.Run(name, func(t *testing.T) {
			g := newUploadFixture(t)
			data := g.write("big", seededBytes(1, tusSize))
			g.abandon("big")
			data = test.between(g, data)
			g.must(g.put(t.Context(), "big", 0))
			g.wantStatus("big", Created)
			g.wantReceived(test.sent)
			g.wantStored("big", data)
		})
	}
}

func TestUploadStateIsLockedAndVersioned(t *testing.T) {
	g := newUploadFixture(t)
	data := g.write("big", seededBytes(1, tusSize))
	state, err := g.lockUploadState(Upload{Local: g.path("big"), Remote: "big"})
	g.must(err)
	g.must(g.put(t.Context(), "big", 0))
	_ = g.wantFailed("big", failure.Conflict)
	state.unlock()

	g.must(os.WriteFile(state.path, []byte(`{"version":2,"id":{}}`), 0o600))
	g.must(g.put(t.Context(), "big", 0))
	if f := g.wantFailed("big", failure.Failed); !strings.Contains(f.Message, "newer") {
		t.Error(f)
	}
	g.must(os.WriteFile(state.path, []byte(`{"vers`), 0o600))
	g.must(g.put(t.Context(), "big", 0))
	g.wantStored("big", data)

	g.must(state.save(uploadRecord{ID: "old"}))
	g.must(os.Chtimes(state.path, time.Time{}, time.Now().Add(-2*uploadStateLife)))
	g.must(g.put(t.Context(), "big", 0))
	if _, err := os.Stat(state.path); err == nil {
		t.Error("an old record was kept")
	}
}

func TestUploadShrinksToAProxysLimit(t *testing.T) {
	for name, hangUp := range map[string]bool{"it answers 413": false, "it hangs up": true} {
		t.Run(name, func(t *testing.T) {
			g := newUploadFixture(t)
			g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
				switch {
				case r.ContentLength <= 600_000:
					pass(w, r)
				case hangUp:
					panic(http.ErrAbortHandler)
				default:
					http.Error(w, "<html>too large</html>", http.StatusRequestEntityTooLarge)
				}
			})
			files := map[string][]byte{}
			for i, size := range []int{5 << 20, 900_000, 300_000, 300_000, 300_000, 0} {
				name := "d/" + string(rune('a'+i))
				files[name] = g.write(name, seededBytes(byte(i), size))
			}
			g.must(g.put(t.Context(), "d", 0))
			for name, data := range files {
				g.wantStatus(name, Created)
				g.wantStored(name, data)
			}
		})
	}
}

func TestUploadKeepsToTheChunkSize(t *testing.T) {
	g := newUploadFixture(t)
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		if r.ContentLength > 50_000 {
			t.Errorf("a request has %d bytes", r.ContentLength)
		}
		pass(w, r)
	})
	for i, name := range []string{"d/a", "d/b", "d/c", "d/d"} {
		g.write(name, seededBytes(1, 22_000*(i+1)))
	}
	g.must(g.put(t.Context(), "d", 50_000))
	g.wantStored("d/d", seededBytes(1, 88_000))
}

func TestUploadAsksAfterALostLastReply(t *testing.T) {
	g := newUploadFixture(t)
	g.write("big", seededBytes(1, tusSize))
	g.onNth(http.MethodPatch, 2, keepThenCut(tusSize))
	g.must(g.put(t.Context(), "big", 0))
	g.wantStatus("big", Created)
	g.wantReceived(tusSize)
}

func TestUploadIsNeverTorn(t *testing.T) {
	g := newUploadFixture(t)
	data := g.write("big", seededBytes(1, tusSize))
	changed := bytes.Clone(data)
	changed[0], changed[tusSize-1] = ^data[0], ^data[tusSize-1]
	g.onNth(http.MethodPatch, 1, func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body)
		g.write("big", changed)
		g.must(os.Chtimes(g.path("big"), time.Time{}, time.Unix(1e9, 0)))
		r.Body = io.NopCloser(bytes.NewReader(body))
		pass(w, r)
	})
	g.must(g.put(t.Context(), "big", 0))
	g.wantStored("big", changed)
	g.server.Get("/api/v1/files/stat/big").Has("revision", "1")

	var edits atomic.Int64
	g.write("busy", data)
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		g.must(os.Chtimes(g.path("busy"), time.Time{}, time.Unix(edits.Add(1), 0)))
		pass(w, r)
	})
	g.must(g.put(t.Context(), "busy", 0))
	if f := g.wantFailed("busy", failure.Failed); !errors.Is(f, errFileChanging) {
		t.Error(f)
	}
	g.wantAbsent("busy")
}

func TestUploadRetriesCorruptedChunks(t *testing.T) {
	g := newUploadFixture(t)
	flip := func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body)
		body[len(body)/2]++
		r.Body = io.NopCloser(bytes.NewReader(body))
		pass(w, r)
	}
	for name, at := range map[string]struct {
		method string
		n      int64
		size   int
	}{"first": {http.MethodPatch, 1, tusSize}, "last": {http.MethodPatch, 2, tusSize}, "packed": {http.MethodPost, 1, 50_000}} {
		data := g.write(name, seededBytes(1, at.size))
		g.onNth(at.method, at.n, flip)
		g.must(g.put(t.Context(), name, 0))
		g.wantStored(name, data)
		g.server.Get("/api/v1/files/stat/"+name).Has("revision", "1")
	}
}

func TestUploadThatLosesARaceKeepsItsBytes(t *testing.T) {
	g := newUploadFixture(t)
	for name, method := range map[string]string{"small": http.MethodPost, "big": http.MethodPatch} {
		data := g.write(name, seededBytes(1, map[string]int{"small": 9, "big": tusSize}[name]))
		g.onNth(method, 1, func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
			g.storeAsOtherClient(name, "theirs")
			pass(w, r)
		})
		g.must(g.put(t.Context(), name, 0))
		if f := g.wantFailed(name, failure.Conflict); name == "big" && !strings.Contains(f.Hint, "uploads finish") {
			t.Errorf("%v: %s", f, f.Hint)
		}
		g.wantStored(name, []byte("theirs"))

		g.must(g.put(t.Context(), name, 0))
		g.wantStatus(name, Replaced)
		g.wantStored(name, data)
		if sent := g.received.Load(); sent > 4096 {
			t.Errorf("%d bytes were sent again", sent)
		}
	}
}

func TestUploadOfAPipe(t *testing.T) {
	g := newUploadFixture(t)
	pipe := func(source io.Reader) {
		g.reset()
		g.must(g.PutPipe(t.Context(), "-", source, Remote{Path: "piped"}, UploadOptions{}))
	}
	for _, size := range []int{0, 5, pipeBlockBytes, 2*pipeBlockBytes + 1} {
		data := seededBytes(1, size)
		g.onNth(http.MethodPatch, 1+int64(size/pipeBlockBytes), keepThenCut(3))
		pipe(iotest.HalfReader(bytes.NewReader(data)))
		g.wantStored("piped", data)
	}
	pipe(strings.NewReader("whole"))
	g.wantStatus("-", Replaced)
	pipe(strings.NewReader("whole"))
	g.wantStatus("-", Unchanged)
	pipe(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	g.wantStatus("-", Failed)
	g.wantStored("piped", []byte("whole"))
}

func TestUploadSurvivesRandomCuts(t *testing.T) {
	g := newUploadFixture(t)
	var turn atomic.Uint64
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		if dice := rand.New(rand.NewPCG(7, turn.Add(1))); r.ContentLength > 0 && dice.IntN(3) == 0 {
			keepThenCut(dice.Int64N(2*r.ContentLength))(w, r, pass)
		}
		pass(w, r)
	})
	files, dice := map[string][]byte{}, rand.New(rand.NewPCG(7, 0))
	for i := range 20 {
		name := "d/" + string(rune('a'+i))
		files[name] = g.write(name, seededBytes(byte(i), dice.IntN(1<<(3+i))))
	}
	g.must(g.put(t.Context(), "d", 256<<10))
	for name, data := range files {
		g.wantStatus(name, Created)
		g.wantStored(name, data)
	}
	if g.moved != g.expected {
		t.Errorf("progress ended at %d of %d", g.moved, g.expected)
	}
}
