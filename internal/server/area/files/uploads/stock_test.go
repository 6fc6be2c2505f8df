package uploads_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTusJSClientBehindAPathPrefix(t *testing.T) {
	modules := cmp.Or(os.Getenv("CALTERNAL_TEST_NODE_MODULES"), os.Getenv("NODE_PATH"))
	if modules == "" {
		t.Skip("needs node and tus-js-client: set CALTERNAL_TEST_NODE_MODULES to the node_modules that holds it")
	}
	node := func(env string, args ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), "node", args...)
		command.Env = append(os.Environ(), "NODE_PATH="+modules, env)
		return command.CombinedOutput()
	}
	// A folder that was named for the tests has to work; NODE_PATH may be for anything.
	if _, err := node("TOKEN=", "-e", "require.resolve('tus-js-client')"); err != nil && os.Getenv("CALTERNAL_TEST_NODE_MODULES") == "" {
		t.Skip("needs node, and tus-js-client in NODE_PATH")
	}
	s := start(t)
	front := httptest.NewServer(http.StripPrefix("/prefix", s.Handler))
	defer front.Close()
	data, file := random(350_000), filepath.Join(t.TempDir(), "source")
	s.must(os.WriteFile(file, []byte(data), 0o600))

	out, err := node("TOKEN="+s.Token, "testdata/stock.cjs", front.URL+"/prefix"+route, file)
	if err != nil || string(out) != "terminated 404\nraced 409\n" {
		t.Fatalf("%v: %s", err, out)
	}
	for _, path := range []string{"whole", "chunked", "deferred", "resumed"} {
		s.wantFile(path, data)
	}
}
