package sync

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func NewCommand(a *app.App) *cobra.Command { return app.Group("sync", "Keep a folder in step with your Home") }
