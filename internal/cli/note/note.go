package note

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func NewCommand(a *app.App) *cobra.Command { return app.Group("note", "Write, read and edit Notes") }
