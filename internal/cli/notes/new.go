package notes

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

func newNew(a *app.App) *cobra.Command {
	var body, folder string
	cmd := &cobra.Command{
		Use:   "new TITLE [FILE]",
		Short: "Create a Note",
		Long: `Create a Note from --body, from FILE, or from stdin when FILE is -. With none of them, your editor opens.

The text may start with frontmatter. A title that is taken in the folder is a conflict.`,
		Example: `  calternal note new Plan --folder Projects
  calternal note new Shopping --body 'Nails #shed'
  git log --oneline | calternal note new Changes -`,
		Args:              app.Args("TITLE", "[FILE]"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, hasBody := cmd.Context(), cmd.Flags().Changed("body")
			n, err := plannedNote(args[0], folder)
			switch {
			case err != nil:
				return err
			case len(args) == 1 && !hasBody:
				return compose(ctx, a, n)
			case len(args) == 1:
				return createChange(n, []byte(body)).run(ctx, a, keepPiped(a, "", nil))
			case hasBody:
				return failure.New(failure.Usage, "both --body and %q give the text", args[1]).WithHint("leave out one of them; quote a title that holds spaces")
			}
			text, err := a.ReadText(ctx, args[1], maxText)
			if err != nil {
				return err
			}
			return createChange(n, text).run(ctx, a, keepPiped(a, args[1], text))
		},
	}
	cmd.Flags().StringVar(&body, "body", "", "the Note's `TEXT`")
	cmd.Flags().StringVar(&folder, "folder", "", "the `FOLDER` to put it in, created if missing")
	app.CompleteFlag(cmd, "folder", complete.Folders)
	return cmd
}

// plannedNote returns the title and path of a Note that does not exist yet.
func plannedNote(title, folder string) (note, error) {
	name, err := markdown.FileName(title)
	if err != nil {
		return note{}, failure.New(failure.InvalidInput, "%w", err)
	}
	return note{Title: title, Path: transfer.Join("", strings.TrimPrefix(strings.TrimSuffix(folder, "/")+"/"+name, "/"))}, nil
}

func createChange(n note, text []byte) change {
	n.Size = int64(len(text))
	c := change{status: "created", note: n, file: fixedContent(text)}
	if len(text) > registry.MaxInput {
		return c
	}
	// The action takes only a body, so a file that is more than that is uploaded.
	if body := markdown.Parse(text).Body(); body == string(text) {
		c.action, c.values = "create_note", registry.Values{"title": n.Title, "body": body}
		// The top folder is named explicitly. Otherwise a small Note would go to the
		// default notebook, and an uploaded one would not.
		c.values["folder"] = "/"
		if slash := strings.LastIndexByte(n.Path, '/'); slash >= 0 {
			c.values["folder"] = n.Path[:slash]
		}
	}
	return c
}

// compose creates a Note in the editor. It first checks that the Note can be
// created, so that the user does not write in vain.
func compose(ctx context.Context, a *app.App, n note) error {
	if a.DryRun {
		return report(a, "created", n)
	}
	program, err := chooseEditor(a)
	if err != nil {
		return err
	}
	if err := a.Session().WillWrite(ctx); err != nil {
		return err
	}
	if _, err := a.Session().Call(ctx, "stat_file", registry.Values{"path": n.Path}); err == nil {
		return failure.New(failure.Conflict, "%q already exists", n.Path).WithHint("choose another title, or open it with 'calternal note edit'")
	} else if !failure.Is(err, failure.NotFound) {
		return err
	}
	text, d, err := program.revise(a, nil)
	if err != nil {
		return err
	}
	if d == "" {
		return failure.New(failure.InvalidInput, "nothing was written, so no Note was created").WithHint("for an empty Note, give --body ''")
	}
	return createChange(n, text).run(ctx, a, d.finish)
}
