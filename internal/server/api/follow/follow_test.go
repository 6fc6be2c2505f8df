package follow_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/server/api/follow"
	"github.com/calternal/calternal/internal/server/storage/progress"
)

// start serves work that reports progress and then calls finish, once the client has been
// told of it twice. intercept may answer the client's questions in the server's place.
func start(t *testing.T, finish http.HandlerFunc, intercept func(http.ResponseWriter, *http.Request) bool) *httpx.Client {
	told := make(chan string, 100)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /work", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		progress.Report(r.Context(), "sorting beans", 1, 3)
		for range 2 {
			select {
			case step := <-told:
				if step != "sorting beans" {
					t.Errorf("the client was told of %q", step)
				}
			case <-r.Context().Done():
			}
		}
		finish(w, r)
	})
	stopping, stop := context.WithCancel(t.Context())
	handler := &follow.Handler{Stopping: stopping, Next: routes}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || r.URL.Path != follow.Path || !intercept(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { stop(); server.Close() })
	address, err := httpx.ParseServer(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	client, err := httpx.New(httpx.Options{Server: address, Token: "secret", Progress: func(step string, _, _ int) { told <- step }})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func send(ctx context.Context, client *httpx.Client) (string, error) {
	response, err := client.Do(ctx, httpx.Request{Method: http.MethodPost, URI: "/work", Body: strings.NewReader("{}"), Length: 2, Mutates: true})
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Status + " " + response.Header.Get("ETag") + " " + string(body), err
}

func TestTheReplyComesWhole(t *testing.T) {
	t.Parallel()
	got, err := send(t.Context(), start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", "1")
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, "sorted")
	}, nil))
	if got != "202 Accepted 1 sorted" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyTheWorkItselfCanSayThatItFailed(t *testing.T) {
	t.Parallel()
	refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusConflict) }
	for name, c := range map[string]struct {
		finish    http.HandlerFunc
		intercept func(http.ResponseWriter, *http.Request) bool
		want      failure.Code
	}{
		"a refusal": {refuse, nil, failure.Conflict},
		"a crash":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, nil, failure.OutcomeUnknown},
		"a proxy":   {refuse, func(w http.ResponseWriter, r *http.Request) bool { refuse(w, r); return true }, failure.OutcomeUnknown},
		"another credential": {refuse, func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Set("Authorization", "Bearer other")
			return false
		}, failure.OutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := send(t.Context(), start(t, c.finish, c.intercept)); err == nil || failure.From(err).Code != c.want {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestLeavingCancelsTheWork(t *testing.T) {
	t.Parallel()
	ctx, leave := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	_, err := send(ctx, start(t, func(_ http.ResponseWriter, r *http.Request) {
		leave()
		<-r.Context().Done()
		close(cancelled)
	}, nil))
	if <-cancelled; failure.From(err).Code != failure.OutcomeUnknown {
		t.Error(err)
	}
}
