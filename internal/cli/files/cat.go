package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewCat returns the cat command.
func NewCat(a *app.App) *cobra.Command { return app.Group("cat", "Print files") }
