package notes

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/registry"
)

// maxOnServer is the largest Note that append_note is asked to edit: the server's
// limit, less the most that one action's text can add.
const maxOnServer = 15 << 20

func newAppend(a *app.App) *cobra.Command {
	var heading string
	cmd := &cobra.Command{
		Use:   "append NOTE TEXT",
		Short: "Add text to a Note",
		Long:  "Add lines at the end of a Note, or at the end of one section. Nothing else in the file changes.",
		Example: `  calternal note append Plan 'Ask about the gate'
  calternal note append Shed --heading Buy -- '- nails'
  date | calternal note append Log -`,
		Annotations:       map[string]string{app.HelpArguments: noteHelp + "\nTEXT\tMarkdown, or - for stdin; text that starts with - goes after --"},
		Args:              app.Args("NOTE", "TEXT"),
		ValidArgsFunction: completeNote(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if heading == "" && cmd.Flags().Changed("heading") {
				return failure.New(failure.Usage, "--heading is empty").WithHint("leave it out to add at the end of the Note")
			}
			text := []byte(args[1])
			if args[1] == "-" {
				if text, err = a.ReadText(cmd.Context(), "-", maxText); err != nil {
					return err
				}
			}
			if len(text) == 0 {
				return failure.New(failure.InvalidInput, "there is no text to append")
			}
			finish := keepPiped(a, args[1], text)
			n, err := find(cmd.Context(), a, args[0])
			if err != nil {
				return finish(err)
			}
			return appendChange(cmd.Context(), a, n, string(text), heading).run(cmd.Context(), a, finish)
		},
	}
	cmd.Flags().StringVar(&heading, "heading", "", "add to the section under `HEADING`: 'Buy', '## Buy' or 'Shed > Buy'")
	return cmd
}

func appendChange(ctx context.Context, a *app.App, n note, text, heading string) change {
	c := change{status: "edited", note: n, values: registry.Values{"id": n.ID, "If-Match": n.ETag, "text": text}}
	if heading != "" {
		c.values["heading"] = heading
	}
	if n.Size <= maxOnServer {
		c.action = "append_note"
	}
	c.file = func() ([]byte, error) {
		file, err := read(ctx, a, n)
		if err != nil {
			return nil, err
		}
		if file, err = markdown.Parse(file).Append(text, heading); err == nil {
			return file, nil
		}
		refused := failure.New(failure.InvalidInput, "%w", err)
		if missed, ok := errors.AsType[*markdown.HeadingError](err); ok && len(missed.Candidates) > 0 {
			refused = refused.WithHint("choose one of: %s", strings.Join(missed.Candidates, ", "))
		}
		return nil, refused
	}
	return c
}
