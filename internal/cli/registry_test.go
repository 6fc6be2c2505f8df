package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
)

// importRun runs a line in this process, with a configuration of its own.
func importRun(ctx context.Context, env map[string]string, stdin string, args ...string) (out string, ok bool) {
	var stdout, stderr strings.Builder
	getenv := func(name string) string { return env[name] }
	if Run(ctx, app.Env{Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: getenv}, args) != 0 {
		return stderr.String(), false
	}
	return stdout.String(), true
}

// exampleLine reads back the quoting of an example command.
func exampleLine(command string) (stdin string, args []string) {
	var word strings.Builder
	var quoted, escaped bool
	for _, r := range command + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\'':
			quoted = !quoted
		case r == '\\' && !quoted:
			escaped = true
		case r == ' ' && !quoted:
			args = append(args, word.String())
			word.Reset()
		default:
			word.WriteRune(r)
		}
	}
	if args[0] == "printf" {
		pipe := slices.Index(args, "|")
		return strings.Join(args[2:pipe], ""), args[pipe+2:]
	}
	return "", args[1:]
}

func TestEveryRealOperationHasHelpAndAWorkingExample(t *testing.T) {
	for document, variable := range map[string]string{
		"openapi/gotify.swagger.json": "CALTERNAL_TEST_CORPUS", "openapi/komga.json": "CALTERNAL_TEST_CORPUS",
		"openapi/memos.yaml": "CALTERNAL_TEST_CORPUS", "openapi/tus.yaml": "CALTERNAL_TEST_CORPUS",
		"@octokit/openapi/generated/api.github.com.json": "CALTERNAL_TEST_NODE_MODULES",
	} {
		t.Run(filepath.Base(document), func(t *testing.T) {
			if os.Getenv(variable) == "" {
				t.Skipf("set %s to the folder that holds %s", variable, document)
			}
			t.Parallel()
			file, env := filepath.Join(t.TempDir(), "api.json"), map[string]string{"CALTERNAL_CONFIG_DIR": t.TempDir()}
			run := func(stdin string, args ...string) string {
				out, ok := importRun(t.Context(), env, stdin, args...)
				if !ok {
					t.Errorf("%.300q: %s", args, out)
				}
				return out
			}
			report := run("", "registry", "import", filepath.Join(os.Getenv(variable), document), "--output", file, "--json")
			if gjson.Get(report, "skipped.#").Int()+gjson.Get(report, "warnings.#").Int() > 0 {
				t.Error(report)
			}
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, action := range gjson.GetBytes(data, "actions").Array() {
				run("", "--registry", file, "action", action.Get("area").Str, action.Get("verb").Str, "--help")
				explained := run("", "--registry", file, "action", "explain", action.Get("id").Str, "--json")
				if command := gjson.Get(explained, "example_command").Str; command != "" {
					stdin, args := exampleLine(command)
					run(stdin, append(args, "--dry-run")...)
				}
			}
		})
	}
}

func TestOnlyTheCurrentServerGetsTheTokenForADocumentOfAnySize(t *testing.T) {
	serve := func(want string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("%s got the credential %q, want %q", r.URL, got, want)
			}
			_, _ = w.Write([]byte(`{"openapi":"3.2.0",` + strings.Repeat(" ", 2<<20) + `"paths":{"/x":{"get":{}}}}`))
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	current, other := serve("Bearer secret"), serve("")
	env := map[string]string{
		"CALTERNAL_CONFIG_DIR": t.TempDir(), "CALTERNAL_SERVER": current, "CALTERNAL_TOKEN_SERVER": current, "CALTERNAL_TOKEN": "secret",
	}
	for _, source := range [][]string{nil, {current + "/api.json"}, {other + "/api.json?v=1"}} {
		if out, ok := importRun(t.Context(), env, "", append([]string{"registry", "import", "--output", "-"}, source...)...); !ok || !strings.Contains(out, "get_x") {
			t.Errorf("%v: %s", source, out)
		}
	}
}
