package cli

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newRegistryCommand(a *app.App) *cobra.Command { return app.Group("registry", "Make a registry from any OpenAPI document") }
