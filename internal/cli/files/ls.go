package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewLs returns the ls command.
func NewLs(a *app.App) *cobra.Command { return app.Group("ls", "List files and folders") }
