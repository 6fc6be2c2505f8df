package files

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// Share returns the share command.
func Share() app.Command {
	return app.Command{Name: "share", Summary: "Create, list and revoke public links", Build: newShare}
}

func newShare(a *app.App) *cobra.Command {
	var expires string
	cmd := &cobra.Command{
		Use: "share REMOTE",
		Long: `Create a public link to a file or folder, and print its URL, once.

Whoever has the URL can download the file, or the folder as a ZIP, until the
link expires or is revoked. It follows the item through moves and edits.
To share something that is named list or revoke, write /list or /revoke.`,
		Example: `  calternal share Photos/Trip --expires 30d
  calternal share list
  calternal share revoke ID`,
		Args:              app.Args("REMOTE"),
		ValidArgsFunction: complete.First(complete.Paths),
		PreRunE:           a.ColumnsOf([]string{"create_link"}, "url"),
		RunE:              func(cmd *cobra.Command, args []string) error { return share(cmd.Context(), a, args[0], expires) },
	}
	cmd.Flags().StringVar(&expires, "expires", "7d", "end the link after this `TIME`, such as 30m, 12h, 7d or 4w")
	cmd.AddCommand(
		&cobra.Command{
			Use:     "list",
			Short:   "List your links, without their secrets",
			Example: "  calternal share list",
			Args:    app.Args(),
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.Show(cmd.Context(), "list_links", nil) },
		},
		&cobra.Command{
			Use:               "revoke ID",
			Short:             "End a link",
			Example:           "  calternal share revoke ID",
			Args:              app.Args("ID"),
			ValidArgsFunction: complete.First(complete.List("list_links", nil, "id")),
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.Show(cmd.Context(), "revoke_link", registry.Values{"id": args[0]})
			},
		},
	)
	return cmd
}

func share(ctx context.Context, a *app.App, path, expires string) error {
	if _, err := transfer.ParseRemote(path); err != nil {
		return err
	}
	lifetime, err := parseLifetime(expires)
	if err != nil {
		return err
	}
	values := registry.Values{"path": path, "expires_in_seconds": int64(lifetime.Seconds())}
	link, err := a.Publish(ctx, "create_link", values, "link", "calternal share list")
	if err != nil || !link.Exists() {
		return err
	}
	p := a.Printer()
	ends := link.Get("expires_at").Time()
	if ends.Sub(link.Get("created_at").Time()) < lifetime {
		p.Notice("the link ends early, at %s, because your token does", ends.Format(time.RFC3339))
	}
	p.Chatter("copy the link now: it is not shown again. It works until %s, or until 'calternal share revoke %s'",
		ends.Local().Format("2006-01-02 15:04"), link.Get("id").Str)
	return nil
}

// parseLifetime reads a whole number with one unit. time.ParseDuration has no days.
func parseLifetime(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 3650 * 24 * time.Hour
	for suffix, unit := range map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day} {
		digits, found := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseInt(digits, 10, 64); found && err == nil && n > 0 && n <= int64(longest/unit) {
			return time.Duration(n) * unit, nil
		}
	}
	return 0, failure.New(failure.Usage, "--expires %q is not a time from 1s to 3650d", text).
		WithHint("give a whole number and a unit, such as 30m, 12h, 7d or 4w")
}
