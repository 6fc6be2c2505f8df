package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type unread struct{ t *testing.T }

func (u unread) Read([]byte) (int, error) {
	u.t.Error("the body was read before the policy was enforced")
	return 0, io.EOF
}

func TestPolicyGuardsEveryRouteBeforeItsBody(t *testing.T) {
	s := servertest.Start(t)
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	lacking := map[registry.Scope]string{"data": s.Mint("account", "admin"), "account": s.Mint("data", "admin"), "admin": s.Mint("data", "account")}
	s.Do("POST", "/api/v1/notes", servertest.JSON{"folder": "Team", "title": "Plan"}).Want(201)
	agenda, reader := s.Automation([]string{"tasks"}).Token, s.Automation([]string{"Team"}).Token
	lacking["documents:read"], lacking["documents:write"], lacking["calendar:read"] = agenda, reader, reader
	for _, summary := range actions.Summaries("") {
		action, err := actions.Action(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		if len(action.Credentials) == 0 {
			continue
		}
		denied := map[string]int{"": 401, "cal_unknown": 401}
		for _, scope := range action.Scopes {
			denied[lacking[scope]] = 403
		}
		for token, want := range denied {
			request := httptest.NewRequest(action.Method, strings.NewReplacer("{", "", "}", "").Replace(action.Path), unread{t})
			request.Header.Set("Authorization", "Bearer "+token)
			recorder := httptest.NewRecorder()
			if s.Handler.ServeHTTP(recorder, request); recorder.Code != want {
				t.Errorf("%s: status %d, want %d", action.ID, recorder.Code, want)
			}
		}
	}
}

// lateBody does something once the server has begun to read it.
type lateBody struct {
	io.Reader
	first func()
}

func (b lateBody) Read(p []byte) (int, error) {
	b.first()
	return b.Reader.Read(p)
}

func TestATokenRevokedWhileItsBodyArrivesMintsNothing(t *testing.T) {
	s := servertest.Start(t)
	token := s.Mint("data", "account")
	revoke := sync.OnceFunc(func() { s.As(token).Do("POST", "/api/v1/account/sign-out", nil).Want(204) })
	request := httptest.NewRequest("POST", "/api/v1/tokens", lateBody{strings.NewReader(`{"name":"late"}`), revoke})
	request.Header.Set("Authorization", "Bearer "+token)
	recorder := httptest.NewRecorder()
	if s.Handler.ServeHTTP(recorder, request); recorder.Code != http.StatusUnauthorized {
		t.Errorf("status %d, want 401", recorder.Code)
	}
}

func TestEveryRefusalIsOurErrorDocument(t *testing.T) {
	s := servertest.Start(t)
	for _, uri := range []string{"/nothing", "/api/v1/nothing", "/api/v1/notes/", "/api/v1/notes/x/../../tokens", "/api/v1/notes//x"} {
		s.Do("GET", uri, nil).Fails(404, "route_not_found")
	}
	s.Do("PUT", "/api/v1/notes", nil).Fails(404, "route_not_found")
	for _, malformed := range []string{``, `{`, `{"title":"a","title":"b"}`, "{\"title\":\"\xff\"}"} {
		s.Do("POST", "/api/v1/notes", malformed).Fails(400, "invalid_input")
	}
	s.Do("POST", "/api/v1/notes", `{"title":"a","titel":"b"}`).Fails(422, "invalid_input")
	s.Do("POST", "/api/v1/notes", servertest.JSON{"title": "a", "body": strings.Repeat("x", api.MaxBody)}).Fails(413, "too_large")
	s.Get("/api/v1/notes").Has("items", "[]").Has("$schema", "")
}

func TestSystemInfoNamesTheRegistry(t *testing.T) {
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	servertest.Start(t).Get("/api/v1/system/info").Has("registry_sha256", actions.SHA256())
}

func TestShutdownLetsARunningWriteFinish(t *testing.T) {
	s := servertest.Start(t)
	second, err := server.Open(t.Context(), s.Dir, server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- second.Serve(ctx, listener) }()

	// The server asks for the body only once the handler is running.
	trace := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: stop})
	request, _ := http.NewRequestWithContext(trace, "POST", "http://"+listener.Addr().String()+"/api/v1/notes", strings.NewReader(`{"title":"Late"}`))
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Expect", "100-continue")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := <-served; err != nil || response.StatusCode != http.StatusCreated {
		t.Errorf("status %d, Serve returned %v", response.StatusCode, err)
	}
	s.Get("/api/v1/notes").Has("items.0.title", "Late")
}
