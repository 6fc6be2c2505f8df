package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewMv returns the mv command.
func NewMv(a *app.App) *cobra.Command { return app.Group("mv", "Move or rename") }
