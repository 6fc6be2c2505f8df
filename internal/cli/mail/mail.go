package mail

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func NewCommand(a *app.App) *cobra.Command { return app.Group("mail", "Read mail, and save attachments") }
