package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

// source is the state of a source tree. Outside a Git checkout it has no
// commit and is not clean, so it can be tried but proves nothing.
type source struct {
	build
	clean   bool
	actions map[string]*registry.Action
}

func readSource(ctx context.Context, root string) (source, error) {
	text, err := os.ReadFile(filepath.Join(root, "contracts", "actions.json"))
	if err != nil {
		return source{}, fmt.Errorf("%w; run this at the top of the source tree", err)
	}
	actions, err := registry.Parse(string(text))
	if err != nil {
		return source{}, err
	}
	s := source{build: build{RegistrySHA256: actions.SHA256()}, actions: map[string]*registry.Action{}}
	for _, summary := range actions.Summaries("") {
		if s.actions[summary.ID], err = actions.Action(summary.ID); err != nil {
			return source{}, err
		}
	}
	if head, err := exec.CommandContext(ctx, "git", "-C", root, "rev-parse", "HEAD").Output(); err == nil {
		changes, err := exec.CommandContext(ctx, "git", "-C", root, "--no-optional-locks", "status", "--porcelain", "--untracked-files=normal").Output()
		s.Commit, s.clean = strings.TrimSpace(string(head)), err == nil && len(changes) == 0
	}
	return s, nil
}

// compile builds the binary into dir, and stamps it with the commit.
func compile(ctx context.Context, commit, dir string) (string, error) {
	return proctest.Build(ctx, dir, "-ldflags", "-s -w -X github.com/calternal/calternal/internal/buildinfo.commit="+commit)
}
