package files

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// NewPut returns the put command.
func NewPut(a *app.App) *cobra.Command { return app.Group("put", "Upload a file or folder; resumes") }
