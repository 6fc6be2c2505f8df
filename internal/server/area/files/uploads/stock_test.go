package uploads_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

func TestTusJSClientBehindAPathPrefix(t *testing.T) {
	modules := proctest.NodeModules(t)
	s := start(t)
	front := httptest.NewServer(http.StripPrefix("/prefix", s.Handler))
	defer front.Close()
	data, file := random(350_000), filepath.Join(t.TempDir(), "source")
	s.must(os.WriteFile(file, []byte(data), 0o600))

	node := exec.CommandContext(t.Context(), "node", "testdata/stock.cjs", front.URL+"/prefix"+route, file)
	node.Env = append(os.Environ(), "NODE_PATH="+modules, "TOKEN="+s.Token)
	out, err := node.CombinedOutput()
	if err != nil || string(out) != "terminated 404\nraced 409\n" {
		t.Fatalf("%v: %s", err, out)
	}
	for _, path := range []string{"whole", "chunked", "deferred", "resumed"} {
		s.wantFile(path, data)
	}
}
