package transfer_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
	"github.com/calternal/calternal/internal/transfer"
)

// zipFixture is a client of the real server, behind a gateway that can spoil replies.
type zipFixture struct {
	*servertest.Server
	t      *testing.T
	client *transfer.Client
	local  string
	// corrupt returns what to send of a reply's body. Less than all cuts the connection.
	corrupt func(request int64, body []byte) []byte
	// refuseOffsets answers as the server does for a selection past its limits.
	refuseOffsets  bool
	requests, sent atomic.Int64

	expected, advanced atomic.Int64
	outcome            transfer.Outcome
}

func (r *zipFixture) Expect(n int64)          { r.expected.Add(n) }
func (r *zipFixture) Advance(n int64)         { r.advanced.Add(n) }
func (r *zipFixture) Waiting(error)           {}
func (r *zipFixture) Done(o transfer.Outcome) { r.outcome = o }

func newZipFixture(t *testing.T, corrupt func(r *zipFixture, request int64, body []byte) []byte) *zipFixture {
	r := &zipFixture{Server: servertest.Start(t), t: t, local: filepath.Join(t.TempDir(), "trip.zip")}
	r.corrupt = func(request int64, body []byte) []byte { return corrupt(r, request, body) }
	r.add("one")
	r.add("two")
	gateway := httptest.NewServer(r)
	t.Cleanup(gateway.Close)
	address, err := httpx.ParseServer(gateway.URL)
	r.must(err)
	connection, err := httpx.New(httpx.Options{Server: address, Token: r.Token})
	r.must(err)
	connect := func(context.Context, bool) (*httpx.Client, error) { return connection, nil }
	r.client = &transfer.Client{Session: invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}), Patience: time.Minute, Observer: r}
	return r
}

func (r *zipFixture) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	input, _ := io.ReadAll(request.Body)
	if r.refuseOffsets && gjson.GetBytes(input, "offset").Int() > 0 {
		http.Error(w, `{"error":{"code":"selection_too_large","message":"too large"}}`, http.StatusRequestEntityTooLarge)
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(input))
	reply := httptest.NewRecorder()
	r.Handler.ServeHTTP(reply, request)
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	body := reply.Body.Bytes()
	if reply.Code == http.StatusOK {
		body = r.corrupt(r.requests.Add(1), body)
		r.sent.Add(int64(len(body)))
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(body)
}

func (r *zipFixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *zipFixture) add(title string) {
	r.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"title": title, "folder": "Trip", "body": strings.Repeat(title, 3000)}).Want(http.StatusCreated)
}

func (r *zipFixture) whole() string {
	return r.Do(http.MethodPost, "/api/v1/files/zip", servertest.JSON{"paths": []string{"Trip"}}).Want(http.StatusOK).Body
}

func (r *zipFixture) get(replace bool) error {
	return r.client.GetZip(r.t.Context(), []string{"Trip"}, r.local, replace)
}

// wantFile checks the local file, and that nothing else is beside it.
func (r *zipFixture) wantFile(want string) {
	r.t.Helper()
	got, err := os.ReadFile(r.local)
	r.must(err)
	if names, _ := os.ReadDir(filepath.Dir(r.local)); string(got) != want || len(names) != 1 {
		r.t.Errorf("the file has %d bytes, want %d others, and its folder holds %v", len(got), len(want), names)
	}
}

func zipIntact(_ *zipFixture, _ int64, body []byte) []byte { return body }

func zipCutEvery(_ *zipFixture, _ int64, body []byte) []byte { return body[:min(len(body), 5000)] }

func TestZipGoesOnAfterCuts(t *testing.T) {
	r := newZipFixture(t, zipCutEvery)
	whole := r.whole()
	r.must(r.get(false))
	r.wantFile(whole)
	if size := int64(len(whole)); r.sent.Load() != size || r.expected.Load() != size || r.advanced.Load() != size {
		t.Errorf("of %d bytes, %d were sent, %d expected and %d counted", size, r.sent.Load(), r.expected.Load(), r.advanced.Load())
	}
	var piped bytes.Buffer
	r.must(r.client.CatZip(t.Context(), []string{"Trip"}, &piped))
	if piped.String() != whole {
		t.Error("the pipe got other bytes")
	}
}

func TestZipCutBeforeItsEndLeavesTheOldFileAndResumesLater(t *testing.T) {
	r := newZipFixture(t, func(_ *zipFixture, request int64, body []byte) []byte {
		if request == 2 { // the first only looks at the headers
			return body[:len(body)-22]
		}
		return body
	})
	r.must(os.WriteFile(r.local, []byte("good"), 0o600))
	r.client.Patience = 0
	if err := r.get(true); !failure.Is(err, failure.Unavailable) {
		t.Fatalf("got %v", err)
	}
	if old, _ := os.ReadFile(r.local); string(old) != "good" {
		t.Fatalf("the old file has become %.20q", old)
	}
	r.advanced.Store(0)
	r.must(r.get(true))
	r.wantFile(r.whole())
	if r.advanced.Load() != 22 || r.outcome.Status != transfer.Replaced {
		t.Errorf("fetched %d bytes, with the outcome %v", r.advanced.Load(), r.outcome)
	}
}

func TestZipRepairsACorruptPartialFile(t *testing.T) {
	for _, size := range []int{5000, 1 << 20} {
		r := newZipFixture(t, zipCutEvery)
		r.client.Patience = 0
		if r.get(false) == nil {
			t.Fatal("a cut ZIP passed")
		}
		parts, _ := filepath.Glob(filepath.Join(filepath.Dir(r.local), ".*.part"))
		r.must(os.WriteFile(parts[0], make([]byte, size), 0o600))
		r.client.Patience = time.Minute
		r.must(r.get(false))
		r.wantFile(r.whole())
	}
}

func TestZipStartsAgainWhenItsSourceChangesButNotForEver(t *testing.T) {
	for changes, want := range map[int64]failure.Code{3: "", 99: failure.Conflict} {
		r := newZipFixture(t, func(r *zipFixture, request int64, body []byte) []byte {
			if request > changes {
				return body
			}
			r.add(fmt.Sprint(request))
			return body[:100]
		})
		if err := r.get(false); want == "" {
			r.must(err)
			r.wantFile(r.whole())
		} else if names, _ := os.ReadDir(filepath.Dir(r.local)); !failure.Is(err, want) || len(names) > 0 {
			t.Errorf("got %v, and %v is left", err, names)
		} else if err := r.client.CatZip(t.Context(), []string{"Trip"}, io.Discard); !failure.Is(err, want) || r.requests.Load() != 5 {
			t.Errorf("a pipe got %v, after %d requests in all", err, r.requests.Load())
		}
	}
}

func TestZipThatIsDamagedNeverTakesTheName(t *testing.T) {
	r := newZipFixture(t, func(_ *zipFixture, _ int64, body []byte) []byte {
		return bytes.ReplaceAll(body, []byte("one.md"), []byte("onE.md")) // no entry's CRC covers a name
	})
	r.must(os.WriteFile(r.local, []byte("good"), 0o600))
	for _, err := range []error{r.get(true), r.client.CatZip(t.Context(), []string{"Trip"}, io.Discard)} {
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
	}
	r.wantFile("good")
}

func TestZipPastTheContinuationLimitIsReadFromItsStart(t *testing.T) {
	r := newZipFixture(t, func(_ *zipFixture, request int64, body []byte) []byte {
		return body[:min(len(body), 7000*int(request))]
	})
	r.refuseOffsets = true
	var piped bytes.Buffer
	r.must(r.client.CatZip(t.Context(), []string{"Trip"}, &piped))
	if piped.String() != r.whole() {
		t.Error("the pipe got other bytes")
	}
}

func TestZipReplacesOnlyWhenTold(t *testing.T) {
	r := newZipFixture(t, zipIntact)
	r.local = filepath.Join(filepath.Dir(r.local), strings.Repeat("n", 255))
	first := r.whole()
	for _, want := range []transfer.Status{transfer.Created, transfer.Unchanged} {
		if r.must(r.get(false)); r.outcome.Status != want {
			t.Errorf("got %v, want %v", r.outcome.Status, want)
		}
	}
	r.add("three")
	if err := r.get(false); !failure.Is(err, failure.ConfirmationRequired) {
		t.Errorf("got %v", err)
	}
	r.wantFile(first)
}
