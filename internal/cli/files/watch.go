package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewWatch returns the watch command.
func NewWatch(a *app.App) *cobra.Command { return app.Group("watch", "Follow changes as they happen") }
