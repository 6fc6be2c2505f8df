package cli

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newSearchCommand(a *app.App) *cobra.Command {
	return app.Group("search", "Search Notes, Tasks, events and file names")
}
