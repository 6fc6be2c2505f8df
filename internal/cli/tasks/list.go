package tasks

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/registry"
)

func newList(a *app.App) *cobra.Command {
	var overdue, trash bool
	columns := []string{"id", "state", "due", "priority", "title", "tags"}
	listing := app.Listing{Table: app.TableOf(rowOf, append(columns, "repeat")...)}
	filter := registry.Values{}
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List open Tasks by due date, then priority",
		Long:  "List open Tasks by due date, then priority. Days begin in the Home's zone, and --due-to is exclusive.",
		Example: `  calternal task list --due-to tomorrow
  calternal task list --tag home --priority high
  calternal task list --state done --jq '.items[].title'`,
		Args: app.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if overdue {
				filter["overdue"] = true
			}
			if trash {
				filter["trashed"] = true
			}
			return listing.Show(cmd.Context(), a, "list_tasks", filter, columns...)
		},
	}
	app.FieldFlag(cmd, filter, "state", "list Tasks in this `STATE`: open (the default), done or all")
	cmd.Flags().BoolVar(&overdue, "overdue", false, "only Tasks that are past their time or the end of their date")
	app.FieldFlag(cmd, filter, "due-from", "only Tasks due at or after `DATE`")
	app.FieldFlag(cmd, filter, "due-to", "only Tasks due before `DATE`")
	priorityFlag(cmd, filter, "only this `PRIORITY`: none, low, medium or high")
	app.FieldFlag(cmd, filter, "tag", "only Tasks with `TAG`, or one below it")
	app.CompleteFlag(cmd, "tag", complete.List("list_tags", nil, "tag"))
	cmd.Flags().BoolVar(&trash, "trash", false, "list the Tasks in the Trash instead")
	app.FieldFlag(cmd, filter, "tz", "begin days in `ZONE` instead of the Home's")
	cmd.Flags().Func("limit", "list at most `N` Tasks", app.PositiveInt(&listing.Limit))
	return cmd
}

// row is a Task as people read it.
type row struct {
	ID       string   `json:"id"`
	State    string   `json:"state"`
	Due      string   `json:"due"`
	Priority string   `json:"priority"`
	Title    string   `json:"title"`
	Tags     []string `json:"tags"`
	Repeat   string   `json:"repeat"`
}

func rowOf(t task) row {
	if t.Overdue {
		t.State = "overdue"
	}
	return row{t.ID, t.State, dates.Readable(t.Due), t.priority(), t.Title, t.Tags, t.Repeat}
}
