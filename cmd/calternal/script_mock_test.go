package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// cmdMock puts a faulty gateway in front of the script's server, if it has one.
//
//	mock start [PREFIX]   start it and make it the target; $MOCK is its address
//	mock reply STATUS [BODY|@FILE] [NAME:VALUE]...
//	                      queue a reply; the last one in the queue repeats
//	mock pass             queue a request that goes to the real server
//	mock lose [STATUS]    the same, but answer STATUS, or drop the connection
//	mock reset            empty the queue and the log
//	mock count N          require that exactly N requests have arrived
//	mock log              print each as "METHOD URI BODY"
//	mock stop             stop listening
func cmdMock(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: mock VERB ARG...")
	}
	verb, args := args[0], args[1:]
	m := ts.Value(mockKey{}).(*mock)
	switch verb {
	case "start":
		m.start(ts, strings.Join(args, ""))
	case "reply":
		m.enqueue(cannedReply(ts, args))
	case "pass":
		m.enqueue(m.real.ServeHTTP)
	case "lose":
		m.enqueue(m.lose(ts, args))
	case "reset":
		m.mu.Lock()
		defer m.mu.Unlock()
		m.queue, m.log = nil, nil
	case "count":
		if got := m.requests(); len(got) != number(ts, args) {
			ts.Fatalf("got %d requests, want %s: %q", len(got), args[0], got)
		}
	case "log":
		_, err := fmt.Fprintln(ts.Stdout(), strings.Join(m.requests(), "\n"))
		ts.Check(err)
	case "stop":
		m.server.Close()
	default:
		ts.Fatalf("unknown mock verb %q", verb)
	}
}

type mockKey struct{}

type mock struct {
	server *httptest.Server
	real   http.Handler

	mu    sync.Mutex
	queue []http.HandlerFunc
	log   []string
}

func (m *mock) start(ts *testscript.TestScript, prefix string) {
	m.real = http.NotFoundHandler()
	if address := ts.Getenv("URL"); address != "" {
		upstream, err := url.Parse(address)
		ts.Check(err)
		m.real = http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(upstream))
	}
	m.server = httptest.NewServer(m)
	ts.Defer(m.server.Close)
	ts.Setenv("MOCK", m.server.URL)
	signIn(ts, m.server.URL+prefix, cmp.Or(ts.Getenv("TOKEN"), "mock-token"))
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	answer := m.real.ServeHTTP
	m.mu.Lock()
	m.log = append(m.log, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)))
	if len(m.queue) > 0 {
		answer = m.queue[0]
	}
	if len(m.queue) > 1 {
		m.queue = m.queue[1:]
	}
	m.mu.Unlock()
	answer(w, r)
}

func (m *mock) enqueue(answer http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue = append(m.queue, answer)
}

func (m *mock) requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log
}

func (m *mock) lose(ts *testscript.TestScript, args []string) http.HandlerFunc {
	answer := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	if len(args) > 0 {
		answer = cannedReply(ts, args)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		m.real.ServeHTTP(httptest.NewRecorder(), r)
		answer(w, r)
	}
}

func cannedReply(ts *testscript.TestScript, args []string) http.HandlerFunc {
	status, body := number(ts, args), ""
	if len(args) > 1 {
		body = args[1]
	}
	if name, ok := strings.CutPrefix(body, "@"); ok {
		body = ts.ReadFile(name)
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		if body != "" {
			w.Header().Set("Content-Type", "application/json")
		}
		for _, header := range args[min(2, len(args)):] {
			name, value, _ := strings.Cut(header, ":")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func number(ts *testscript.TestScript, args []string) int {
	if len(args) == 0 {
		ts.Fatalf("mock: a number is missing")
	}
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	return n
}
