//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// sh runs a line in a real shell, which is what checks an example's quoting.
func sh(t *testing.T, env []string, line string) string {
	t.Helper()
	cmd := exec.CommandContext(patience(t), "sh", "-c", line)
	cmd.Env = env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// Every example, as explain and help print it, makes the same request as the
// example input. As a dry run it reaches no server and writes no file.
func TestEveryExampleRuns(t *testing.T) {
	for name, file := range map[string]string{"embedded": "", "sample": absolute(t, sampleRegistry)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gateway := &mock{real: http.NotFoundHandler()}
			server := httptest.NewServer(gateway)
			defer server.Close()
			home := t.TempDir()
			env := append(environment(t, home), "CALTERNAL_REGISTRY="+file, "CALTERNAL_SERVER="+server.URL)
			ids := strings.Fields(sh(t, env, `calternal action list --jq '.[] | select(.surfaces | index("cli")) | .id'`))
			if len(ids) == 0 {
				t.Fatal("no actions")
			}
			for _, id := range ids {
				action := gjson.Parse(sh(t, env, "calternal action explain --json "+id))
				want := sh(t, append(env, "INPUT="+action.Get("example").Raw), `calternal action run `+id+` --input "$INPUT" --dry-run --jq .`)
				_, fromHelp, _ := strings.Cut(sh(t, env, "calternal action "+action.Get("area").Str+" "+id+" --help"), "Example:\n")
				fromHelp, _, _ = strings.Cut(fromHelp, "\n\n")
				for _, line := range []string{action.Get("example_command").Str, fromHelp} {
					if got := sh(t, env, line+" --dry-run --jq ."); got != want || !json.Valid([]byte(got)) {
						t.Errorf("%s\ngives %s\nwant %s", line, got, want)
					}
				}
			}
			if files, _ := os.ReadDir(home); len(files) > 0 || len(gateway.requests()) > 0 {
				t.Errorf("dry runs wrote %v and sent %v", files, gateway.requests())
			}
		})
	}
}

func TestCreateExampleCreates(t *testing.T) {
	server := servertest.Start(t)
	env := append(environment(t, t.TempDir()), "CALTERNAL_REGISTRY=",
		"CALTERNAL_SERVER="+server.URL, "CALTERNAL_TOKEN_SERVER="+server.URL, "CALTERNAL_TOKEN="+server.Token)
	sh(t, env, sh(t, env, "calternal action explain create_note --jq .example_command"))
	want := sh(t, env, "calternal action explain create_note --jq .example.body.title")
	if got := sh(t, env, "calternal action notes list --jq '.items[].title'"); got != want {
		t.Errorf("the Notes are %q, want %q", got, want)
	}
}
