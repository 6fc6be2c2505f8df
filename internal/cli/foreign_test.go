package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry"
)

func TestAnotherServiceThroughItsProfile(t *testing.T) {
	m, dir := machine{t, t.TempDir()}, t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.must(r.ParseMultipartForm(1 << 20))
		seen := fmt.Sprintf("%s key=%s %v", r.URL.Path, r.Header.Get("X-Key"), r.MultipartForm.Value)
		for _, file := range r.MultipartForm.File["photos"] {
			seen += fmt.Sprintf(" %s|%s|%d", file.Filename, file.Header.Get("Content-Type"), file.Size)
		}
		m.must(json.NewEncoder(w).Encode(map[string]string{"seen": seen}))
	}))
	defer server.Close()
	data, err := registry.Encode([]registry.Action{{
		Summary: registry.Summary{ID: "upload", Name: "upload", Area: "pets", Verb: "upload"},
		Policy:  registry.Policy{Authority: "write", Mutates: true, Replay: "never", Surfaces: []registry.Surface{"cli"}},
		Method:  "POST", BasePath: "/v2", Path: "/pets", Auth: &registry.Auth{Scheme: "header", Name: "X-Key", Optional: true},
		RequestEncoding: "multipart", ResponseEncoding: "json",
		Fields: []registry.Field{
			{Group: "body", Name: "photos", Flag: "photos", Type: "array", Items: "object", File: true},
			{Group: "body", Name: "pet", Flag: "pet", Type: "json"},
		},
		InputSchema: json.RawMessage(`{"properties":{"body":{"properties":{"photos":{"type":"array","items":` + registry.FileSchema + `}}}}}`),
	}}, nil)
	m.must(err)
	file, photo, huge := filepath.Join(dir, "pets.json"), filepath.Join(dir, "a.png"), filepath.Join(dir, "huge")
	m.must(os.WriteFile(file, data, 0o600))
	m.must(os.WriteFile(photo, make([]byte, 300_000), 0o600))
	m.must(os.WriteFile(huge, nil, 0o600))
	m.must(os.Truncate(huge, 1<<32))
	expect := func(want string, succeeds bool, stdin string, args ...string) {
		t.Helper()
		if out := m.run(succeeds, stdin, args...); !strings.Contains(out, want) {
			t.Errorf("%q printed %s, without %s", args, out, want)
		}
	}
	upload := func(args ...string) []string { return append([]string{"action", "pets", "upload", "--json"}, args...) }

	expect("cannot use the registry", false, "", "profile", "add", "pets", "--server", server.URL, "--registry", photo)
	m.run(true, "", "profile", "add", "home", "--local", filepath.Join(dir, "home"))
	m.run(true, "", "profile", "add", "pets", "--server", server.URL+"/v2", "--registry", file)
	m.run(false, "", upload("--dry-run")...)
	expect(`"/v2/pets key= map[pet:[cat]]"`, true, "", upload("--profile", "pets", "--pet", "cat", "--confirm")...)
	expect(`"unchecked":true`, true, "Token abc\n", "login", server.URL+"/v2", "--with-token", "--store", "file", "--json")
	expect(`"unchecked":true`, true, "", "status", "--json")
	expect("key=Token abc map[] a.png|image/png|300000 b|text/x-b|2", true, "hi",
		upload("--photos", photo, "--field-file", "photos=-;type=text/x-b;filename=b", "--confirm")...)
	expect(`[{"name":"a.png","type":"image/png","bytes":300000}]`, true, "", upload("--photos", photo, "--dry-run")...)
	expect(`"bytes":4294967296`, true, "", upload("--photos", huge, "--dry-run")...)
	// JSON holds a file's bytes, and cannot name a local one.
	expect("a.png|image/png|0", true, "", upload("--input", fmt.Sprintf(`{"body":{"photos":[{"name":%q,"base64":""}]}}`, photo), "--confirm")...)
	expect("must be an object", false, "", upload("--input", fmt.Sprintf(`{"body":{"photos":[%q]}}`, photo), "--confirm")...)
}
