package httpx_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

const token = "s3cret-token"

// mock is a faulty server on loopback that counts its requests.
type mock struct {
	*httptest.Server
	requests atomic.Int32
}

func unstarted(t *testing.T, handler http.HandlerFunc) *mock {
	t.Helper()
	m := &mock{}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		handler(w, r)
	}))
	m.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(m.Close)
	return m
}

func serve(t *testing.T, handler http.HandlerFunc) *mock {
	t.Helper()
	m := unstarted(t, handler)
	m.Start()
	return m
}

func (m *mock) wantRequests(t *testing.T, want int32) {
	t.Helper()
	if got := m.requests.Load(); got != want {
		t.Errorf("the server got %d requests, want %d", got, want)
	}
}

// answer replies with a status, a body and headers as name, value pairs.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func drop(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	panic(http.ErrAbortHandler)
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func tryConnect(t *testing.T, address string, o httpx.Options) (*httpx.Client, error) {
	t.Helper()
	var err error
	if o.Server, err = httpx.ParseServer(address); err != nil {
		t.Fatal(err)
	}
	return httpx.New(o)
}

func connect(t *testing.T, address string, o httpx.Options) *httpx.Client {
	t.Helper()
	o.Token = token
	client, err := tryConnect(t, address, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func read(uri string) httpx.Request {
	return httpx.Request{Method: http.MethodGet, URI: uri, SafeRead: true}
}

func write(uri, body string) httpx.Request {
	r := httpx.Request{Method: http.MethodPost, URI: uri, Mutates: true, Check: "list the tasks"}
	if body != "" {
		r.Body, r.Length = strings.NewReader(body), int64(len(body))
	}
	return r
}

func call(t *testing.T, client *httpx.Client, r httpx.Request) error {
	t.Helper()
	_, err := client.JSON(t.Context(), r, true)
	return err
}

func succeed(t *testing.T, client *httpx.Client, r httpx.Request) string {
	t.Helper()
	reply, err := client.JSON(t.Context(), r, true)
	if err != nil {
		t.Fatal(err)
	}
	return string(reply.JSON)
}

// wantFailure checks an error's class, and words of its message or hint.
func wantFailure(t *testing.T, err error, code failure.Code, words ...string) failure.Error {
	t.Helper()
	if err == nil {
		t.Fatalf("succeeded, want %s", code)
	}
	f := failure.From(err)
	text := f.Message + " | " + f.Hint
	if f.Code != code {
		t.Errorf("got %s (%s), want %s", f.Code, text, code)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not say %q", text, word)
		}
	}
	return *f
}
