//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A page's examples run in order, as a reader would type them, after the lines
// that make what they assume. A block is left out if it has a placeholder,
// names another host or starts a server.
func TestExamplesOfTheManual(t *testing.T) {
	t.Parallel()
	cannotRun := regexp.MustCompile(`\b(ID|ETAG|NOTE|ssh|serve)\b|://|@retitle\.json`)
	const plan = "calternal note new Plan --body x --folder Projects\n"
	for page, setUp := range map[string]string{
		"../README.md":      `go() { [ "$1" != run ] || calternal "${@:3}"; }; mkdir docs; echo x >docs/a.md`,
		"agents.md":         "",
		"automation.md":     "calternal mkdir Team; calternal action calendar create-calendar --name Work --confirm; calternal action calendar create-event --calendar Work --title Standup --start 2027-03-01T09:00 --confirm",
		"calendar.md":       "",
		"calendar-files.md": "calternal action calendar create-event --title A --start 2027-01-04T09:00 --confirm; calternal calendar export work.ics",
		"changes.md":        plan,
		"cli.md":            "id=$(calternal note new Plan --body x --jq .id); echo y >draft.md",
		"dates.md":          "",
		"files.md":          "calternal note new Plan --body x",
		"notes.md":          "export EDITOR=true",
		"office.md":         "",
		"search.md":         plan,
		"tags.md":           "",
		"tasks.md":          "",
		"transfers.md":      "mkdir vault project; echo x | tee vault/a.md >trip.mp4; calternal put trip.mp4 Photos/Trip/",
	} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir, env := manualShell(t, page)
			script := setUp + "\n"
			for _, block := range codeBlocks(t, page, "sh") {
				if !cannotRun.MatchString(block) {
					script += block
				}
			}
			if !strings.Contains(script[len(setUp):], "calternal") {
				t.Fatal("no example can run")
			}
			check(t, os.WriteFile(filepath.Join(dir, "examples"), []byte(script), 0o600))
			sh(t, env, "cd; bash -exo pipefail examples")
		})
	}
}
