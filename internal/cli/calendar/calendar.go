// Package calendar has the named commands for calendars. Each is a short
// composition of actions, and reads dates by the server's clock and the Home's zone.
package calendar

import (
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// Command returns the calendar command.
func Command() app.Command {
	return app.Command{Name: "calendar", Summary: "See your agenda; import, export and share calendars", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	return app.Subcommands(
		slices.Concat([]*cobra.Command{newAgenda(a), newQuickAdd(a), newImport(a), newExport(a)}, feedCommands(a), subscriptionCommands(a))...)
}

func newQuickAdd(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add TEXT",
		Short:   "Add an event from one line of text",
		Example: "  calternal calendar add 'Dentist tomorrow 9am'",
		Args:    app.Args("TEXT"),
	}
	calendar := cmd.Flags().String("calendar", "", "the `CALENDAR` to put it in, by name or ID")
	app.CompleteFlag(cmd, "calendar", completeCalendar())
	zone := cmd.Flags().String("tz", "", "read the text in this `ZONE`, not the Home's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.Session().WillWrite(cmd.Context()); err != nil {
			return err
		}
		parsed, err := invoke.Get[struct {
			Event map[string]json.RawMessage `json:"event"`
		}](cmd.Context(), a.Session(), "parse_composer", registry.Values{"text": args[0], "kind": "event", "tz": *zone})
		if err != nil {
			return err
		}
		values := registry.Values{}
		for name, value := range parsed.Event {
			values[name] = value
		}
		if *calendar != "" {
			values["calendar"] = *calendar
		}
		return a.Show(cmd.Context(), "create_event", values)
	}
	return cmd
}

// completeCalendar completes a calendar's name or ID.
func completeCalendar() cobra.CompletionFunc {
	return complete.List("list_calendars", nil, "name", "id")
}
