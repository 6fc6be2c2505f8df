package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewRm returns the rm command.
func NewRm(a *app.App) *cobra.Command { return app.Group("rm", "Move to the Trash") }
