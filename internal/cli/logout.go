package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/config"
)

func newLogoutCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "logout [SERVER]",
		Short: "Delete a server's stored token from this machine",
		Long: `Delete a server's stored token from this machine.

The profile keeps its connection settings. The server is not contacted, so any
other copy of the token works until "calternal token revoke" ends it.`,
		Example:           "  calternal logout\n  calternal logout --profile work",
		Args:              app.Args("[SERVER]"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return logout(cmd.Context(), a, args) },
	}
}

type logoutReport struct {
	Server  string `json:"server"`
	Profile string `json:"profile,omitempty"`
	// TokenRemoved is false when none was stored.
	TokenRemoved bool `json:"token_removed"`
	DryRun       bool `json:"dry_run,omitempty"`
}

func logout(ctx context.Context, a *app.App, args []string) error {
	home, err := aimAtServer(a, args, false)
	if err != nil {
		return err
	}
	stored := !home.Token.IsZero()
	if stored && !a.DryRun {
		err := a.Target.Store().Forget(ctx, &home.Profile, []config.Ref{home.Token}, func(all *config.Config) {
			if profile := all.Find(home.Name); profile != nil && profile.Token == home.Token {
				profile.Token = config.Ref{}
			}
		})
		if err != nil {
			return err
		}
	}
	if bound, _ := a.Target.EnvironmentToken(home); bound {
		a.Printer().Notice("CALTERNAL_TOKEN still signs you in to %s; unset it", home.Server)
	}
	return a.Printer().Value(logoutReport{Server: home.Server, Profile: home.Name, TokenRemoved: stored, DryRun: a.DryRun}, nil)
}
