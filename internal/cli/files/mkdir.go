package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewMkdir returns the mkdir command.
func NewMkdir(a *app.App) *cobra.Command { return app.Group("mkdir", "Create a folder") }
