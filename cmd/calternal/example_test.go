//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/proctest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// combinedOutput runs a script that must succeed, and returns its stdout and stderr together.
func combinedOutput(w *proctest.Workspace, script string) string {
	w.Helper()
	out, err := w.Shell(script).CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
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
			w := proctest.NewWorkspace(t).With("CALTERNAL_REGISTRY="+file, "CALTERNAL_SERVER="+server.URL)
			ids := strings.Fields(combinedOutput(w, `calternal action list --jq '.[] | select(.surfaces | index("cli")) | .id'`))
			if len(ids) == 0 {
				t.Fatal("no actions")
			}
			for _, id := range ids {
				action := gjson.Parse(combinedOutput(w, "calternal action explain --json "+id))
				want := combinedOutput(w.With("INPUT="+action.Get("example").Raw), `calternal action run `+id+` --input "$INPUT" --dry-run --jq .`)
				_, fromHelp, _ := strings.Cut(combinedOutput(w, "calternal action "+action.Get("area").Str+" "+id+" --help"), "Example:\n")
				fromHelp, _, _ = strings.Cut(fromHelp, "\n\n")
				for _, line := range []string{action.Get("example_command").Str, fromHelp} {
					if got := combinedOutput(w, line+" --dry-run --jq ."); got != want || !json.Valid([]byte(got)) {
						t.Errorf("%s\ngives %s\nwant %s", line, got, want)
					}
				}
			}
			if files, _ := os.ReadDir(w.Dir); len(files) > 0 || len(gateway.requests()) > 0 {
				t.Errorf("dry runs wrote %v and sent %v", files, gateway.requests())
			}
		})
	}
}

func TestCreateExampleCreates(t *testing.T) {
	server := servertest.Start(t)
	w := proctest.NewWorkspace(t)
	w.SignIn(server.URL, server.Token)
	combinedOutput(w, combinedOutput(w, "calternal action explain create_note --jq .example_command"))
	want := combinedOutput(w, "calternal action explain create_note --jq .example.body.title")
	if got := combinedOutput(w, "calternal action notes list --jq '.items[].title'"); got != want {
		t.Errorf("the Notes are %q, want %q", got, want)
	}
}
