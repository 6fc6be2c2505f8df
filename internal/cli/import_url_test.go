package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADocumentAtAURLStaysInItsFolder(t *testing.T) {
	m := machine{t, t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/docs/api.yaml":
			fmt.Fprintf(w, `{openapi: 3.0.3, paths: {/a: {get: {$ref: ops/a.yaml}, put: {$ref: ../b.yaml}, post: {$ref: moved.yaml},
				patch: {$ref: "%%252e%%252e/b.yaml"}, delete: {$ref: "http://%s/docs/b.yaml"}}}}`, r.Host)
		case "/docs/ops/a.yaml":
			fmt.Fprint(w, "operationId: readA")
		case "/docs/moved.yaml":
			http.Redirect(w, r, "/b.yaml", http.StatusFound)
		default:
			t.Errorf("asked for %s", r.URL)
		}
	}))
	defer server.Close()
	config := func() string {
		text, err := os.ReadFile(filepath.Join(m.configDir, "config.json"))
		m.must(err)
		return string(text)
	}

	out := m.run(true, "", "registry", "import", server.URL+"/docs/api.yaml?key=private", "--profile", "a", "--server", server.URL)
	if !strings.Contains(out, "actions: 1, areas: 1, skipped: 4") || strings.Contains(out+config(), "private") || !strings.Contains(config(), `"version": 1`) {
		t.Error(out, config())
	}
	m.run(false, "", "registry", "refresh")
	m.run(true, "", "registry", "import", server.URL+"/docs/api.yaml?format=yaml", "--profile", "a")
	if m.run(true, "", "registry", "refresh"); !strings.Contains(config(), `"version": 2`) {
		t.Error(config())
	}
	m.run(true, "", "profile", "remove", "a")
	if left, err := os.ReadDir(filepath.Join(m.configDir, "registries")); err != nil || len(left) > 0 {
		t.Error(left, err)
	}
}
