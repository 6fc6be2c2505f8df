package calendar

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newImport(a *app.App) *cobra.Command { return app.Group("import", "") }
