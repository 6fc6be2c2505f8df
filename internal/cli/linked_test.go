package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestLinkedPagesInEveryOutput(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id := 2
		if r.URL.RawQuery == "" {
			id = 1
			w.Header().Set("Link", "<"+r.URL.Path+`?page=2>; rel="next"`)
		} else if r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, `{"total":2,"runs":[{"id":%d}]}`, id)
	}))
	defer server.Close()
	m, file := machine{t, t.TempDir()}, filepath.Join(t.TempDir(), "api.json")
	const reply = `"responses":{"200":{"description":"","content":{"application/json":{"schema":{"type":"object"}}}}}`
	m.run(true, `{"openapi":"3.0.3","security":[],"paths":{"/runs":{"get":{"operationId":"runs",`+reply+`}},`+
		`"/broken":{"get":{"operationId":"broken",`+reply+`}}}}`, "registry", "import", "-", "--output", file)
	const notice = "there are more results: add --all"
	for _, c := range []struct {
		line, want    string
		fails, notice bool
	}{
		{line: "run runs --json", want: `"total":2`, notice: true},
		{line: "run runs --format csv --columns id", want: "id\n1\n", notice: true},
		{line: "run runs --format csv --columns total", want: "total\n2\n", notice: true},
		{line: "run runs", want: "1\n", notice: true},
		{line: "run runs --all --format csv --columns id", want: "id\n1\n2\n"},
		{line: "run runs --all --format csv", want: "id\n1\n2\n"},
		{line: "run runs --all --format ndjson", want: "{\"id\":1}\n{\"id\":2}\n"},
		{line: "run broken --all --format ndjson", want: "the list that was printed is incomplete", fails: true},
		{line: "batch -", want: `[{"id":1}]},"more":true}`},
		{line: "batch - --all", want: `[{"id":1},{"id":2}]}}`},
	} {
		args := append([]string{"--registry", file, "--server", server.URL, "action"}, strings.Fields(c.line)...)
		if out := m.run(!c.fails, `{"action":"runs"}`, args...); !strings.Contains(out, c.want) || strings.Contains(out, notice) != c.notice {
			t.Errorf("%s printed %q", c.line, out)
		}
	}
}
