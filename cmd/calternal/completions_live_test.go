//go:build unix

package main

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

func TestRemotePathsInRealShells(t *testing.T) {
	actions := absolute(t, filepath.Join("..", "..", "contracts", "actions.json"))
	for _, s := range shells() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			proctest.Require(t, s.start[0])
			w := proctest.NewWorkspace(t)
			folder := w.Path("data")
			w.Exits(0, w.Command("--local", folder, "mkdir", "Garden plans/Bed's; a&b/Seeds"))
			space := cmp.Or(map[string]string{"powershell": "` ", "elvish": "' '"}[s.name], `\ `)
			head := "calternal --timeout 1m --registry " + actions + " --local " + folder + " ls Garden" + space
			const tail = " --columns name >> got"
			got, screen := s.enter(t, []string{head + "pl\t" + tail, head + "plans/B\t" + tail})
			if want := "Bed's; a&b\nSeeds\n"; got != want {
				t.Errorf("got %q, want %q; the shell showed:\n%s", got, want, screen)
			}
		})
	}
}

func TestCompletionLeavesASilentServer(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	cmd := proctest.NewWorkspace(t).Command("__complete", "--server", silent.URL, "ls", "")
	if shown, err := cmd.CombinedOutput(); err != nil || string(shown) != ":4\n" {
		t.Errorf("got %q and %v, want no candidates and no noise", shown, err)
	}
}
