package outbox

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
)

// Command returns the outbox command.
func Command() app.Command {
	return app.Command{Name: "outbox", Summary: "Queue a bot's changes, and send them safely", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	add := app.Group("add", "Store a change, to be sent by 'outbox flush'",
		newAdd(a, "create", "PATH", "Queue a new document", "/Inbox/Standup.md standup.md --key standup-0412"),
		newAdd(a, "update", "ID", "Queue new text for a document", "ID plan.md --expected-version VERSION"),
		newAdd(a, "delete", "ID", "Queue the deletion of a document", "ID --expected-version VERSION"))
	group := app.Subcommands(
		add, newFlush(a), newList(a), newShow(a), newDrop(a))
	group.Long = `Keep an automation token's document changes on disk until a person has approved them and the server has committed them. Crashes and lost replies neither lose a change nor make it twice.

Each server has its own outbox in the state folder. It holds no token.`
	group.Example = `calternal outbox add create /Inbox/Standup.md standup.md
calternal outbox flush`
	return group
}

// withOutbox runs a command on the target's outbox.
func withOutbox(a *app.App, run func(ctx context.Context, box *Box, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		target, err := a.Target.Target()
		if err != nil {
			return err
		}
		if target.URL == nil {
			return failure.New(failure.Usage, "a data folder has no outbox").WithHint("choose a server, with an automation token for it")
		}
		dir, err := config.StateDir(a.Getenv)
		if err != nil {
			return err
		}
		return run(cmd.Context(), Open(dir, target.Server, target.Name), args)
	}
}

func printEntry(a *app.App, e Entry, status string) error {
	if e.Content = nil; a.Printer().Machine() {
		return a.Printer().Value(e, nil)
	}
	return app.WriteText(a.Stdout, entryLine(e, status))
}

func entryLine(e Entry, status string) string {
	line := fmt.Sprintf("%s %s: %s %s", status, e.Key, e.Operation, cmp.Or(gjson.GetBytes(e.Result, "path").Str, e.Document()))
	if e.Error != nil {
		line += ": " + e.Error.Message
	}
	return output.EscapeNewlines(line) + "\n"
}

func printEntries(a *app.App, entries []Entry) error {
	return a.Printer().Value(map[string][]Entry{"items": entries}, []string{"key", "state", "operation", "path", "documentId", "queuedAt"})
}

func newList(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the changes, oldest first",
		Long: `List the changes as the last flush left them, without asking the server.

A change is queued, awaiting_approval, approved, expired, or unknown when its commit got no answer. It ends as committed, rejected or failed. A committed one stays for 30 days, without its text; the others stay until they are dropped.`,
		Example: "calternal outbox list",
		Args:    app.Args(),
		RunE: withOutbox(a, func(_ context.Context, box *Box, _ []string) error {
			entries, err := box.List()
			if err != nil {
				return err
			}
			return printEntries(a, entries)
		}),
	}
}

func newShow(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "show KEY",
		Short: "Show a change, its last 100 attempts and its outcome",
		Example: `calternal outbox show standup-0412
calternal outbox show standup-0412 --jq .result.documentId`,
		Args: app.Args("KEY"),
		RunE: withOutbox(a, func(_ context.Context, box *Box, args []string) error {
			e, err := box.Get(args[0])
			if err != nil {
				return err
			}
			return a.Printer().Value(e, nil)
		}),
	}
}

func newDrop(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "drop KEY",
		Short: "Forget a change",
		Long: `Forget a change, so that no flush sends it. One that is not committed takes its text with it, and needs --confirm.

The server is not told: an approval stays open until it expires, and a change whose outcome is unknown may have been made.`,
		Example: "calternal outbox drop standup-0412 --confirm",
		Args:    app.Args("KEY"),
		RunE: withOutbox(a, func(ctx context.Context, box *Box, args []string) error {
			if a.DryRun {
				e, err := box.Get(args[0])
				if err != nil {
					return err
				}
				return printEntry(a, e, "would be dropped")
			}
			e, err := box.Drop(ctx, args[0], func(e Entry) error {
				if e.State == Committed {
					return nil
				}
				return a.RequireConfirm(fmt.Sprintf("dropping a change whose state is %s", e.State))
			})
			if err != nil {
				return err
			}
			return printEntry(a, e, "dropped")
		}),
	}
}
