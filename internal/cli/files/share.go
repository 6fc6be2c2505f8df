package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewShare returns the share command.
func NewShare(a *app.App) *cobra.Command {
	return app.Group("share", "Create, list and revoke public links")
}
