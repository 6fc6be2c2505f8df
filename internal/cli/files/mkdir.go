package files

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// Mkdir returns the mkdir command.
func Mkdir() app.Command {
	return app.Command{Name: "mkdir", Summary: "Create a folder", Build: newMkdir}
}

func newMkdir(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:               "mkdir PATH...",
		Long:              "Create folders, and any above them. One that exists already is left as it is.",
		Example:           "  calternal mkdir Projects/Garden",
		Args:              app.AtLeast("PATH"),
		ValidArgsFunction: complete.Folders,
		RunE: func(cmd *cobra.Command, args []string) error {
			return editTree(a, args, func(t treeEditor, path string) (step, error) { return t.mkdir(cmd.Context(), path) })
		},
	}
}

func (t treeEditor) mkdir(ctx context.Context, path string) (step, error) {
	if !t.DryRun() {
		if err := t.WillWrite(ctx); err != nil {
			return step{}, err
		}
	}
	switch found, err := t.stat(ctx, path); {
	case err != nil && !failure.Is(err, failure.NotFound):
		return step{}, err
	case found.IsFolder():
		return stepOf("unchanged", found), nil
	case t.DryRun():
		return step{Status: "created", Path: path, Kind: "folder"}, t.predictConflict(ctx, path)
	}
	folder, err := invoke.Get[transfer.File](ctx, t.Session, "create_folder", registry.Values{"path": path})
	return stepOf("created", folder), err
}
