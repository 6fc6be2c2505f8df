package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewGet returns the get command.
func NewGet(a *app.App) *cobra.Command {
	return app.Group("get", "Download a file, folder or ZIP; resumes")
}
