package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// mcpModules returns the node_modules that holds the official clients.
func mcpModules(t *testing.T) string {
	modules := os.Getenv("CALTERNAL_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("needs node, and CALTERNAL_TEST_NODE_MODULES set to the node_modules that holds @modelcontextprotocol")
	}
	return modules
}

// runMCPClient runs node with this build as calternal and an empty home folder.
func runMCPClient(t *testing.T, token string, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	node := exec.CommandContext(ctx, "node", args...)
	node.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NODE_PATH=" + mcpModules(t), "TOKEN=" + token, "NO_COLOR=1", quickExit}
	node.Dir, node.WaitDelay = t.TempDir(), time.Second
	out, err := node.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

func TestOfficialMCPClients(t *testing.T) {
	mcpModules(t)
	script, err := filepath.Abs(filepath.Join("..", "..", "testdata", "mcp", "clients.cjs"))
	if err != nil {
		t.Fatal(err)
	}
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
	suite := filepath.Join(mcpModules(t), "@modelcontextprotocol", "conformance", "dist", "index.js")
	if exec.Command("node", "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		t.Skip("needs Node.js 22 or later as node")
	}
	s := servertest.Start(t)
	upstream, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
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
