package task

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const largestPage = 1000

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
	cmd.Flags().Func("limit", "list at most `N` Tasks", func(text string) (err error) {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return failure.New(failure.Usage, "give a whole number, 1 or more")
		}
		return nil
	})
	return cmd
}

// listing is the result of task list.
type listing struct {
	// Items are as the server wrote them.
	Items []json.RawMessage `json:"items"`
	// Truncated says that --limit left some out.
	Truncated bool `json:"truncated"`
}

func list(ctx context.Context, a *app.App, filter registry.Values, limit int) (err error) {
	// One Task past the limit tells whether there are more.
	if filter["limit"] = largestPage; limit > 0 && limit < largestPage {
		filter["limit"] = limit + 1
	}
	l := listing{Items: []json.RawMessage{}}
	for item, err := range invoke.Items[json.RawMessage](ctx, a.Session(), "list_tasks", filter) {
		if err != nil {
			return err
		}
		if l.Truncated = limit > 0 && len(l.Items) == limit; l.Truncated {
			break
		}
		l.Items = append(l.Items, item)
	}
	if p := a.Printer(); p.Machine() || !output.IsTerminal(a.Stdout) {
		err = p.Value(l, []string{"id", "state", "due", "priority", "title", "tags"})
	} else {
		err = printTable(p, l.Items)
	}
	if err == nil && l.Truncated && (!a.JSON || a.JQ != "") {
		a.Printer().Notice("there are more results: raise --limit, or leave it out")
	}
	return err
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
