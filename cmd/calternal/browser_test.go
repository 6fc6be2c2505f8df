//go:build unix

package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestBrowserHousehold(t *testing.T) {
	browse(t, "household.cjs")
}

func TestBrowserStaleSessionUnderAPathPrefix(t *testing.T) {
	browseBehindProxy(t, servertest.Start(t), "stale.cjs")
}

func TestBrowserWebMCP(t *testing.T) {
	browseBehindProxy(t, servertest.Start(t), "webmcp.cjs")
}

func browseBehindProxy(t *testing.T, s *servertest.Server, story string) {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/home/", http.StripPrefix("/home", s.Handler))
	mux.HandleFunc("POST /later", func(http.ResponseWriter, *http.Request) { s.Advance(auth.FreshFor + time.Minute) })
	front := httptest.NewServer(mux)
	defer front.Close()
	browse(t, story, "FRONT="+front.URL, "DATA="+s.Dir)
}

// browse runs a story of testdata/browser, with this build as calternal and an
// empty home folder.
func browse(t *testing.T, story string, env ...string) {
	t.Helper()
	modules := os.Getenv("CALTERNAL_TEST_NODE_MODULES")
	chromium, err := exec.LookPath("chromium")
	if modules == "" || err != nil {
		t.Skip("needs chromium on PATH, node, and CALTERNAL_TEST_NODE_MODULES set to the node_modules that holds playwright-core")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	node := exec.CommandContext(ctx, "node", filepath.Join("..", "..", "testdata", "browser", story))
	// On an interrupt it ends the browser and the commands that it started.
	node.Cancel, node.WaitDelay = func() error { return node.Process.Signal(os.Interrupt) }, 10*time.Second
	node.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "NODE_PATH="+modules, "CHROMIUM="+chromium,
		"CALTERNAL_TEST_SCREENSHOTS="+os.Getenv("CALTERNAL_TEST_SCREENSHOTS"), quickExit)
	if out, err := node.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
