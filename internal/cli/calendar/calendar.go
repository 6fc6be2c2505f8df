// Package calendar has the named commands for calendars. Each is a short
// composition of actions, and reads dates by the server's clock and the Home's zone.
package calendar

import (
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// NewCommand returns the calendar command.
func NewCommand(a *app.App) *cobra.Command {
	return app.Group("calendar", "See your agenda; import, export and share calendars",
		slices.Concat([]*cobra.Command{newAgenda(a), newQuickAdd(a), newImport(a), newExport(a)}, feedCommands(a), subscriptionCommands(a))...)
}

func newQuickAdd(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "add TEXT",
		Short:             "Add an event from one line of text",
		Example:           "  calternal calendar add 'Dentist tomorrow 9am'",
		Args:              app.Args("TEXT"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	calendar := cmd.Flags().String("calendar", "", "the `CALENDAR` to put it in, by name or ID")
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
