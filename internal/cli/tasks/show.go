package tasks

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/registry"
)

// details is a whole Task as people read it.
type details struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	State     string `json:"state"`
	Due       string `json:"due,omitempty"`
	Repeat    string `json:"repeat,omitempty"`
	Priority  string `json:"priority,omitempty"`
	Tags      string `json:"tags,omitempty"`
	Reminders string `json:"reminders,omitempty"`
	Notes     string `json:"notes,omitempty"`
}

func newShow(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:               "show TASK",
		Short:             "Show all about a Task",
		Long:              "Show all about a Task. " + nameHelp,
		Example:           "  calternal task show rent\n  calternal task show t7c2 --jq .rrule",
		Args:              app.Args("TASK"),
		ValidArgsFunction: complete.First(completeTask(nil)),
		RunE: func(cmd *cobra.Command, args []string) error {
			query := registry.Values{"name": args[0]}
			if a.Printer().Machine() {
				return a.Show(cmd.Context(), "find_task", query)
			}
			t, err := find(cmd.Context(), a.Session(), query)
			if err != nil {
				return err
			}
			return a.Printer().Value(details{
				t.ID, t.Title, t.state(), t.dueInZone(), t.Repeat, t.priority(), strings.Join(t.Tags, ", "), t.reminders(), t.Notes,
			}, nil)
		},
	}
}
