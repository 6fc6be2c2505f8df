package task

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/registry"
)

func newList(a *app.App) *cobra.Command {
	var overdue, trash bool
	var limit int
	filter := registry.Values{}
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List open Tasks by due date, then priority",
		Long:  "List open Tasks by due date, then priority. Days begin in the Home's zone, and --due-to is exclusive.",
		Example: `  calternal task list --due-to tomorrow
  calternal task list --tag home --priority high
  calternal task list --state done --jq '.items[].title'`,
		Args:              app.Args(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if overdue {
				filter["overdue"] = true
			}
			if trash {
				filter["trashed"] = true
			}
			return list(cmd.Context(), a, filter, limit)
		},
	}
	field(cmd, filter, "state", "list Tasks in this `STATE`: open (the default), done or all")
	cmd.Flags().BoolVar(&overdue, "overdue", false, "only Tasks that are past their time or the end of their date")
	field(cmd, filter, "due-from", "only Tasks due at or after `DATE`")
	field(cmd, filter, "due-to", "only Tasks due before `DATE`")
	priorityFlag(cmd, filter, "only this `PRIORITY`: none, low, medium or high")
	field(cmd, filter, "tag", "only Tasks with `TAG`, or one below it")
	cmd.Flags().BoolVar(&trash, "trash", false, "list the Tasks in the Trash instead")
	field(cmd, filter, "tz", "begin days in `ZONE` instead of the Home's")
	cmd.Flags().Func("limit", "list at most `N` Tasks", app.Counting(&limit))
	return cmd
}

func list(ctx context.Context, a *app.App, filter registry.Values, limit int) error {
	l := app.Listing{Limit: limit}
	if err := l.Add(ctx, a.Session(), "list_tasks", filter); err != nil {
		return err
	}
	return l.Print(a, []string{"id", "state", "due", "priority", "title", "tags"}, printTable)
}

// printTable words the Tasks for people.
func printTable(p *output.Printer, items []json.RawMessage) error {
	type line struct {
		ID       string   `json:"id"`
		State    string   `json:"state"`
		Due      string   `json:"due"`
		Priority string   `json:"priority"`
		Title    string   `json:"title"`
		Tags     []string `json:"tags"`
	}
	lines := make([]line, len(items))
	for i, item := range items {
		t, err := decode(item)
		if err != nil {
			return err
		}
		if t.Overdue {
			t.State = "overdue"
		}
		lines[i] = line{t.ID, t.State, t.due(), t.priority(), t.Title, t.Tags}
	}
	return p.Value(lines, []string{"id", "state", "due", "priority", "title", "tags"})
}
