package cli

import (
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

func newDoctorCommand(a *app.App) *cobra.Command { return app.Group("doctor", "Check the set-up, and say how to mend it") }
