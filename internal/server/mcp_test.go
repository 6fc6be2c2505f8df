package server_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/mcp"
	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	listNotes     = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_notes"}}`
	surfaceHeader = "X-Calternal-Surface"
)

func overMCP(c servertest.Client, headers ...string) servertest.Reply {
	return c.Do(http.MethodPost, "/mcp", listNotes, append(headers, "Content-Type", "application/json", "Accept", "*/*")...)
}

func reopen(t *testing.T, s *servertest.Server, public *url.URL) *server.Server {
	opened, err := server.Open(t.Context(), s.Dir, server.Options{PublicURL: public, MCP: mcp.NewEndpoint})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func TestMCPTakesOnlyABearer(t *testing.T) {
	s := servertest.Start(t)
	for _, c := range []servertest.Client{s.Client, s.AppPassword(true), s.SignedIn(auth.KindInstallation)} {
		overMCP(c).Has("result.structuredContent.items", "[]")
	}
	browser := s.SignedIn(auth.KindSession)
	for _, c := range []servertest.Client{s.As(""), s.As("wrong"), browser, s.As(browser.Session)} {
		if got := overMCP(c).Want(401).Header.Get("WWW-Authenticate"); !strings.HasPrefix(got, "Bearer") {
			t.Errorf("WWW-Authenticate is %q", got)
		}
	}
}

func TestEachSurfaceObeysItsOwnSwitches(t *testing.T) {
	s := servertest.Start(t)
	browser, cli, agent := s.SignedIn(auth.KindSession), s.SignedIn(auth.KindInstallation), reopen(t, s, nil).OwnerMCPHandler()
	says := func(c servertest.Client, surface string) func() int {
		return func() int { return c.Do(http.MethodGet, "/api/v1/notes", nil, surfaceHeader, surface).Status }
	}
	ways := []struct {
		name, needs string
		status      func() int
	}{
		{"/mcp", "mcp", func() int { return overMCP(cli).Has("result.isError", "").Status }},
		{"a local agent", "mcp", func() int { return statusOf(agent, "/api/v1/notes") }},
		{"a token that says mcp", "api mcp", says(s.Client, "mcp")},
		{"an Installation that says mcp", "api cli mcp", says(cli, "mcp")},
		{"a token that says webmcp", "api webmcp", says(s.Client, "webmcp")},
		{"a browser that says webmcp", "webmcp", says(browser, "webmcp")},
	}
	browser.Get("/api/v1/account/switches").Has("webmcp", "false")
	browser.Do(http.MethodPatch, "/api/v1/account/switches", servertest.JSON{"webmcp": true}).Want(200)
	for _, route := range []string{"/api/v1/account/switches", "/api/v1/admin/switches"} {
		for _, off := range []string{"api", "cli", "mcp", "webmcp"} {
			browser.Do(http.MethodPatch, route, servertest.JSON{off: false}).Want(200)
			for _, way := range ways {
				want := http.StatusOK
				if strings.Contains(" "+way.needs, " "+off) {
					want = http.StatusForbidden
				}
				if got := way.status(); got != want {
					t.Errorf("with %s off at %s, %s got %d, want %d", off, route, way.name, got, want)
				}
			}
			browser.Do(http.MethodPatch, route, servertest.JSON{off: true}).Want(200)
		}
	}
}

func statusOf(handler http.Handler, uri string) int {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, uri, nil))
	return reply.Code
}

func TestASurfaceOnlyNarrows(t *testing.T) {
	s := servertest.Start(t)
	for _, surface := range []string{"mcp", "webmcp"} {
		s.Do(http.MethodGet, "/api/v1/tokens", nil, surfaceHeader, surface).Fails(403, "not_offered")
		s.SignedIn(auth.KindSession).Do(http.MethodGet, "/api/v1/tokens", nil, surfaceHeader, surface).Fails(403, "not_offered")
		s.As("").Do(http.MethodGet, "/api/v1/notes", nil, surfaceHeader, surface).Want(401)
	}
	s.Do(http.MethodGet, "/api/v1/notes", nil, surfaceHeader, "cli").Fails(422, "invalid_input")

	opened := reopen(t, s, nil)
	for _, uri := range []string{"/api/v1/users", "/api/v1/tokens"} {
		if owner, agent := statusOf(opened.OwnerHandler(), uri), statusOf(opened.OwnerMCPHandler(), uri); owner != 200 || agent != 403 {
			t.Errorf("%s: the owner got %d, and their agent %d", uri, owner, agent)
		}
	}
}

func TestMCPChecksHostAndOrigin(t *testing.T) {
	s := servertest.Start(t)
	plain, proxied := reopen(t, s, nil), reopen(t, s, &url.URL{Scheme: "https", Host: "home.example", Path: "/home"})
	const loopback, network = "127.0.0.1", "192.0.2.1"
	for _, c := range []struct {
		server           *server.Server
		at, host, origin string
		want             int
	}{
		{plain, loopback, "localhost:8420", "http://localhost:8420", 200},
		{plain, loopback, "[::1]:8420", "", 200},
		{plain, loopback, "localhost:8420", "http://localhost:3000", 403},
		{plain, loopback, "localhost:8420", "null", 403},
		{plain, loopback, "home.example", "", 403},
		{plain, loopback, "localhost.other.example", "", 403},
		{plain, network, "nas:8420", "", 200},
		{plain, network, "other.example:8420", "http://other.example:8420", 403},
		{proxied, loopback, "Home.example", "https://home.example", 200},
		{proxied, loopback, "127.0.0.1:8420", "https://home.example", 200},
		{proxied, network, "calternal:8420", "https://home.example", 200},
		{proxied, loopback, "home.example", "http://home.example", 403},
		{proxied, loopback, "other.example", "", 403},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.at)})
		request, reply := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(listNotes)), httptest.NewRecorder()
		request.Host = c.host
		request.Header = http.Header{"Authorization": {"Bearer " + s.Token}, "Origin": {c.origin}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
		if c.server.Handler().ServeHTTP(reply, request); reply.Code != c.want || strings.Contains(reply.Body.String(), "isError") {
			t.Errorf("at %s, Host %q, Origin %q: got %d, want %d: %s", c.at, c.host, c.origin, reply.Code, c.want, reply.Body)
		}
	}
}
