// Package tasks has the commands that add, list and finish Tasks.
//
// Dates are read by the server, in the Home's zone, and shown in that zone. A
// name that could mean several Tasks changes none of them.
package tasks

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Command returns the task command.
func Command() app.Command {
	return app.Command{Name: "task", Summary: "Add, list and finish Tasks", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	return app.Subcommands(newAdd(a), newList(a), newDone(a), newReopen(a), newImport(a), newExport(a))
}

// task is what these commands read of a Task.
type task struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	State     string   `json:"state"`
	Due       string   `json:"due"`
	TZ        string   `json:"tz"`
	Overdue   bool     `json:"overdue"`
	Priority  int      `json:"priority"`
	Tags      []string `json:"tags"`
	Reminders []string `json:"reminders"`
	TrashedAt string   `json:"trashed_at"`
}

func priorities() []string { return []string{"none", "low", "medium", "high"} }

// priority is empty for none.
func (t task) priority() string {
	if names := priorities(); t.Priority > 0 && t.Priority < len(names) {
		return names[t.Priority]
	}
	return ""
}

// due spells out the weekday, and keeps a time on the clock that the server gave it.
func (t task) due() string {
	if at, err := time.Parse(time.RFC3339, t.Due); err == nil {
		return at.Format("Mon 2006-01-02 15:04")
	}
	if day, err := time.Parse(time.DateOnly, t.Due); err == nil {
		return day.Format("Mon 2006-01-02")
	}
	return t.Due
}

// describe says all that was understood of a Task, on one line.
func (t task) describe() string {
	parts := []string{strconv.Quote(t.Title)}
	if t.Due != "" {
		parts = append(parts, "due "+t.due()+" ("+t.TZ+")")
	}
	if name := t.priority(); name != "" {
		parts = append(parts, name+" priority")
	}
	if len(t.Tags) > 0 {
		parts = append(parts, "#"+strings.Join(t.Tags, " #"))
	}
	if len(t.Reminders) > 0 {
		parts = append(parts, "remind "+strings.Join(t.Reminders, " and "))
	}
	return strings.Join(parts, ", ")
}

// field declares a flag whose text is an action's field. An absent flag leaves the field absent.
func field(cmd *cobra.Command, values registry.Values, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		values[strings.ReplaceAll(name, "-", "_")] = text
		return nil
	})
}

func priorityFlag(cmd *cobra.Command, values registry.Values, usage string) {
	cmd.Flags().Func("priority", usage, func(text string) error {
		for level, name := range priorities() {
			if strings.EqualFold(text, name) || text == strconv.Itoa(level) {
				values["priority"] = level
				return nil
			}
		}
		return failure.New(failure.Usage, "give none, low, medium or high, or 0 to 3")
	})
	app.Choices(cmd, "priority", priorities()...)
}
