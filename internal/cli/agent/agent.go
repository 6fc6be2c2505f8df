package agent

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func NewCommand(a *app.App) *cobra.Command { return app.Group("agent", "Create agents, grant them resources, and audit them") }
