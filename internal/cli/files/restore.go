package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewRestore returns the restore command.
func NewRestore(a *app.App) *cobra.Command {
	return app.Group("restore", "Take out of the Trash, or bring back a revision")
}
