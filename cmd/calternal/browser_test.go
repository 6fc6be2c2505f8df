//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/testkit/proctest"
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

func browseBehindProxy(t *testing.T, s *servertest.Server, script string) {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/home/", http.StripPrefix("/home", s.Handler))
	mux.HandleFunc("POST /later", func(http.ResponseWriter, *http.Request) { s.Advance(auth.FreshFor + time.Minute) })
	front := httptest.NewServer(mux)
	defer front.Close()
	browse(t, script, "FRONT="+front.URL, "DATA="+s.Dir)
}

// browse runs a script of testdata/browser, with this build as calternal and an
// empty home folder.
func browse(t *testing.T, script string, env ...string) {
	t.Helper()
	modules := proctest.NodeModules(t)
	chromium, err := proctest.Find("chromium")
	if err != nil {
		t.Skip("this test needs chromium:", err)
	}
	w := proctest.NewWorkspace(t).With(env...).With("NODE_PATH="+modules, "CHROMIUM="+chromium)
	if screenshots := os.Getenv("CALTERNAL_TEST_SCREENSHOTS"); screenshots != "" {
		w = w.With("CALTERNAL_TEST_SCREENSHOTS=" + absolute(t, screenshots))
	}
	node := w.CommandContext(proctest.Timeout(t), "node", absolute(t, filepath.Join("..", "..", "testdata", "browser", script)))
	// On an interrupt, the script ends the browser and the commands that it started.
	node.Cancel, node.WaitDelay = func() error { return node.Process.Signal(os.Interrupt) }, 10*time.Second
	if out, err := node.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
