package account

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/config"
)

// Logout returns the logout command.
func Logout() app.Command {
	return app.Command{Name: "logout", Summary: "Sign out of a server", Build: newLogout}
}

func newLogout(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "logout [SERVER]",
		Long: `Sign out of a server: revoke this Installation there, and delete its token here.

If the server cannot be reached, the token is still deleted and logout says so.
A token given with --with-token may be in use elsewhere, so it is only deleted;
'calternal token revoke' ends it. The profile keeps its connection settings.`,
		Example: "  calternal logout\n  calternal logout --profile work",
		Args:    app.Args("[SERVER]"),
		RunE:    func(cmd *cobra.Command, args []string) error { return logout(cmd.Context(), a, args) },
	}
}

type logoutReport struct {
	Server  string `json:"server"`
	Profile string `json:"profile,omitempty"`
	// TokenRemoved is false when none was stored.
	TokenRemoved bool `json:"token_removed"`
	// Revoked is whether the token is known to work no longer.
	Revoked bool `json:"revoked"`
	DryRun  bool `json:"dry_run,omitempty"`
}

func logout(ctx context.Context, a *app.App, args []string) error {
	home, err := selectServer(a, args, false)
	if err != nil {
		return err
	}
	stored, revoked := !home.Token.IsZero(), false
	if stored && !a.DryRun {
		last := storedLogin(ctx, a)
		defer last.close()
		// An interrupted logout keeps the token, so that it can be run again.
		if revoked = last.revoke(ctx, "this Installation"); ctx.Err() != nil {
			return ctx.Err()
		}
		err := a.Target.Store().Forget(ctx, &home.Profile, []config.Ref{home.Token}, func(all *config.Config) {
			if profile := all.Find(home.Name); profile != nil && profile.Token == home.Token {
				profile.Token, profile.RenewedBy = config.Ref{}, ""
			}
		})
		if err != nil {
			return err
		}
	}
	if bound, _ := a.Target.EnvironmentToken(home); bound {
		a.Printer().Notice("CALTERNAL_TOKEN still signs you in to %s; unset it", home.Server)
	}
	return a.Printer().Value(logoutReport{Server: home.Server, Profile: home.Name, TokenRemoved: stored, Revoked: revoked, DryRun: a.DryRun}, nil)
}
