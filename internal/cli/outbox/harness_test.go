package outbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	lookupAction = "get_document_operation"
	commitAction = "commit_document_change"
)

// A fixture is a real server, a bot's outbox for it, a fixed clock and jitter, and
// a script of faults.
type fixture struct {
	*servertest.Server
	t      *testing.T
	state  string
	token  string
	now    time.Time
	faults map[string][]fault
	calls  []string
	pauses []time.Duration
}

// A fault takes the place of one call. through sends it to another handler.
type fault func(through func(http.Handler) (invoke.Result, error), real http.Handler) (invoke.Result, error)

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	w := &fixture{Server: servertest.Start(t), t: t, state: t.TempDir(), now: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), faults: map[string][]fault{}}
	w.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"title": "Seed", "folder": "Bot"}).Want(http.StatusCreated)
	w.token = w.newToken()
	return w
}

func (w *fixture) newToken() string {
	return w.Automation([]string{"Bot"}, "documents:read", "documents:write").Token
}

// box shares no memory with any other, as after a restart.
func (w *fixture) box() *Box { return Open(w.state, w.URL, "") }

func creation(key string) Change {
	return Change{Key: key, Operation: "create", Path: "/Bot/" + key + ".md", Content: new("private words of " + key)}
}

func (w *fixture) add(c Change) Entry {
	w.t.Helper()
	return must[Entry](w.t)(w.box().Add(w.t.Context(), c, w.now))
}

func (w *fixture) get(key string) Entry {
	w.t.Helper()
	return must[Entry](w.t)(w.box().Get(key))
}

// approved queues changes, and has the owner approve them.
func (w *fixture) approved(changes ...Change) {
	w.t.Helper()
	for _, c := range changes {
		w.add(c)
		w.flush("awaiting_approval", c.Key)
		w.decide(c.Key, "approve")
	}
	w.calls = nil
}

func (w *fixture) decide(key, verb string) {
	w.t.Helper()
	w.Do(http.MethodPost, "/api/v1/approvals/"+w.get(key).PreviewID+"/"+verb, nil).Want(http.StatusOK)
}

func (w *fixture) sender() Sender {
	return Sender{
		Call: w.call, Now: func() time.Time { return w.now },
		Jitter: func(most time.Duration) time.Duration { return most / 2 },
		Sleep: func(_ context.Context, d time.Duration) error {
			w.pauses = append(w.pauses, d)
			return nil
		},
	}
}

func (w *fixture) call(ctx context.Context, action string, values registry.Values) (invoke.Result, error) {
	w.calls = append(w.calls, action)
	through := func(h http.Handler) (invoke.Result, error) {
		client := httpx.InProcess(h, httpx.Options{Token: w.token})
		if s, ok := h.(silentHandler); ok {
			front := httptest.NewServer(s)
			defer front.Close()
			address, _ := httpx.ParseServer(front.URL)
			client = must[*httpx.Client](w.t)(httpx.New(httpx.Options{Server: address, Token: w.token, Timeout: 100 * time.Millisecond}))
		}
		defer client.Close()
		connect := func(context.Context, bool) (*httpx.Client, error) { return client, nil }
		return invoke.NewSession(registry.Embedded, invoke.Invoker{Connect: connect}).Call(ctx, action, values)
	}
	if script := w.faults[action]; len(script) > 0 {
		w.faults[action] = script[1:]
		return script[0](through, w.Handler)
	}
	return through(w.Handler)
}

// try flushes, and requires these states.
func (w *fixture) try(states string, keys ...string) ([]Entry, error) {
	w.t.Helper()
	entries, err := w.box().Flush(w.t.Context(), w.sender(), keys)
	var got []string
	for _, e := range entries {
		got = append(got, string(e.State))
	}
	if strings.Join(got, " ") != states {
		w.t.Fatalf("the states are %q, want %q: %v", got, states, err)
	}
	return entries, err
}

func (w *fixture) flush(states string, keys ...string) []Entry {
	w.t.Helper()
	return must[[]Entry](w.t)(w.try(states, keys...))
}

// crash runs a flush that a fault ends with no chance to record anything.
func (w *fixture) crash() {
	defer func() { equal(w.t, "the end of the flush", recover(), any("crash")) }()
	_, _ = w.box().Flush(w.t.Context(), w.sender(), nil)
}

func (w *fixture) history(key string) string {
	var steps []string
	for _, attempt := range w.get(key).Attempts {
		steps = append(steps, attempt.Step+":"+attempt.Outcome)
	}
	return strings.Join(steps, " ")
}

// created counts the Notes beside the seed.
func (w *fixture) created() int {
	return int(gjson.Get(w.Get("/api/v1/notes").Body, "items.#").Int()) - 1
}

// silentHandler never answers.
type silentHandler struct{}

func (silentHandler) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func answering(h http.Handler) fault {
	return func(through func(http.Handler) (invoke.Result, error), _ http.Handler) (invoke.Result, error) {
		return through(h)
	}
}

func timeout() fault { return answering(silentHandler{}) }

func reply(status int, body string) fault {
	return answering(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
}

func refusal(status int, code string, retryable bool, retryAfter int) fault {
	return reply(status, fmt.Sprintf(`{"requestId":"r1","error":{"code":%q,"message":"no","retryable":%t,"retryAfter":%d}}`, code, retryable, retryAfter))
}

// afterCommit lets the real server do the work before f spoils the reply.
func afterCommit(f fault) fault {
	return func(through func(http.Handler) (invoke.Result, error), real http.Handler) (invoke.Result, error) {
		_, _ = through(real)
		return f(through, real)
	}
}

func crashes(func(http.Handler) (invoke.Result, error), http.Handler) (invoke.Result, error) {
	panic("crash")
}

func always(f fault) []fault { return slices.Repeat([]fault{f}, 100) }

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
