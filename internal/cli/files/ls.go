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

// listing is the state of ls.
type listing struct {
	app.Listing
	session                     *invoke.Session
	recursive, trash, revisions bool
}

// Ls returns the ls command.
func Ls() app.Command {
	return app.Command{Name: "ls", Summary: "List files and folders", Build: newLs}
}

func newLs(a *app.App) *cobra.Command {
	l := &listing{}
	cmd := &cobra.Command{
		Use:  "ls [-r] [PATH]",
		Long: "List what a folder holds, in the order of the paths, or describe one file. With no PATH, list the top of your Home.",
		Example: `  calternal ls -r Projects --jq '.items[].path'
  calternal ls --trash
  calternal ls --revisions Plan.md`,
		Args:              app.Args("[PATH]"),
		ValidArgsFunction: complete.First(complete.IfFlag("trash", complete.Trash, complete.Paths)),
		PreRunE:           a.ColumnsOf([]string{"list_files", "list_trash", "list_file_revisions"}),
		RunE: func(cmd *cobra.Command, args []string) error {
			remote, err := transfer.ParseRemote(append(args, "/")[0])
			if err != nil {
				return err
			}
			return l.run(cmd.Context(), a, remote.Path)
		},
	}
	cmd.Flags().BoolVarP(&l.recursive, "recursive", "r", false, "also list what folders hold, at any depth")
	cmd.Flags().Func("limit", "list at most `N` items", app.PositiveInt(&l.Limit))
	cmd.Flags().BoolVar(&l.trash, "trash", false, "list what went to the Trash from PATH or below it")
	cmd.Flags().BoolVar(&l.revisions, "revisions", false, "list a file's revisions, newest first")
	return cmd
}

func (l *listing) run(ctx context.Context, a *app.App, path string) error {
	l.session = a.Session()
	add, columns := l.addLive, []string{"kind", "size", "modified_at", "path"}
	switch {
	case l.revisions && (l.trash || l.recursive || path == ""):
		return failure.New(failure.Usage, "--revisions lists the history of one file").WithHint("give its path or ID, without -r or --trash")
	case l.revisions:
		add, columns = l.addRevisions, []string{"revision", "size", "saved_at", "path"}
	case l.trash:
		add, columns = l.addTrash, []string{"id", "kind", "size", "trashed_at", "path"}
	}
	return l.Print(a, columns, func() error { return add(ctx, path) })
}

func (l *listing) addLive(ctx context.Context, path string) error {
	err := l.Add(ctx, l.session, "list_files", registry.Values{"folder": path, "recursive": l.recursive})
	// A folder that goes away between two pages is not a file.
	if !failure.Is(err, failure.NotFound) || path == "" || len(l.Items) > 0 {
		return err
	}
	file, err := l.session.Call(ctx, "stat_file", registry.Values{"path": path})
	l.Items = append(l.Items, file.JSON)
	return err
}

func (l *listing) addTrash(ctx context.Context, path string) error {
	if path != "" {
		if err := l.Add(ctx, l.session, "list_trash", registry.Values{"path": path}); err != nil {
			return err
		}
	}
	return l.Add(ctx, l.session, "list_trash", registry.Values{"folder": path, "recursive": l.recursive})
}

func (l *listing) addRevisions(ctx context.Context, name string) error {
	file, err := treeEditor{l.session}.find(ctx, name)
	if err != nil {
		return err
	}
	return l.Add(ctx, l.session, "list_file_revisions", registry.Values{"id": file.ID})
}
