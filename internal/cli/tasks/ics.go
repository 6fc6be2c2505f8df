package tasks

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/icsfile"
)

func newImport(a *app.App) *cobra.Command {
	return icsfile.Importer{Action: "import_tasks", Preview: "preview_task_import", Extensions: []string{".ics", ".json"}}.Bind(a, &cobra.Command{
		Use:   "import FILE...",
		Short: "Add or update Tasks from .ics files or Taskwarrior",
		Long: `Add or update the Tasks of .ics files, of those in a folder, or of what Taskwarrior's
'task export' prints; - reads stdin. Importing twice makes no duplicates.
Each item that is skipped is listed, and the exit code is then 8.`,
		Example: "  calternal task import tasks.json --dry-run",
	})
}

func newExport(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:               "export [FILE]",
		Short:             "Write all Tasks as an .ics file",
		Long:              "Write the Tasks that are not in the Trash as an .ics file, or to stdout. A file that exists is replaced only with --confirm.",
		Example:           "  calternal task export tasks.ics",
		Args:              app.Args("[FILE]"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return icsfile.Export(cmd.Context(), a, "export_tasks", nil, args)
		},
	}
}
