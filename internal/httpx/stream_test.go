package httpx_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

// eachTransport holds the network and this process to the same behaviour.
func eachTransport(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *httpx.Client)) {
	t.Run("network", func(t *testing.T) { test(t, connect(t, serve(t, handler).URL, httpx.Options{})) })
	t.Run("in process", func(t *testing.T) { test(t, httpx.InProcess(handler, httpx.Options{Token: token})) })
}

func TestBodiesStreamBothWays(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") != "identity" || r.RequestURI != "/a%2Fb" || r.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("the handler got %s with %v", r.RequestURI, r.Header)
		}
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		for letter := make([]byte, 1); control.Flush() == nil; {
			if _, err := io.ReadFull(r.Body, letter); err != nil {
				return
			}
			_, _ = w.Write(letter)
		}
	}
	eachTransport(t, echo, func(t *testing.T, client *httpx.Client) {
		source, feed := io.Pipe()
		response, err := client.Do(t.Context(), httpx.Request{Method: "PATCH", URI: "/a%2Fb", Body: source, Length: -1, Mutates: true})
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		for _, want := range []byte("abc") {
			_, _ = feed.Write([]byte{want})
			got := []byte{0}
			if _, err := io.ReadFull(response.Body, got); err != nil || got[0] != want {
				t.Fatalf("read %q, %v; want %q", got, err, want)
			}
		}
		_ = feed.Close()
		if rest, err := io.ReadAll(response.Body); err != nil || len(rest) > 0 {
			t.Errorf("ended with %q, %v", rest, err)
		}
	})
}

func TestCancelledStreamDoesNotLookFinished(t *testing.T) {
	events := func(w http.ResponseWriter, r *http.Request) { w.(http.Flusher).Flush(); hang(w, r) }
	eachTransport(t, events, func(t *testing.T, client *httpx.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		response, err := client.Do(ctx, read("/"))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		cancel()
		_, err = io.ReadAll(response.Body)
		wantFailure(t, err, failure.Interrupted)
	})
}

func TestShortBodiesAreErrors(t *testing.T) {
	eachTransport(t, answer(200, "{}", "Content-Length", "9"), func(t *testing.T, client *httpx.Client) {
		wantFailure(t, call(t, client, read("/")), failure.Unavailable)
		if got := succeed(t, client, httpx.Request{Method: "HEAD", URI: "/"}); got != "" {
			t.Errorf("HEAD gave %q", got)
		}
	})
	store := func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err == nil {
			t.Error("the handler took a short body for the whole")
		}
		w.WriteHeader(http.StatusInternalServerError)
	}
	eachTransport(t, store, func(t *testing.T, client *httpx.Client) {
		r := write("/", "{}")
		r.Length++
		wantFailure(t, call(t, client, r), failure.OutcomeUnknown)
	})
}

func TestTruncatedErrorBodyFailsTheRead(t *testing.T) {
	eachTransport(t, answer(404, `{"error":`, "Content-Length", "90"), func(t *testing.T, client *httpx.Client) {
		wantFailure(t, call(t, client, read("/")), failure.Unavailable)
		wantFailure(t, call(t, client, httpx.Request{Method: "HEAD", URI: "/"}), failure.NotFound)
		wantFailure(t, call(t, client, write("/", "")), failure.NotFound)
	})
}

func TestInProcessHandlerHasReturnedWhenTheCallEnds(t *testing.T) {
	var returned atomic.Bool
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := httpx.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "never read")
		} else {
			cancel()
		}
		hang(w, r)
		time.Sleep(10 * time.Millisecond)
		returned.Store(true)
	}), httpx.Options{})

	response, err := client.Do(ctx, read("/"))
	if err != nil {
		t.Fatal(err)
	}
	if _ = response.Body.Close(); !returned.Swap(false) {
		t.Error("Close did not wait for the handler")
	}

	stalled, feed := io.Pipe()
	defer feed.Close()
	_, err = client.JSON(ctx, httpx.Request{Method: "PUT", URI: "/", Body: stalled, Length: -1, Mutates: true}, true)
	if wantFailure(t, err, failure.OutcomeUnknown, "interrupted"); !returned.Load() {
		t.Error("the interrupted call did not wait for the handler")
	}
}

func TestInProcessPanicIsAnErrorAndNothingIsRetried(t *testing.T) {
	calls := 0
	client := httpx.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls++
		switch r.URL.Path {
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case "/late":
			_, _ = io.WriteString(w, "{}")
		}
		panic("boom")
	}), httpx.Options{})
	for _, uri := range []string{"/early", "/late"} {
		wantFailure(t, call(t, client, read(uri)), failure.Failed, "boom")
		wantFailure(t, call(t, client, write(uri, "")), failure.OutcomeUnknown, "boom")
	}
	if wantFailure(t, call(t, client, read("/busy")), failure.Unavailable); calls != 5 {
		t.Errorf("five calls ran the handler %d times", calls)
	}
}

func TestSilenceEndsAReadWithoutARetry(t *testing.T) {
	t.Parallel()
	var trace strings.Builder
	client := connect(t, serve(t, hang).URL, httpx.Options{Timeout: 20 * time.Millisecond, Trace: &trace})
	wantFailure(t, call(t, client, read("/")), failure.Unavailable, "--timeout")
	if attempts := strings.Count(trace.String(), "> GET"); attempts != 1 {
		t.Errorf("a silent server was tried %d times", attempts)
	}
}

func TestBurstsReuseTheirConnections(t *testing.T) {
	const parallel = 64
	var connections atomic.Int32
	var arrived sync.WaitGroup
	m := unstarted(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		answer(200, "{}")(w, r)
	})
	m.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	m.Start()
	client := connect(t, m.URL, httpx.Options{})
	for range 2 {
		arrived.Add(parallel)
		var burst sync.WaitGroup
		for range parallel {
			burst.Go(func() {
				if err := call(t, client, read("/")); err != nil {
					t.Error(err)
				}
			})
		}
		burst.Wait()
	}
	if got := connections.Load(); got != parallel {
		t.Errorf("two bursts of %d opened %d connections", parallel, got)
	}
}
