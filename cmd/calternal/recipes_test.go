//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each case runs one recipe. Where a function wraps calternal, it stands for a
// fault that strikes once.
func TestRecipes(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"asked":"`+r.URL.Path+r.Header.Get("Authorization")+`"}`)
	}))
	t.Cleanup(other.Close)
	recipes := map[string]struct{ script, want string }{
		"edit.sh": {`id=$(calternal note new Plan --body 'buy nails' --jq .id)
			calternal() {
				command calternal "$@" || return
				if mkdir once 2>/dev/null; then command calternal note append Plan 'and glue' >/dev/null; fi
			}; export -f calternal
			bash edit.sh "$id" nails screws 2>log; grep -q conflict log || grep -q changed log
			calternal note show Plan`, "buy screws\nand glue"},
		"pages.sh": {`for n in a b c; do calternal note new $n --body x >/dev/null; done; bash pages.sh 2 | sort`, "a.md\nb.md\nc.md"},
		"create.sh": {`printf '%s\n' 'a' 'b' >titles; bash create.sh --dry-run <titles >/dev/null
			bash create.sh --confirm <titles | jq -r .result.title`, "a\nb"},
		"sheet.sh": {`printf -- '---\nstatus: open\n---\n' | calternal note new =1+1 - --folder Shed >/dev/null
			bash sheet.sh | tail -n 1 | tr -d '"'`, "'=1+1,Shed,open"},
		"once.sh": {`calternal() {
				if mkdir once 2>/dev/null; then [ -z "$arrives" ] || command calternal "$@" >/dev/null; return 7; fi
				command calternal "$@"
			}; export -f calternal
			for title in Lost Arrived; do
				id=$(arrives=${title#Lost} bash once.sh $title); calternal action notes get "$id" --jq .title; rmdir once
			done; command calternal action notes list --jq '.items | length'`, "Lost\nArrived\n2"},
		"backup.sh": {`for text in old new; do
				echo $text | calternal put - Shed/a.txt >/dev/null; bash backup.sh Shed copy >/dev/null; cat copy/a.txt
			done`, "old\nnew"},
		"other.sh": {`echo '{"openapi": "3.0.3", "info": {"title": "Tools", "version": "1"}, "paths": {"/tools": {"get": {
				"operationId": "listTools", "responses": {"200": {"description": "", "content": {"application/json": {"schema": {}}}}}}}}}' >tools.json
			bash other.sh tools.json ` + other.URL + ` listTools 2>log | jq -r .asked`, "/tools"},
	}
	for name, recipe := range recipes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, env := manualShell(t, "recipes.md")
			if scripts, _ := filepath.Glob(filepath.Join(dir, "*.sh")); len(scripts) != len(recipes) {
				t.Fatalf("the page has %d recipes, and %d are tested", len(scripts), len(recipes))
			}
			check(t, os.WriteFile(filepath.Join(dir, "test"), []byte(recipe.script), 0o600))
			if got := sh(t, env, "cd; bash -eo pipefail test || { cat log; exit 1; }"); strings.TrimSpace(got) != recipe.want {
				t.Errorf("got %q, want %q", got, recipe.want)
			}
		})
	}
}
