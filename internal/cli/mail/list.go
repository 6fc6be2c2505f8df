package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/registry"
)

func newList(a *app.App) *cobra.Command {
	var listing app.Listing
	var unseen, flagged bool
	action, filter := "list_mail_messages", registry.Values{}
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List or search a mailbox, newest first",
		Example:           "  calternal mail list --limit 20\n  calternal mail list --mailbox Archive --search invoice --since 2026-01-01",
		Args:              app.Args(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter["unseen"], filter["flagged"] = unseen, flagged
			return list(cmd.Context(), a, action, filter, listing)
		},
	}
	for _, f := range []struct {
		flag, field, help string
		searches          bool
	}{
		{"account", "account", "read the account `NAME`, if you have several", false},
		{"mailbox", "mailbox", "read the mailbox `NAME` instead of INBOX", false},
		{"since", "since", "only mail received at or after `DATE`", false},
		{"before", "before", "only mail received before `DATE`", false},
		{"search", "query", "only mail with all of these `WORDS`", true},
		{"from", "from", "only mail with `TEXT` in its sender", true},
		{"to", "to", "only mail with `TEXT` in its To header", true},
		{"subject", "subject", "only mail with `TEXT` in its subject", true},
	} {
		cmd.Flags().Func(f.flag, f.help, func(value string) error {
			if filter[f.field] = value; f.searches {
				action = "search_mail_messages"
			}
			return nil
		})
	}
	cmd.Flags().BoolVar(&unseen, "unseen", false, "only mail that has not been seen")
	cmd.Flags().BoolVar(&flagged, "flagged", false, "only flagged mail")
	cmd.Flags().Func("limit", "list at most `N` messages", app.Counting(&listing.Limit))
	return cmd
}

func list(ctx context.Context, a *app.App, action string, filter registry.Values, l app.Listing) error {
	if err := l.Add(ctx, a.Session(), action, filter); err != nil {
		return err
	}
	return l.Print(a, []string{"id", "received_at", "seen", "from.0.address", "subject"}, printTable)
}

// printTable words the messages for people.
func printTable(p *output.Printer, items []json.RawMessage) error {
	type line struct {
		ID       string `json:"id"`
		Received string `json:"received"`
		State    string `json:"state"`
		From     string `json:"from"`
		Subject  string `json:"subject"`
	}
	lines := make([]line, len(items))
	for i, item := range items {
		var m message
		if err := json.Unmarshal(item, &m); err != nil {
			return fmt.Errorf("cannot read the server's list of messages: %w", err)
		}
		lines[i] = line{ID: m.ID, Received: m.ReceivedAt.Local().Format("2006-01-02 15:04"), Subject: m.Subject}
		if !m.Seen {
			lines[i].State = "new"
		}
		if m.Flagged {
			lines[i].State += "*"
		}
		if len(m.From) > 0 {
			lines[i].From = cmp.Or(m.From[0].Name, m.From[0].Address)
		}
	}
	return p.Value(lines, []string{"id", "received", "state", "from", "subject"})
}
