package transfer

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

func TestPutComparesByContent(t *testing.T) {
	g := newUploadFixture(t)
	list := g.write("d/list", []byte("milk 2"))
	g.write("d/touched", []byte("same"))
	g.write("d/big", seededBytes(1, tusSize))
	g.must(os.MkdirAll(g.path("d/empty/inner"), 0o700))
	modified := time.Date(2020, 2, 3, 4, 5, 6, 700, time.UTC)
	for _, name := range []string{"d/list", "d/big"} {
		g.must(os.Chtimes(g.path(name), time.Time{}, modified))
	}
	g.must(g.put(t.Context(), "d", 0))
	g.wantStatus("d/empty/inner", Created)
	for _, name := range []string{"d/list", "d/big"} {
		g.server.Get("/api/v1/files/stat/"+strings.ReplaceAll(name, "/", "%2F")).Has("modified_at", modified.Format(time.RFC3339Nano))
	}

	list = g.edit("d/list", list)
	g.must(os.Chtimes(g.path("d/touched"), time.Time{}, modified))
	g.must(g.put(t.Context(), "d", 0))
	g.wantStatus("d/list", Replaced)
	g.wantStatus("d/touched", Unchanged)
	g.wantStatus("d/big", Unchanged)
	g.wantStored("d/list", list)
	if len(g.outcomes) != 3 {
		t.Errorf("got %v", g.outcomes)
	}
}

// The names sort on both sides of a slash, and differently once composed.
func TestPutReadsBothSidesInStep(t *testing.T) {
	g := newUploadFixture(t)
	names := []string{"a", "a.b", "a b", "a0", "a-", "e\u0301", "f", "Z"}
	dice, files := rand.New(rand.NewPCG(1, 2)), 0
	var grow func(folder string, depth int)
	grow = func(folder string, depth int) {
		for _, name := range names {
			if path := folder + "/" + name; depth < 3 && dice.IntN(3) == 0 {
				grow(path, depth+1)
			} else {
				g.write(path, []byte(path))
				files++
			}
		}
	}
	grow("d", 0)
	g.storeAsOtherClient("d/a!/only there", "kept")
	for _, want := range []Status{Created, Unchanged} {
		g.must(g.put(t.Context(), "d", 0))
		for _, outcome := range g.outcomes {
			if outcome.Status != want {
				t.Fatalf("got %+v, want %s", outcome, want)
			}
		}
		if len(g.outcomes) != files {
			t.Errorf("%d outcomes for %d files", len(g.outcomes), files)
		}
	}
	g.wantReceived(0)
	g.wantStored("d/a!/only there", []byte("kept"))
}

func TestPutListsWhatItCannotStore(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux file systems hold all of these names")
	}
	g := newUploadFixture(t)
	for _, name := range []string{"ok", "cr\u00e8me", "cre\u0300me", "bad\xff", "line\nbreak/a", "line\nbreak/b", `back\slash`, "file", "folder/a", "secret"} {
		g.write("d/"+name, []byte(name))
	}
	g.must(os.Symlink("ok", g.path("d/link")))
	g.must(os.Chmod(g.path("d/secret"), 0))
	g.storeAsOtherClient("d/file/inside", "")
	g.storeAsOtherClient("d/folder", "")
	g.must(g.put(t.Context(), "d", 0))

	g.wantStored("d/ok", []byte("ok"))
	g.wantStored("d/cr\u00e8me", []byte("cr\u00e8me"))
	for name, code := range map[string]failure.Code{
		"cre\u0300me": failure.Conflict, "file": failure.Conflict, "folder": failure.Conflict, "link": failure.InvalidInput,
		"bad\uFFFD": failure.InvalidInput, "line\nbreak": failure.InvalidInput, `back\slash`: failure.InvalidInput,
	} {
		_ = g.wantFailed("d/"+name, code)
	}
	if os.Getuid() != 0 {
		_ = g.wantFailed("d/secret", failure.Failed)
	}
	if len(g.outcomes) != 10 {
		t.Errorf("got %v", g.outcomes)
	}
}

func TestPutGoesOnPastARejectedFile(t *testing.T) {
	g := newUploadFixture(t)
	for _, name := range []string{"d/1.jpg", "d/2.jpg", "d/3.jpg"} {
		g.write(name, seededBytes(1, tusSize+int(name[2])))
	}
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		if r.Header.Get("Upload-Length") == fmt.Sprint(tusSize+'2') {
			http.Error(w, "no", http.StatusForbidden)
		} else {
			pass(w, r)
		}
	})
	g.must(g.put(t.Context(), "d", 0))
	g.wantStatus("d/1.jpg", Created)
	_ = g.wantFailed("d/2.jpg", failure.Forbidden)
	g.wantStatus("d/3.jpg", Created)
}

func TestPutStopsAtAFailureOfEveryItem(t *testing.T) {
	g := newUploadFixture(t)
	g.Patience = 0
	for i := range 30 {
		g.write(fmt.Sprint("small/", i), make([]byte, 700_000))
	}
	g.write("big", make([]byte, tusSize))
	for _, test := range []struct {
		name   string
		status int
		want   failure.Code
	}{
		{"small", http.StatusUnauthorized, failure.Unauthenticated},
		{"big", http.StatusUnauthorized, failure.Unauthenticated},
		{"small", http.StatusBadGateway, failure.OutcomeUnknown},
		{"big", http.StatusBadGateway, failure.Unavailable},
	} {
		g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
			if r.Method == http.MethodGet || r.URL.Path == "/api/v1/files/find" {
				pass(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(test.status)
		})
		err := g.put(t.Context(), test.name, 0)
		if !failure.Is(err, test.want) || len(g.outcomes) > 0 || g.requests.Load() > 3*uploadsInFlight {
			t.Errorf("%+v: got %v and %v after %d requests", test, err, g.outcomes, g.requests.Load())
		}
	}
}

func TestPutDoesNotReplayAPack(t *testing.T) {
	g := newUploadFixture(t)
	g.write("d/a", []byte("a"))
	g.write("d/b", []byte("b"))
	g.must(os.Mkdir(g.path("d/empty"), 0o700))
	var packs atomic.Int64
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		if r.Method == http.MethodPost {
			packs.Add(1)
			keepThenCut(r.ContentLength)(w, r, pass)
		}
		pass(w, r)
	})
	g.must(g.put(t.Context(), "d", 0))
	for _, name := range []string{"d/a", "d/b", "d/empty"} {
		g.wantStatus(name, Created)
	}
	if packs.Load() != 1 {
		t.Errorf("%d packs were sent", packs.Load())
	}
}
