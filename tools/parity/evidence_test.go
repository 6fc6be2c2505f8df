package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

func saveFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// checkout makes a Git repository that holds only the registry.
func checkout(t *testing.T) (root string, now source) {
	t.Helper()
	proctest.Require(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root = t.TempDir()
	saveFile(t, filepath.Join(root, "contracts", "actions.json"), contracts.Actions)
	for _, args := range []string{"init", "add .", "-c user.name=owner -c user.email=owner@example.org commit -m First"} {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", root}, strings.Fields(args)...)...)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	now, err := readSource(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	return root, now
}

func proof(now source) evidence {
	e := evidence{Version: 1, Commit: now.Commit, RegistrySHA256: now.RegistrySHA256, Clean: true, Whole: true, Finished: true,
		Server: now.build, Surfaces: map[registry.Surface]coverage{}}
	for _, name := range allSurfaces() {
		e.Surfaces[name] = cover(now.actions, name, slices.Collect(maps.Keys(now.actions)))
	}
	return e
}

func TestEachFlawInEvidenceIsRefused(t *testing.T) {
	_, now := checkout(t)
	path := filepath.Join(t.TempDir(), "evidence.json")
	check := func(e evidence) error {
		if err := e.write(path); err != nil {
			t.Fatal(err)
		}
		return checkEvidence(path, now)
	}
	if err := check(proof(now)); err != nil {
		t.Fatal(err)
	}
	onMCP := func(change func(*coverage)) func(*evidence) {
		return func(e *evidence) {
			c := e.Surfaces[registry.SurfaceMCP]
			change(&c)
			e.Surfaces[registry.SurfaceMCP] = c
		}
	}
	drop := func(c *coverage) {
		c.Successful = slices.DeleteFunc(c.Successful, func(id string) bool { return id == "get_note" })
	}
	for _, test := range []struct {
		want  string
		spoil func(*evidence)
	}{
		{"version", func(e *evidence) { e.Version = 2 }},
		{"was interrupted", func(e *evidence) { e.Finished = false }},
		{"was partial", func(e *evidence) { e.Whole = false }},
		{"1 of its scenario runs failed", func(e *evidence) { e.Failed = 1 }},
		{"was on source with uncommitted changes", func(e *evidence) { e.Clean = false }},
		{`the run was at commit "old"`, func(e *evidence) { e.Commit = "old" }},
		{"the run had another registry", func(e *evidence) { e.RegistrySHA256 = "old" }},
		{`the server reported commit "unknown"`, func(e *evidence) { e.Server.Commit = "unknown" }},
		{"the server reported another registry", func(e *evidence) { e.Server.RegistrySHA256 = "old" }},
		{"the surface webmcp is missing", func(e *evidence) { delete(e.Surfaces, registry.SurfaceWebMCP) }},
		{"the denominator of mcp", onMCP(func(c *coverage) { c.Denominator-- })},
		{"mcp has no successful call of get_note", onMCP(func(c *coverage) { drop(c); c.Missing = []string{"get_note"} })},
		{"mcp has no successful call of get_note", onMCP(func(c *coverage) { drop(c); c.Denominator-- })},
		{"mcp has no successful call of get_note", onMCP(func(c *coverage) { drop(c); c.Successful = append(c.Successful, "list_notes") })},
		{"do not add up", onMCP(func(c *coverage) { c.Successful = append(c.Successful, "no_such_action") })},
	} {
		e := proof(now)
		test.spoil(&e)
		wantError(t, check(e), test.want)
	}
}

func TestEvidenceDoesNotHoldForChangedSource(t *testing.T) {
	root, clean := checkout(t)
	for _, test := range []struct{ change, want string }{{"untracked.go", "uncommitted changes now"}, {".git/HEAD", "not a Git checkout"}} {
		saveFile(t, filepath.Join(root, test.change), "package main\n")
		now, err := readSource(t.Context(), root)
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, proof(clean).check(now), test.want)
	}
}

func TestOptionsThatWouldProveLessAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--check":                     "either --fixture-evidence",
		"--check --fixture-evidence=": "either --fixture-evidence",
		"--check --contract-only --fixture-evidence e": "either --fixture-evidence",
		"--fixture-evidence e":                         "need --check",
		"--check --contract-only --require-full-smoke": "separate commands",
		"--check --contract-only --write":              "separate commands",
		"--surface web":                                "no surface",
		"notes.json":                                   "--fixture-plan",
	} {
		_, err := parseOptions(strings.Fields(args))
		wantError(t, err, want)
	}
	for args, whole := range map[string]bool{
		"": true, "--require-full-smoke": true,
		"--surface api": false, "--fixture-plan p": false, "--transports-only": false, "--authorization-check": false,
	} {
		if o, err := parseOptions(strings.Fields(args)); err != nil || o.whole() != whole {
			t.Errorf("%q: whole is %v, with error %v", args, o.whole(), err)
		}
	}
}
