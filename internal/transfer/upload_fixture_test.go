package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// putFault intercepts a request. It calls pass to forward it to the real server.
type putFault func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc)

// uploadFixture is a client whose requests go through a proxy that can be made faulty.
type uploadFixture struct {
	*Client
	t      *testing.T
	server *servertest.Server
	dir    string

	fault atomic.Pointer[putFault]
	// received counts the bytes of content that the server has read.
	received, requests atomic.Int64

	mu              sync.Mutex
	outcomes        map[string]Outcome
	expected, moved int64
}

func newUploadFixture(t *testing.T) *uploadFixture {
	t.Parallel()
	g := &uploadFixture{t: t, server: servertest.Start(t), dir: t.TempDir(), outcomes: map[string]Outcome{}}
	g.inject(nil)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requests.Add(1)
		(*g.fault.Load())(w, r, func(w http.ResponseWriter, r *http.Request) {
			r = r.Clone(r.Context())
			if r.URL.Path != "/api/v1/files/find" {
				r.Body = io.NopCloser(io.TeeReader(r.Body, g))
			}
			g.server.Handler.ServeHTTP(w, r)
		})
	}))
	t.Cleanup(proxy.Close)
	address, err := httpx.ParseServer(proxy.URL)
	g.must(err)
	client, err := httpx.New(httpx.Options{Server: address, Token: g.server.Token})
	g.must(err)
	t.Cleanup(client.Close)
	session := invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: func(context.Context, bool) (*httpx.Client, error) { return client, nil }})
	g.Client = &Client{Session: session, StateDir: t.TempDir(), Patience: time.Minute, Observer: g}
	return g
}

func (g *uploadFixture) Write(p []byte) (int, error) {
	g.received.Add(int64(len(p)))
	return len(p), nil
}

func (g *uploadFixture) Expect(n int64)  { g.locked(func() { g.expected += n }) }
func (g *uploadFixture) Advance(n int64) { g.locked(func() { g.moved += n }) }
func (g *uploadFixture) Waiting(error)   {}

func (g *uploadFixture) Done(o Outcome) {
	g.locked(func() {
		if _, twice := g.outcomes[o.Local]; twice {
			g.t.Errorf("%s was reported twice", o.Local)
		}
		g.outcomes[o.Local] = o
	})
}

func (g *uploadFixture) locked(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

func (g *uploadFixture) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *uploadFixture) inject(fault putFault) {
	if fault == nil {
		fault = func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) { pass(w, r) }
	}
	g.fault.Store(&fault)
}

// onNth applies fault only to the nth request with this method.
func (g *uploadFixture) onNth(method string, n int64, fault putFault) {
	var seen atomic.Int64
	g.inject(func(w http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		if r.Method == method && seen.Add(1) == n {
			fault(w, r, pass)
		} else {
			pass(w, r)
		}
	})
}

// keepThenCut lets n bytes of a request reach the server, and drops the connection.
func keepThenCut(n int64) putFault {
	return func(_ http.ResponseWriter, r *http.Request, pass http.HandlerFunc) {
		r = r.Clone(context.WithoutCancel(r.Context()))
		if n < r.ContentLength {
			rest, cut := io.Pipe()
			cut.CloseWithError(io.ErrUnexpectedEOF)
			r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, n), rest))
		}
		pass(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
}

func seededBytes(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func (g *uploadFixture) path(name string) string { return filepath.Join(g.dir, name) }

func (g *uploadFixture) write(name string, data []byte) []byte {
	g.t.Helper()
	g.must(os.MkdirAll(filepath.Dir(g.path(name)), 0o700))
	g.must(os.WriteFile(g.path(name), data, 0o600))
	return data
}

// edit changes a file's first byte, and neither its size nor its time.
func (g *uploadFixture) edit(name string, data []byte) []byte {
	info, err := os.Stat(g.path(name))
	g.must(err)
	data = bytes.Clone(data)
	data[0]++
	g.write(name, data)
	g.must(os.Chtimes(g.path(name), time.Time{}, info.ModTime()))
	return data
}

func (g *uploadFixture) reset() {
	g.locked(func() { g.outcomes, g.expected, g.moved = map[string]Outcome{}, 0, 0 })
	g.received.Store(0)
	g.requests.Store(0)
}

// put copies name to the same name in the Home.
func (g *uploadFixture) put(ctx context.Context, name string, chunk int64) error {
	g.reset()
	return g.Put(ctx, g.path(name), Remote{Path: name}, PutOptions{Recursive: true, UploadOptions: UploadOptions{ChunkSize: chunk}})
}

// storeAsOtherClient stores a file through a second client.
func (g *uploadFixture) storeAsOtherClient(name, content string) {
	client := httpx.InProcess(g.server.Owner, httpx.Options{})
	connect := func(context.Context, bool) (*httpx.Client, error) { return client, nil }
	other := &Client{Session: invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}), Observer: &uploadFixture{outcomes: map[string]Outcome{}}}
	g.must(other.PutPipe(g.t.Context(), "-", bytes.NewBufferString(content), Remote{Path: name}, UploadOptions{}))
}

func (g *uploadFixture) wantStored(name string, data []byte) {
	g.t.Helper()
	file, err := g.Stat(g.t.Context(), name)
	if want := fmt.Sprintf("%x", sha256.Sum256(data)); err != nil || file.SHA256 != want {
		g.t.Errorf("%s has the hash %q (%v), want %s", name, file.SHA256, err, want)
	}
}

func (g *uploadFixture) wantAbsent(name string) {
	g.t.Helper()
	if _, err := g.Stat(g.t.Context(), name); !failure.Is(err, failure.NotFound) {
		g.t.Errorf("%s: got %v, want it not to exist", name, err)
	}
}

func (g *uploadFixture) wantStatus(name string, status Status) Outcome {
	g.t.Helper()
	if name != "-" {
		name = g.path(name)
	}
	if g.outcomes[name].Status != status {
		g.t.Fatalf("%s: got %+v, want %s", name, g.outcomes[name], status)
	}
	return g.outcomes[name]
}

func (g *uploadFixture) wantFailed(name string, code failure.Code) *failure.Error {
	g.t.Helper()
	f := failure.From(g.wantStatus(name, Failed).Err)
	if f.Code != code {
		g.t.Errorf("%s: got %s (%v), want %s", name, f.Code, f, code)
	}
	return f
}

func (g *uploadFixture) wantReceived(n int) {
	g.t.Helper()
	if got := g.received.Load(); got != int64(n) {
		g.t.Errorf("the server received %d bytes, want %d", got, n)
	}
}
