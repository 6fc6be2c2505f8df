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

// fault is a failure that is injected into one request of a run.
type fault string

const (
	noFault      fault = ""
	cutBefore    fault = "a cut before the server hears"
	cutAfter     fault = "a cut after the server acts"
	cutReply     fault = "a cut halfway through the reply"
	serverError  fault = "a server error"
	cancelBefore fault = "an interrupt before the server hears"
	cancelAfter  fault = "an interrupt after the server acts"
	editBefore   fault = "edits before the server hears"
	editAfter    fault = "edits before the reply"
)

// A computer is a folder and its client, whose link to the server can be made faulty.
type computer struct {
	diskSide
	stateDir   string
	client     *transfer.Client
	proxy      *httptest.Server
	httpClient *httpx.Client
	// open is kept from run to run, as in watch mode, until restart.
	open *syncer.Syncer

	// link lets one request through at a time, and none between runs, so that
	// a request that its run gave up on cannot land among the test's own.
	link  sync.Mutex
	serve http.HandlerFunc
}

func (sim *simulation) newComputer(name string) *computer {
	dir := sim.TempDir()
	c := &computer{diskSide: diskSide{sim.T, name, filepath.Join(dir, "folder")}, stateDir: filepath.Join(dir, "state")}
	c.proxy = httptest.NewServer(c)
	sim.Cleanup(c.proxy.Close)
	address, err := httpx.ParseServer(c.proxy.URL)
	c.must(err)
	c.httpClient, err = httpx.New(httpx.Options{Server: address, Token: sim.home.Token})
	c.must(err)
	sim.Cleanup(c.httpClient.Close)
	connect := func(context.Context, bool) (*httpx.Client, error) { return c.httpClient, nil }
	c.client = &transfer.Client{Session: invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}), StateDir: filepath.Join(dir, "transfers")}

	c.connect(sim.home.Handler.ServeHTTP)
	_, err = syncer.Add(sim.Context(), c.stateDir, syncer.Pair{Name: name, Local: c.dir, Remote: pairedFolder, Server: c.proxy.URL}, c.client)
	c.must(err)
	sim.Cleanup(c.restart)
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

// injection says which fault a run meets, and at which request.
type injection struct {
	fault fault
	// at counts the requests whose path starts with route, or only those that are not GET.
	at       int
	route    string
	skipGets bool
	// meanwhile makes the concurrent edits. It is called on the test's goroutine.
	meanwhile func()
}

// runResult is the outcome of a run.
type runResult struct {
	syncer.Report
	err error
	// injected is set if the run reached its fault.
	injected bool
	// writes counts the requests that could change the Home.
	writes int
}

// try runs the pair once.
func (sim *simulation) try(c *computer, options syncer.Options, o injection) (a runResult) {
	if c.open == nil {
		var err error
		c.open, err = syncer.Open(c.stateDir, c.name, c.client)
		c.must(err)
	}
	ctx, cancel := context.WithCancel(sim.Context())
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
		if r.Method != http.MethodGet && r.URL.Path != "/api/v1/files/find" {
			a.writes++
		}
		if strings.HasPrefix(r.URL.Path, o.route) && (r.Method != http.MethodGet || !o.skipGets) {
			requests++
		}
		if requests != o.at || a.injected {
			sim.home.Handler.ServeHTTP(reply, r)
			return
		}
		a.injected = true
		sim.logf("  %s %s meets %s", r.Method, r.URL.Path, o.fault)
		o.fault.inject(sim.home.Handler, reply, r, cancel, pause)
	})
	go func() {
		defer close(ended)
		a.Report, a.err = c.open.Run(ctx, options)
		for _, item := range a.Items {
			sim.logf("  %s: %s", c, describeItem(item))
		}
	}()
	select {
	case <-paused:
		sim.waitUntilIdle(c)
		o.meanwhile()
		close(resumed)
		<-ended
	case <-ended:
	}
	cancel()
	c.connect(nil)
	if a.injected {
		c.httpClient.Close()
		c.proxy.CloseClientConnections()
	}
	return a
}

// waitUntilIdle waits for the run to finish with the replies that it has had. Edits
// are chosen from a listing of the folder, which must stay valid until they are made.
func (sim *simulation) waitUntilIdle(c *computer) {
	for before := ""; ; time.Sleep(10 * time.Millisecond) {
		now := sim.show(c.list())
		if now == before {
			return
		}
		before = now
	}
}

func (m fault) inject(server http.Handler, reply http.ResponseWriter, r *http.Request, cancel, pause func()) {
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
