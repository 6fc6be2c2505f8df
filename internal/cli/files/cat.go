package files

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/transfer"
)

// Cat returns the cat command.
func Cat() app.Command {
	return app.Command{Name: "cat", Summary: "Print files", Build: newCat}
}

func newCat(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "cat REMOTE...",
		Long: `Write files to stdout, byte for byte, one after another.

It goes on after a cut connection. A file is verified once it has been written,
so check the exit code before you trust the output.`,
		Example: `  calternal cat Projects/Plan.md
  calternal cat Backups/site.tar | tar -x`,
		Args:              app.AtLeast("REMOTE"),
		ValidArgsFunction: complete.Each(complete.Paths),
		RunE:              func(cmd *cobra.Command, args []string) error { return cat(cmd.Context(), a, args) },
	}
}

func cat(ctx context.Context, a *app.App, args []string) (err error) {
	remotes := make([]transfer.Remote, len(args))
	for i, arg := range args {
		if remotes[i], err = transfer.ParseRemote(arg); err != nil {
			return err
		}
	}
	return runPiped(a, func(c *transfer.Client) error { return c.Cat(ctx, a.Stdout, remotes...) })
}

// runPiped runs a download to stdout, where a dry run shows its plan instead.
func runPiped(a *app.App, work func(*transfer.Client) error) error {
	if a.JQ != "" && !a.DryRun {
		return failure.New(failure.Usage, "--jq filters a result, but stdout holds the file itself").WithHint("pipe it into jq instead")
	}
	return runTransfer(a, !a.DryRun, work)
}
