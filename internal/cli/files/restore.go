package files

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// Restore returns the restore command.
func Restore() app.Command {
	return app.Command{Name: "restore", Summary: "Take out of the Trash, or bring back a revision", Build: newRestore}
}

func newRestore(a *app.App) *cobra.Command {
	var to string
	var revision int
	cmd := &cobra.Command{
		Use: "restore PATH|ID...",
		Long: `Take files and folders out of the Trash. A path names the item that was last removed from there; 'calternal ls --trash' shows the IDs of all. A path that has been taken since is a conflict.

With --revision, give a file the content that it once had, as a new revision. 'calternal ls --revisions PATH' lists them.`,
		Example: `  calternal restore Drafts
  calternal restore Plan.md --to 'Old plan.md'
  calternal restore Plan.md --revision 3`,
		Args:              app.AtLeast("PATH"),
		ValidArgsFunction: complete.Each(complete.IfFlag("revision", complete.Paths, complete.Trash)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, elsewhere := cmd.Context(), cmd.Flags().Changed("to")
			if revision > 0 {
				if elsewhere || len(args) > 1 {
					return failure.New(failure.Usage, "--revision changes one file, where it is").WithHint("name one file, and leave out --to")
				}
				return arrange(a, args, func(h arranger, name string) (step, error) { return h.revert(ctx, name, revision) })
			}
			var destination transfer.Remote
			if elsewhere {
				if destination, err = destinationOf(to, len(args)); err != nil {
					return err
				}
			}
			return arrange(a, args, func(h arranger, name string) (step, error) { return h.restore(ctx, name, destination) })
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "restore to this `PATH`, or with a trailing / into this folder")
	app.CompleteFlag(cmd, "to", complete.Folders)
	cmd.Flags().Func("revision", "bring back the content of revision `N`", app.Counting(&revision))
	return cmd
}

// trashable is an item that may be in the Trash.
type trashable struct {
	transfer.File
	TrashedAt time.Time `json:"trashed_at"`
}

// byID is for an argument that matched no path. Unless it is an ID, the failure
// is missing.
func (h arranger) byID(ctx context.Context, name string, missing error) (trashable, error) {
	if strings.Contains(name, "/") {
		return trashable{}, missing
	}
	item, err := invoke.Get[trashable](ctx, h.Session, "get_file", registry.Values{"id": name})
	if failure.Is(err, failure.NotFound) {
		err = missing
	}
	return item, err
}

// find returns the item that is at a path, or else has that ID.
func (h arranger) find(ctx context.Context, name string) (transfer.File, error) {
	file, err := h.stat(ctx, name)
	if !failure.Is(err, failure.NotFound) {
		return file, err
	}
	item, err := h.byID(ctx, name, err)
	return item.File, err
}

// inTrash returns the trashed items that a path or ID names, the last to go
// there first. There is at least one.
func (h arranger) inTrash(ctx context.Context, name string) (found []trashable, err error) {
	for item, err := range invoke.Items[trashable](ctx, h.Session, "list_trash", registry.Values{"path": name}) {
		if err != nil {
			return nil, err
		}
		found = append(found, item)
	}
	if len(found) > 0 {
		slices.SortFunc(found, func(a, b trashable) int { return b.TrashedAt.Compare(a.TrashedAt) })
		return found, nil
	}
	missing := failure.New(failure.NotFound, "%q is not in the Trash", name).WithHint("'calternal ls --trash' shows what is")
	item, err := h.byID(ctx, name, missing)
	if err == nil && item.TrashedAt.IsZero() {
		err = missing
	}
	return []trashable{item}, err
}

// restore takes the zero destination for the item's old path.
func (h arranger) restore(ctx context.Context, name string, destination transfer.Remote) (step, error) {
	found, err := h.inTrash(ctx, name)
	if err != nil {
		return step{}, err
	}
	file, to := found[0].File, found[0].Path
	if destination != (transfer.Remote{}) {
		to = destination.For(path.Base(file.Path))
	}
	done, err := h.change(ctx, "restored", "restore_file", file, to, registry.Values{"to": to})
	if failure.Is(err, failure.Conflict) {
		err = failure.From(err).WithHint("restore it under another name with --to PATH")
	}
	return done, err
}

func (h arranger) revert(ctx context.Context, name string, revision int) (step, error) {
	file, err := h.find(ctx, name)
	if err == nil && h.DryRun() {
		err = h.requireRevision(ctx, file, revision)
	}
	if err != nil {
		return step{}, err
	}
	return h.change(ctx, "restored", "restore_file_revision", file, "", registry.Values{"revision": revision})
}

func (h arranger) requireRevision(ctx context.Context, file transfer.File, number int) error {
	type numbered struct {
		Revision int `json:"revision"`
	}
	for kept, err := range invoke.Items[numbered](ctx, h.Session, "list_file_revisions", registry.Values{"id": file.ID}) {
		if err != nil || kept.Revision == number {
			return err
		}
	}
	return failure.New(failure.NotFound, "%q has no revision %d", file.Path, number)
}
