package cli

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newMCPCommand(a *app.App) *cobra.Command { return app.Group("mcp", "Offer the actions to an agent, over MCP on stdio") }
