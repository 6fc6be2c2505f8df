package calendar

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/icsfile"
	"github.com/calternal/calternal/internal/registry"
)

func newImport(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add or update the events and Tasks of .ics files",
		Long: `Add or update the events and Tasks of .ics files, or of those in a folder; - reads stdin.
Importing twice makes no duplicates, and an invitation's updates and cancellations apply to it.
Each item that is skipped is listed, and the exit code is then 8.`,
		Example: "  calternal calendar import work.ics --calendar Work --dry-run",
	}
	return icsfile.Importer{Action: "import_calendar", Preview: "preview_calendar_import",
		Extensions: []string{".ics", ".ical", ".icalendar", ".vcs"}, Values: calendarFlag(cmd)}.Bind(a, cmd)
}

func newExport(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "export [FILE]",
		Short:             "Write a calendar as an .ics file",
		Long:              "Write a calendar as an .ics file, or to stdout. A file that exists is replaced only with --confirm.",
		Example:           "  calternal calendar export work.ics --calendar Work",
		Args:              app.Args("[FILE]"),
		ValidArgsFunction: complete.LocalFiles,
	}
	values := calendarFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return icsfile.Export(cmd.Context(), a, "export_calendar", values(), args)
	}
	return cmd
}

// calendarFlag adds --calendar, and returns a function that gives it as an action's input.
func calendarFlag(cmd *cobra.Command) func() registry.Values {
	name := cmd.Flags().String("calendar", "", "the calendar's `NAME` or ID, if not the default one")
	app.CompleteFlag(cmd, "calendar", completeCalendar())
	return func() registry.Values { return registry.Values{"calendar": *name} }
}
