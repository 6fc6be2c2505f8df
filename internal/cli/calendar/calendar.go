// Package calendar has the named commands for calendars. Each is a short
// composition of actions, and reads dates by the server's clock and the Home's zone.
package calendar

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
)

// Command returns the calendar command.
func Command() app.Command {
	return app.Command{Name: "calendar", Summary: "See your agenda and change events; import, export and share calendars", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	return app.Subcommands(
		slices.Concat([]*cobra.Command{newAgenda(a), newAdd(a), newShow(a), newEdit(a), newCancel(a), newRestore(a), newImport(a), newExport(a)}, feedCommands(a), subscriptionCommands(a))...)
}

// completeCalendar completes a calendar's name or ID.
func completeCalendar() cobra.CompletionFunc {
	return complete.List("list_calendars", nil, "name", "id")
}
