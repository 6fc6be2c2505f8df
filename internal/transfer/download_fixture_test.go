package transfer

import (
	"context"
	"encoding/base64"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const getModified = "2020-02-03T04:05:06Z"

// downloadFixture is a client of the real server, behind a proxy that can alter
// requests and replies.
type downloadFixture struct {
	*Client
	t      *testing.T
	server *servertest.Server
	dir    string

	mu       sync.Mutex
	faults   map[string][]getFault
	ranges   []string
	packs    int
	outcomes map[string]Outcome
	left     int64
}

// getFault stands between one request and the server. It returns how many bytes
// of the body to send before it cuts the connection, or -1 for all.
type getFault func(r *http.Request, serve func() *httptest.ResponseRecorder) int

func newDownloadFixture(t *testing.T) *downloadFixture {
	l := &downloadFixture{t: t, server: servertest.Start(t), dir: t.TempDir(), faults: map[string][]getFault{}, outcomes: map[string]Outcome{}}
	proxy := httptest.NewServer(l)
	t.Cleanup(proxy.Close)
	address, err := url.Parse(proxy.URL)
	l.check(err)
	wire, err := httpx.New(httpx.Options{Server: address, Token: l.server.Token})
	l.check(err)
	connect := func(context.Context, bool) (*httpx.Client, error) { return wire, nil }
	l.Client = &Client{Session: invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}), Patience: time.Minute, Observer: l}
	return l
}

func (l *downloadFixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := "other"
	l.mu.Lock()
	switch {
	case strings.HasPrefix(r.URL.Path, "/api/v1/files/content/"):
		route, l.ranges = "file", append(l.ranges, r.Header.Get("Range"))
	case r.URL.Path == "/api/v1/packs/download":
		route, l.packs = "pack", l.packs+1
	case r.URL.Path == "/api/v1/files":
		route = "list"
	}
	fault := cutAfter(-1)
	if queue := l.faults[route]; len(queue) > 0 {
		fault, l.faults[route] = queue[0], queue[1:]
	}
	l.mu.Unlock()

	reply := httptest.NewRecorder()
	cut := fault(r, func() *httptest.ResponseRecorder {
		l.server.Handler.ServeHTTP(reply, r)
		return reply
	})
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	if cut < 0 {
		_, _ = w.Write(reply.Body.Bytes())
		return
	}
	_, _ = w.Write(reply.Body.Bytes()[:min(cut, reply.Body.Len())])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func cutAfter(n int) getFault {
	return func(_ *http.Request, serve func() *httptest.ResponseRecorder) int { serve(); return n }
}

func alterRequest(alter func(*http.Request)) getFault {
	return func(r *http.Request, serve func() *httptest.ResponseRecorder) int { alter(r); serve(); return -1 }
}

func alterReply(alter func(*httptest.ResponseRecorder)) getFault {
	return func(_ *http.Request, serve func() *httptest.ResponseRecorder) int { alter(serve()); return -1 }
}

func flipByte(at int) getFault {
	return alterReply(func(reply *httptest.ResponseRecorder) { reply.Body.Bytes()[at] ^= 1 })
}

// inject queues faults for the next requests of a route, and forgets earlier requests.
func (l *downloadFixture) inject(route string, faults ...getFault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults[route], l.ranges, l.packs = faults, nil, 0
}

func (l *downloadFixture) Waiting(error)   {}
func (l *downloadFixture) Advance(n int64) { l.Expect(-n) }

func (l *downloadFixture) Expect(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.left += n
}

func (l *downloadFixture) Done(o Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[o.Remote] = o
}

func (l *downloadFixture) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// store creates or replaces a remote file.
func (l *downloadFixture) store(path, content string) {
	l.t.Helper()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	metadata := "path " + encode(path) + ",modified_at " + encode(getModified)
	if old := l.server.Do(http.MethodGet, "/api/v1/files/stat/"+url.PathEscape(path), nil); old.Status == http.StatusOK {
		metadata += ",if_match " + encode(old.Text("etag"))
	}
	l.server.Do(http.MethodPost, "/api/v1/uploads", content, "Tus-Resumable", "1.0.0", "Upload-Length", strconv.Itoa(len(content)),
		"Upload-Metadata", metadata, "Content-Type", "application/offset+octet-stream").Want(http.StatusCreated)
}

func (l *downloadFixture) write(name, content string) {
	l.t.Helper()
	l.check(os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o600))
}

// get downloads to a name in the fixture's folder.
func (l *downloadFixture) get(remote, name string, replace bool) error {
	clear(l.outcomes)
	return l.Get(l.t.Context(), Remote{Path: remote}, filepath.Join(l.dir, name), GetOptions{Recursive: true, Replace: replace})
}

// interrupt leaves the first n bytes of a download behind, as a run that ended does.
func (l *downloadFixture) interrupt(remote, name string, n int) {
	l.t.Helper()
	l.inject("file", cutAfter(n))
	l.Patience = 0
	if err := l.get(remote, name, true); !failure.Is(err, failure.Unavailable) {
		l.t.Fatalf("a cut download gave %v", err)
	}
	l.Patience = time.Minute
	l.inject("file")
}

// wantFiles requires that the fixture's folder has exactly these regular files.
func (l *downloadFixture) wantFiles(want map[string]string) {
	l.t.Helper()
	got := map[string]string{}
	l.check(fs.WalkDir(os.DirFS(l.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(l.dir, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, want) {
		l.t.Errorf("the folder holds %.30q, want %.30q; outcomes: %v", got, want, l.outcomes)
	}
}

func (l *downloadFixture) wantRanges(want ...string) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.Join(l.ranges, "|") != strings.Join(want, "|") || len(l.ranges) != len(want) {
		l.t.Errorf("asked for the ranges %q, want %q", l.ranges, want)
	}
}

func (l *downloadFixture) wantFailed(remote string, code failure.Code) {
	l.t.Helper()
	if o := l.outcomes[remote]; o.Status != Failed || !failure.Is(o.Err, code) {
		l.t.Errorf("%s ended as %+v, want %s", remote, o, code)
	}
}

func seededText(seed byte, size int) string { return string(seededBytes(seed, size)) }
