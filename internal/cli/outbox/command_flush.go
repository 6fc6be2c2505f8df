package outbox

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
)

func newFlush(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "flush [KEY...]",
		Short: "Ask for approvals, and commit what is approved",
		Long: `Take each unfinished change, or those named, as far as it can go: ask for approval, again if that expired, and commit it once it is approved. Changes to one document go in order and are never merged.

A lost reply is settled with the same key. A passing failure gets 5 tries, with growing, jittered pauses and any wait of up to 60 s that the server asks for.

Exit 0 means that all were committed, 7 that an outcome is still unknown, and 8 that some await approval or were refused. It is always safe to run again.`,
		Example: `calternal outbox flush
calternal outbox flush standup-0412 --jq '.items[0].state'`,
		RunE: withOutbox(a, func(ctx context.Context, box *Box, keys []string) error {
			if a.DryRun {
				entries, err := box.Pending(keys)
				if err != nil {
					return err
				}
				return printEntries(a, entries)
			}
			entries, err := box.Flush(ctx, NewSender(a.Session()), keys)
			if entries == nil {
				return err
			}
			return cmp.Or(flushOutcome(entries, err), printFlushed(a, entries))
		}),
	}
}

func printFlushed(a *app.App, entries []Entry) error {
	if a.Printer().Machine() || len(entries) == 0 {
		if err := printEntries(a, entries); err != nil {
			// A usage code would promise that nothing was sent.
			return failure.New(failure.Failed, "the result cannot be shown: %w", err).WithHint("'calternal outbox list' has it")
		}
		return nil
	}
	var lines strings.Builder
	for _, e := range entries {
		lines.WriteString(entryLine(e, string(e.State)))
	}
	return app.WriteText(a.Stdout, lines.String())
}

// flushOutcome is nil only when every entry is committed.
func flushOutcome(entries []Entry, stopped error) error {
	committed, hint := 0, ""
	for _, e := range entries {
		switch {
		case e.State == Unknown:
			if hint = "run 'calternal outbox flush' again"; e.Error != nil {
				hint = cmp.Or(e.Error.Hint, hint)
			}
			if stopped != nil {
				return failure.New(failure.OutcomeUnknown, "%q may have been committed: %v", e.Key, stopped).WithHint("%s", hint)
			}
			return failure.New(failure.OutcomeUnknown, "%q may have been committed", e.Key).WithHint("%s", hint)
		case e.State == Committed:
			committed++
		case e.State == AwaitingApproval:
			hint = cmp.Or(hint, "a person decides with 'calternal approvals show "+e.PreviewID+"'; then flush again")
		case e.Error != nil:
			hint = cmp.Or(hint, e.Error.Hint)
		}
	}
	switch {
	// The code for an unavailable server promises that nothing was changed.
	case stopped != nil && (committed == 0 || !failure.Is(stopped, failure.Unavailable)):
		return stopped
	case committed == len(entries):
		return nil
	}
	return failure.New(failure.Partial, "not committed: %d of %d", len(entries)-committed, len(entries)).
		WithHint("%s", cmp.Or(hint, "'calternal outbox list' shows where each change stands"))
}
