package notes

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
)

func newEdit(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "edit NOTE",
		Short: "Open a Note in your editor",
		Long: `Open a Note's whole file in $VISUAL or $EDITOR, and save it when the editor exits.

If the Note has changed meanwhile, nothing is overwritten. After that or any other failure, the message names the file that holds your draft.`,
		Example:           "  calternal note edit Plan\n  EDITOR='code --wait' calternal note edit Projects/Plan.md",
		Annotations:       map[string]string{app.HelpArguments: noteHelp},
		Args:              app.Args("NOTE"),
		ValidArgsFunction: completeNote(),
		RunE:              func(cmd *cobra.Command, args []string) error { return edit(cmd.Context(), a, args[0]) },
	}
}

func edit(ctx context.Context, a *app.App, name string) error {
	n, err := find(ctx, a, name)
	if err != nil {
		return err
	}
	if a.DryRun {
		return report(a, "edited", n)
	}
	program, err := chooseEditor(a)
	if err != nil {
		return err
	}
	before, err := read(ctx, a, n)
	if err != nil {
		return err
	}
	after, d, err := program.revise(a, before)
	if err != nil {
		return err
	}
	if d == "" {
		return report(a, "unchanged", n)
	}
	return change{status: "edited", note: n, file: fixedContent(after)}.run(ctx, a, func(err error) error {
		if failure.Is(err, failure.Conflict) {
			err = failure.From(err).WithHint("run 'calternal note edit %s' again, and bring your changes over from the draft", n.ID)
		}
		return d.finish(err)
	})
}
