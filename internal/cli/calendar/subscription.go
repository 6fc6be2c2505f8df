package calendar

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func subscriptionCommands(a *app.App) []*cobra.Command { return nil }
