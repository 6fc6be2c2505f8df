package syncer_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/syncer"
	"github.com/calternal/calternal/internal/transfer"
)

// A mishap is what befalls one request of a run.
type mishap string

const (
	noMishap     mishap = ""
	cutBefore    mishap = "a cut before the server hears"
	cutAfter     mishap = "a cut after the server acts"
	cutReply     mishap = "a cut halfway through the reply"
	serverError  mishap = "a server error"
	cancelBefore mishap = "an interrupt before the server hears"
	cancelAfter  mishap = "an interrupt after the server acts"
	editBefore   mishap = "edits before the server hears"
	editAfter    mishap = "edits before the reply"
)

// A computer is a folder and its client, whose link to the server can be made faulty.
type computer struct {
	diskSide
	stateDir string
	client   *transfer.Client
	front    *httptest.Server
	wire     *httpx.Client
	// open is kept from run to run, as in watch mode, until restart.
	open *syncer.Syncer

	// link lets one request through at a time, and none between runs, so that
	// a request that its run gave up on cannot land among the test's own.
	link  sync.Mutex
	serve http.HandlerFunc
}

func (w *world) newComputer(name string) *computer {
	dir := w.TempDir()
	c := &computer{diskSide: diskSide{w.T, name, filepath.Join(dir, "folder")}, stateDir: filepath.Join(dir, "state")}
	c.front = httptest.NewServer(c)
	w.Cleanup(c.front.Close)
	address, err := httpx.ParseServer(c.front.URL)
	c.must(err)
	c.wire, err = httpx.New(httpx.Options{Server: address, Token: w.home.Token})
	c.must(err)
	w.Cleanup(c.wire.Close)
	connect := func(context.Context, bool) (*httpx.Client, error) { return c.wire, nil }
	c.client = &transfer.Client{Session: invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}), StateDir: filepath.Join(dir, "transfers")}

	c.connect(w.home.Handler.ServeHTTP)
	_, err = syncer.Add(w.Context(), c.stateDir, syncer.Pair{Name: name, Local: c.dir, Remote: pairedFolder, Server: c.front.URL}, c.client)
	c.must(err)
	w.Cleanup(c.restart)
	return c
}

func (c *computer) restart() {
	if c.open != nil {
		c.must(c.open.Close())
		c.open = nil
	}
}

func (c *computer) connect(serve http.HandlerFunc) {
	c.link.Lock()
	defer c.link.Unlock()
	c.serve = serve
}

func (c *computer) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	c.link.Lock()
	defer c.link.Unlock()
	if c.serve == nil {
		panic(http.ErrAbortHandler)
	}
	c.serve(reply, r)
}

// An ordeal is the mishap of one run, at one of its requests.
type ordeal struct {
	mishap mishap
	// at counts the requests whose path starts with route, or only those that are not GET.
	at       int
	route    string
	skipGets bool
	// meanwhile is the edits. It is called on the test's goroutine.
	meanwhile func()
}

// An attempt is what came of a run.
type attempt struct {
	syncer.Report
	err error
	// struck is whether the run got as far as its mishap.
	struck bool
	// writes counts the requests that were not GET.
	writes int
}

// try runs the pair once.
func (w *world) try(c *computer, options syncer.Options, o ordeal) (a attempt) {
	if c.open == nil {
		var err error
		c.open, err = syncer.Open(c.stateDir, c.name, c.client)
		c.must(err)
	}
	ctx, cancel := context.WithCancel(w.Context())
	paused, resumed, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	defer func() { // Also when an edit ends the test.
		cancel()
		<-ended
	}()
	pause := func() {
		select {
		case paused <- struct{}{}:
			select {
			case <-resumed:
			case <-ctx.Done():
			}
		case <-ctx.Done():
		}
	}
	requests := 0
	c.connect(func(reply http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			a.writes++
		}
		if strings.HasPrefix(r.URL.Path, o.route) && (r.Method != http.MethodGet || !o.skipGets) {
			requests++
		}
		if requests != o.at || a.struck {
			w.home.Handler.ServeHTTP(reply, r)
			return
		}
		a.struck = true
		w.logf("  %s %s meets %s", r.Method, r.URL.Path, o.mishap)
		o.mishap.befall(w.home.Handler, reply, r, cancel, pause)
	})
	go func() {
		defer close(ended)
		a.Report, a.err = c.open.Run(ctx, options)
		for _, item := range a.Items {
			w.logf("  %s: %s", c, describeItem(item))
		}
	}()
	select {
	case <-paused:
		w.stillness(c)
		o.meanwhile()
		close(resumed)
		<-ended
	case <-ended:
	}
	cancel()
	c.connect(nil)
	if a.struck {
		c.wire.Close()
		c.front.CloseClientConnections()
	}
	return a
}

// stillness waits for the run to finish with the replies that it has had. Edits
// are made from a look at the folder, which must hold until they are done.
func (w *world) stillness(c *computer) {
	for before := ""; ; time.Sleep(10 * time.Millisecond) {
		now := w.show(c.look())
		if now == before {
			return
		}
		before = now
	}
}

func (m mishap) befall(server http.Handler, reply http.ResponseWriter, r *http.Request, cancel, pause func()) {
	switch m {
	case cancelBefore:
		cancel()
		fallthrough
	case cutBefore:
		panic(http.ErrAbortHandler)
	case serverError:
		_, _ = io.Copy(io.Discard, r.Body) // The client may have gone.
		http.Error(reply, "out of order", http.StatusInternalServerError)
		return
	case editBefore:
		pause()
		server.ServeHTTP(reply, r)
		return
	}
	held := httptest.NewRecorder()
	server.ServeHTTP(held, r)
	body := held.Body.Bytes()
	switch m {
	case cancelAfter:
		cancel()
		fallthrough
	case cutAfter:
		panic(http.ErrAbortHandler)
	case editAfter:
		pause()
	case cutReply:
		body = body[:len(body)/2]
	}
	for name, values := range held.Header() {
		reply.Header()[name] = values
	}
	reply.WriteHeader(held.Code)
	_, _ = reply.Write(body) // The client may have gone.
	if m == cutReply {
		_ = http.NewResponseController(reply).Flush()
		panic(http.ErrAbortHandler)
	}
}
