package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/proctest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// runMCPClient runs node with this build as calternal and an empty home folder.
func runMCPClient(t *testing.T, token string, args ...string) []byte {
	t.Helper()
	w := proctest.NewWorkspace(t).With("NODE_PATH="+proctest.NodeModules(t), "TOKEN="+token, "NO_COLOR=1")
	node := w.CommandContext(proctest.Timeout(t), "node", args...)
	node.WaitDelay = time.Second
	out, err := node.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

func TestOfficialMCPClients(t *testing.T) {
	proctest.NodeModules(t)
	script := absolute(t, filepath.Join("..", "..", "testdata", "mcp", "clients.cjs"))
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version+"/http", func(t *testing.T) {
			s := servertest.Start(t)
			runMCPClient(t, s.AppPassword(false).Token, script, version, s.URL+"/mcp")
		})
		t.Run(version+"/stdio", func(t *testing.T) {
			runMCPClient(t, "", script, version, "calternal", "--local", servertest.Start(t).Dir, "mcp", "--confirm")
		})
	}
}

func TestMCPConformance(t *testing.T) {
	suite := filepath.Join(proctest.NodeModules(t), "@modelcontextprotocol", "conformance", "dist", "index.js")
	s := servertest.Start(t)
	upstream, err := url.Parse(s.URL)
	check(t, err)
	// The suite sends no token. The proxy adds one, and passes Host and Origin on.
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+s.Token)
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	passed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		t.Run(scenario, func(t *testing.T) {
			if out := runMCPClient(t, "", suite, "server", "--url", front.URL+"/mcp", "--scenario", scenario); !passed.Match(out) {
				t.Errorf("%s", out)
			}
		})
	}
}
