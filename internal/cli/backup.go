package cli

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newBackupCommand(a *app.App) *cobra.Command { return app.Group("backup", "Back up a server, and restore a data folder") }
