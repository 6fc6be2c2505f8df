package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/calternal/calternal/internal/registry"
)

func TestContractGaps(t *testing.T) {
	whole, err := loadContract(t.Context(), "../..")
	if err != nil {
		t.Fatal(err)
	}
	if gaps := whole.gaps(); len(gaps) > 0 {
		t.Fatalf("the source has gaps:\n%s", strings.Join(gaps, "\n"))
	}

	without := func(names []string, name string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
	}
	edit := func(c *contract, id string, change func(*registry.Action)) {
		c.actions[id] = new(*c.actions[id])
		change(c.actions[id])
	}
	noMCP := func(a *registry.Action) { a.Surfaces = []registry.Surface{"api", "cli", "webmcp"} }
	excuse := func(id, kind, reason string) func(*contract) {
		return func(c *contract) { c.exceptions = append(c.exceptions, exception{id, kind, reason}) }
	}
	page := func(source string) func(*contract) {
		return func(c *contract) {
			added, err := scanWebPages(fstest.MapFS{"assets/new.js": {Data: []byte("\n" + source)}})
			if err != nil {
				t.Fatal(err)
			}
			maps.Copy(c.webPages.intents, added.intents)
			maps.Copy(c.webPages.requests, added.requests)
			c.webPages.unnamed = added.unnamed
		}
	}
	bind := func(request string) func(*contract) {
		return func(c *contract) { c.intents["nav.apps"] = append(slices.Clone(c.intents["nav.apps"]), request) }
	}

	type changes []func(*contract)
	for _, tc := range []struct {
		want    string
		changes changes
	}{
		{"get_note has no mcp adapter", changes{func(c *contract) { edit(c, "get_note", noMCP) }}},
		{"get_note has no mcp adapter", changes{func(c *contract) { edit(c, "get_note", noMCP) }, excuse("get_note", "onboarding", "Later.")}},
		{"list_users does not declare mcp, which lists it", changes{func(c *contract) { edit(c, "list_users", noMCP) }}},
		{"get_note declares api, which does not list it", changes{func(c *contract) { delete(c.offered.routes, "get_note") }}},
		{"get_note declares cli,", changes{func(c *contract) { c.offered.commands = without(c.offered.commands, "notes get") }}},
		{"get_note declares mcp,", changes{func(c *contract) { c.offered.mcpTools = without(c.offered.mcpTools, "get_note") }}},
		{"get_note declares webmcp,", changes{func(c *contract) { c.offered.webTools = without(c.offered.webTools, "get_note") }}},
		{"get_note declares webmcp,", changes{func(c *contract) {
			edit(c, "get_note", func(a *registry.Action) { a.Credentials = []registry.Credential{registry.CredentialBearer} })
		}}},
		{"get_note is a route without an action", changes{func(c *contract) { delete(c.actions, "get_note") }}},
		{"begin_join has no cli adapter", changes{func(c *contract) { c.exceptions = nil }}},

		{`new.js:2: the intent "nav.notes" is not bound`, changes{page(`{ intent: "nav.notes", path: "notes", page: notes },`)}},
		{`the intent "key.save" is not bound`, changes{page(`el("a", { accesskey: "s", "data-intent": "key.save" })`)}},
		{"needs an intent on its line", changes{page(`{ path: "notes", page: notes },`)}},
		{"needs an intent on its line", changes{page(`addEventListener("keydown", save);`)}},
		{"an intent must be a literal", changes{page("{ intent: `nav.${name}` }")}},
		{`the request "get_note" is not bound`, changes{page(`await call("get_note", { path });`)}},
		{"must name its operation", changes{page(`all(name)`)}},
		{"must name its operation", changes{page("call(\n\"get_note\")")}},
		{"may reach the network", changes{page(`window.fetch("api/v1/notes")`)}},
		{`binds "get_notes", which is not a route`, changes{page(`call("get_notes")`), bind("get_notes")}},
		{"which takes no browser session", changes{page(`call("download_backup")`), bind("download_backup")}},
		{"which no page requests", changes{bind("get_note")}},
		{`no page has the intent "nav.apps"`, changes{func(c *contract) { delete(c.webPages.intents, "nav.apps") }}},

		{"only presentation and onboarding", changes{page(`intent: "view.dark"`), excuse("view.dark", "later", "No time.")}},
		{"needs a reason", changes{page(`intent: "view.dark"`), excuse("view.dark", "presentation", " ")}},
		{"no exception excuses an absent adapter", changes{excuse("get_note", "presentation", "A view.")}},
		{"has a command", changes{excuse("sign_out", "onboarding", "A session.")}},
		{"is there twice", changes{excuse("begin_join", "onboarding", "Again.")}},
		{"neither an operation nor an unbound intent", changes{excuse("nav.apps", "presentation", "A view.")}},
		{"", changes{page(`intent: "view.dark"`), excuse("view.dark", "presentation", "It changes only the colours.")}},
		{"", changes{page(`// call(anything) on keydown`)}},
	} {
		c := whole
		c.actions, c.intents, c.exceptions = maps.Clone(c.actions), maps.Clone(c.intents), slices.Clone(c.exceptions)
		c.offered.routes, c.webPages.intents, c.webPages.requests = maps.Clone(c.offered.routes), maps.Clone(c.webPages.intents), maps.Clone(c.webPages.requests)
		for _, change := range tc.changes {
			change(&c)
		}
		if got := strings.Join(c.gaps(), "\n"); !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("want the gap %q, got:\n%s", tc.want, got)
		}
	}
}

func TestContractFiles(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"contracts", "docs", webDir} {
		if err := os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join("../..", dir))); err != nil {
			t.Fatal(err)
		}
	}
	replace := func(name, old, text string) {
		t.Helper()
		content, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), []byte(strings.ReplaceAll(string(content), old, text)), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	check := func(write bool, want string) {
		t.Helper()
		if err := checkContract(root, write); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	check(false, "")
	replace(exceptionsFile, "WebAuthn", "passkey")
	check(false, matrixFile+" is stale")
	check(true, "")
	replace(intentsFile, "{\n  \"version\"", "\uFEFF{\n  \"version\"")
	replace(matrixFile, "\n", "\r\n")
	check(false, "")
	replace(intentsFile, `"sign_out"`, "")
	check(true, `the request "sign_out" is not bound`)
	replace(intentsFile, `"version": 1`, `"version": 2`)
	check(false, "version 2")
}
