package automation_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	root   = "/automation/v1"
	create = `{"operation":"create","path":"/Bot/Confidential.md","content":"confidential text"}`
)

// fixture is a second server on a Home, with a clock that stands still and a log
// that can be read. Its token is granted the folder Bot.
type fixture struct {
	home    *servertest.Server
	handler http.Handler
	token   string
	now     time.Time
	log     bytes.Buffer

	t *testing.T
}

func start(t *testing.T) *fixture {
	t.Helper()
	l := &fixture{t: t, home: servertest.Start(t)}
	for _, title := range []string{"One", "Two"} {
		l.note("Bot", title)
	}
	l.token, l.now = l.mint("documents:read", "documents:write"), time.Now()
	l.open()
	return l
}

func (l *fixture) open() {
	l.t.Helper()
	untimed := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}
	opened, err := server.Open(l.t.Context(), l.home.Dir, server.Options{
		Log: slog.New(slog.NewTextHandler(&l.log, untimed)), Now: func() time.Time { return l.now },
	})
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { _ = opened.Close() })
	l.handler = opened.Handler()
}

func (l *fixture) mint(scopes ...string) string {
	return l.home.Automation([]string{"Bot"}, scopes...).Token
}

func (l *fixture) note(folder, title string) servertest.Reply {
	return l.home.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"folder": folder, "title": title}).Want(http.StatusCreated)
}

func (l *fixture) exec(statements ...string) {
	l.home.Write(func(tx *store.Tx) error {
		for _, statement := range statements {
			if err := tx.Exec(statement); err != nil {
				return err
			}
		}
		return nil
	})
}

type reply struct{ *httptest.ResponseRecorder }

func (r reply) get(path string) string { return gjson.GetBytes(r.Body.Bytes(), path).String() }

func (l *fixture) send(ctx context.Context, token, method, uri, body string) reply {
	request := httptest.NewRequestWithContext(ctx, method, root+uri, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Idempotency-Key", "key-1")
	r := reply{httptest.NewRecorder()}
	l.handler.ServeHTTP(r, request)
	return r
}

func (l *fixture) get(uri string) reply {
	return l.send(l.t.Context(), l.token, http.MethodGet, uri, "")
}

func (l *fixture) post(uri, body string) reply {
	return l.send(l.t.Context(), l.token, http.MethodPost, uri, body)
}

// want checks a reply's status and its error's code, which a success lacks.
func (l *fixture) want(r reply, status int, code string) reply {
	l.t.Helper()
	if r.Code != status || r.get("error.code") != code {
		l.t.Fatalf("got %d %s, want %d %s", r.Code, r.Body, status, code)
	}
	return r
}

// snapshot checks all of a refusal: its body, and what it added to the log.
func (l *fixture) snapshot(r reply, status int, failure, logged string) {
	l.t.Helper()
	id := r.Header().Get("X-Request-Id")
	if want := `{"requestId":"` + id + `","error":` + failure + "}\n"; id == "" || r.Code != status || r.Body.String() != want {
		l.t.Errorf("got  %d %swant %d %s", r.Code, r.Body, status, want)
	}
	if got := strings.ReplaceAll(strings.TrimSpace(l.log.String()), id, "ID"); got != logged {
		l.t.Errorf("logged %s\nwant   %s", got, logged)
	}
	l.log.Reset()
}
