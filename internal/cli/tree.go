package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

// Tree builds every command, for the manual. It uses the embedded registry and
// no environment, so it is the same on every machine. A command line never
// calls it: that builds only the commands it names.
func Tree() (*cobra.Command, error) {
	a := app.New(app.Env{Getenv: func(string) string { return "" }}, nil)
	a.Registry = registry.Embedded
	root := newRoot(a)
	return root, buildBelow(a, root, nil)
}

func buildBelow(a *app.App, root *cobra.Command, words []string) error {
	cmd, _, err := a.Resolve(root, words)
	if err != nil {
		return err
	}
	// Building a child replaces it in its parent's list.
	for _, child := range slices.Clone(cmd.Commands()) {
		if err := buildBelow(a, root, append(slices.Clone(words), child.Name())); err != nil {
			return err
		}
	}
	return nil
}
