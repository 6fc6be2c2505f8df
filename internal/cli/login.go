package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/target"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
)

type loginOptions struct {
	withToken, nonInteractive bool
	store                     string
}

func newLoginCommand(a *app.App) *cobra.Command {
	var o loginOptions
	cmd := &cobra.Command{
		Use:   "login [SERVER]",
		Short: "Sign in to a server and make it the current profile",
		Long: `Sign in to a server with a token, and make it the current profile.

The token is checked with the server, stored in the keyring and read back. The
profile is named by --profile, or else after the server's host, and remembers
--registry, --ca-file, --client-cert, --client-key, --header and --allow-http.
Another service's token, or its USER:PASSWORD, is stored without a check.

--non-interactive alone only checks, and saves nothing: it exits 0 if a stored
token or CALTERNAL_TOKEN works for the server, and 3 if none does.`,
		Example: `  calternal login https://home.example
  calternal login https://home.example --with-token < token.txt
  calternal login https://home.example --non-interactive`,
		Args:              app.Args("[SERVER]"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return login(cmd.Context(), a, args, o) },
	}
	cmd.Flags().BoolVar(&o.withToken, "with-token", false, "read the token from standard input")
	cmd.Flags().BoolVar(&o.nonInteractive, "non-interactive", false, "never prompt or wait; check the existing credential")
	bindStoreFlag(cmd, &o.store)
	return cmd
}

func bindStoreFlag(cmd *cobra.Command, store *string) {
	cmd.Flags().StringVar(store, "store", "", "keep secrets in this `STORE`: keyring (the default) or file")
	names := []string{string(config.InKeyring), string(config.InFile)}
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("store", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func login(ctx context.Context, a *app.App, args []string, o loginOptions) error {
	if o.nonInteractive {
		a.Target.Store().Keyring.Waiting = nil
	}
	home, err := aimAtServer(a, args, true)
	if err != nil {
		return err
	}
	// A profile keeps the store that was asked for when it last signed in.
	backend, err := config.ParseBackend(cmp.Or(o.store, string(home.Token.Store), string(config.InKeyring)))
	if err != nil {
		return err
	}
	if o.nonInteractive && !o.withToken {
		return showStatus(ctx, a)
	}
	text, err := readToken(ctx, a, home.Server, o)
	if err != nil {
		return err
	}
	if err := a.Target.Offer(text); err != nil {
		return err
	}
	report, err := checkStatus(ctx, a)
	if err != nil {
		return err
	}
	saved, err := saveProfile(ctx, a, backend, func(all *config.Config, profile *config.Profile) error {
		if profile.Name == "" {
			profile.Name = nameForServer(all, home)
		}
		// Another process may have taken the name since it was chosen.
		_, err := a.Target.ForServer(all, home.Server, all.Find(profile.Name))
		all.Current = profile.Name
		return err
	})
	if err != nil {
		return err
	}
	if bound, _ := a.Target.EnvironmentToken(home); bound {
		a.Printer().Notice("CALTERNAL_TOKEN is set for this server and is used instead of this login; unset it")
	}
	remarkOnOverride(a, saved)
	report.Profile, report.ChosenBy, report.Source, report.DryRun = saved.Name, "", target.Source(backend), a.DryRun
	return a.Printer().Value(report, nil)
}

// aimAtServer makes a server the target: the argument, or else the usual
// choice. With mayCreate, a profile that does not exist yet may be named.
func aimAtServer(a *app.App, args []string, mayCreate bool) (*target.Target, error) {
	flags := a.TargetFlags
	if len(args) > 0 && (flags.Server != "" || flags.Local != "") {
		return nil, failure.New(failure.Usage, "the argument already chooses a server").
			WithHint("leave out --server and --local")
	}
	if len(args) == 0 && flags.Server == "" {
		home, err := a.Target.Target()
		if err != nil {
			return nil, err
		}
		if home.URL == nil {
			return nil, failure.New(failure.Usage, "%s is a data folder, which needs no signing in or out", home.Local).
				WithHint("give a server's URL")
		}
		return a.Target.Aim(home.Profile, home.ChosenBy)
	}
	server := flags.Server
	if len(args) > 0 {
		server = args[0]
	}
	all, err := a.Target.Store().Load()
	if err != nil {
		return nil, err
	}
	var profile *config.Profile
	name := cmp.Or(flags.Profile, a.Getenv("CALTERNAL_PROFILE"))
	if mayCreate && name != "" && all.Find(name) == nil {
		profile, err = &config.Profile{Name: name, Server: server}, config.CheckName(name)
	} else {
		if flags.Profile != "" {
			if profile, err = all.Profile(flags.Profile); err != nil {
				return nil, err
			}
		}
		profile, err = a.Target.ForServer(all, server, profile)
	}
	if err != nil {
		return nil, err
	}
	return a.Target.Aim(*profile, "")
}

// nameForServer names a profile that the user did not: after the host, unless
// another login has saved one for this server in the meantime.
func nameForServer(all *config.Config, home *target.Target) string {
	if existing, _ := all.ForServer(home.Server, ""); existing != nil {
		return existing.Name
	}
	name := strings.NewReplacer("[", "", "]", "").Replace(home.URL.Host)
	if config.CheckName(name) != nil {
		name = "server"
	}
	return all.FreeName(name)
}
