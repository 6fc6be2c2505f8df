package calendar

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func NewCommand(a *app.App) *cobra.Command {
	return app.Group("calendar", "See your agenda; import, export and share calendars", slices.Concat([]*cobra.Command{newImport(a), newExport(a)}, feedCommands(a), subscriptionCommands(a))...)
}
