package files

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// Rm returns the rm command.
func Rm() app.Command {
	return app.Command{Name: "rm", Summary: "Move to the Trash", Build: newRm}
}

func newRm(a *app.App) *cobra.Command {
	var recursive, permanent bool
	cmd := &cobra.Command{
		Use: "rm [-r] PATH...",
		Long: `Move files and folders to the Trash, where they stay until you restore them or remove them for good.

--permanent removes items that are in the Trash already, by old path or ID, with their history. It needs --confirm, and either --local or a token with the data and account scopes that --local has just created.`,
		Example: `  calternal rm -r Drafts old.txt
  calternal --local ./my-home rm --permanent old.txt --confirm`,
		Args:              app.AtLeast("PATH"),
		ValidArgsFunction: complete.Each(complete.IfFlag("permanent", complete.Trash, complete.Paths)),
		RunE: func(cmd *cobra.Command, args []string) error {
			remove := treeEditor.trash
			if permanent {
				if err := a.RequireConfirm("removing from the Trash"); err != nil {
					return err
				}
				remove = treeEditor.purge
			}
			return editTree(a, args, func(t treeEditor, path string) (step, error) { return remove(t, cmd.Context(), path, recursive) })
		},
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "allow folders, with all that they hold")
	cmd.Flags().BoolVar(&permanent, "permanent", false, "remove from the Trash for good")
	return cmd
}

func removable(file transfer.File, recursive bool) error {
	if file.IsFolder() && !recursive {
		return failure.New(failure.InvalidInput, "%q is a folder", file.Path).WithHint("add -r to remove it with all that it holds")
	}
	return nil
}

func (t treeEditor) trash(ctx context.Context, path string, recursive bool) (step, error) {
	file, err := t.stat(ctx, path)
	if err != nil {
		return step{}, err
	}
	if err := removable(file, recursive); err != nil {
		return step{}, err
	}
	return t.change(ctx, "trashed", "trash_file", file, "", registry.Values{})
}

// purge never picks among items that had the same path, since a wrong guess
// could not be undone.
func (t treeEditor) purge(ctx context.Context, name string, recursive bool) (step, error) {
	found, err := t.inTrash(ctx, name)
	if err != nil {
		return step{}, err
	}
	if len(found) > 1 {
		var ids []string
		for _, item := range found[:min(len(found), 5)] {
			ids = append(ids, item.ID)
		}
		return step{}, failure.New(failure.Conflict, "%d items in the Trash had the path %q", len(found), name).
			WithHint("name them by ID, which 'calternal ls --trash' shows; the newest are %s", strings.Join(ids, ", "))
	}
	file := found[0].File
	if err := removable(file, recursive); err != nil {
		return step{}, err
	}
	_, err = t.Call(ctx, "purge_file", registry.Values{"id": file.ID, "If-Match": file.ETag})
	return step{Status: "purged", Path: file.Path, ID: file.ID, Kind: file.Kind}, err
}
