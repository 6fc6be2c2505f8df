// Package account holds the commands that choose a server and sign in to it:
// login, logout, status, profile and token.
package account

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/target"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

type loginOptions struct {
	withToken, nonInteractive, fresh bool
	store                            string
	scopes                           []string
	scheme, tokenCommand             string
	oauth                            oauthOptions
}

// check refuses flags that exclude each other, or that do not suit the kind of server.
func (o loginOptions) check(foreign bool) error {
	byOAuth := o.oauth.given() || foreign && o.scopes != nil
	switch byCommand := o.tokenCommand != ""; {
	case o.withToken && (byCommand || byOAuth), byCommand && (byOAuth || o.fresh || o.scopes != nil):
		return failure.New(failure.Usage, "--with-token, --token-command and the OAuth flags are different ways to sign in").WithHint("keep one of them")
	case !foreign && (byOAuth || o.scheme != ""):
		return failure.New(failure.Usage, "--scheme and the OAuth flags are for another service, and this target has no registry of one").
			WithHint("first run 'calternal registry import SOURCE --profile NAME --server URL'")
	case foreign && !o.fresh:
		return nil
	}
	if (o.fresh || o.scopes != nil) && (o.withToken || o.nonInteractive) {
		return failure.New(failure.Usage, "--fresh and --scope need an approval in the browser").
			WithHint("leave out --with-token and --non-interactive")
	}
	if o.scopes != nil && (len(o.scopes) == 0 || slices.ContainsFunc(o.scopes, func(s string) bool { return !slices.Contains(loginScopes(), s) })) {
		return failure.New(failure.Usage, "--scope %q is not a list of scopes", strings.Join(o.scopes, ",")).
			WithHint("choose among %s", strings.Join(loginScopes(), ", "))
	}
	return nil
}

func loginScopes() []string {
	return []string{string(registry.ScopeData), string(registry.ScopeAccount), string(registry.ScopeAdmin)}
}

// Login returns the login command.
func Login() app.Command {
	return app.Command{Name: "login", Summary: "Sign in to a server", Build: newLogin}
}

func newLogin(a *app.App) *cobra.Command {
	var o loginOptions
	cmd := &cobra.Command{
		Use:   "login [SERVER]",
		Short: "Sign in to a server and make it the current profile",
		Long: `Sign in to a server by approving a code in a browser, and make it the current
profile, which remembers the connection flags. --non-interactive alone saves
nothing: it exits 0 if a stored token or CALTERNAL_TOKEN works, and 3 if not.`,
		Example: `  calternal login https://home.example
  calternal login https://home.example --with-token < token.txt`,
		Annotations: map[string]string{app.HelpFooter: oauthHelp},
		Args:        app.Args("[SERVER]"),
		RunE:        func(cmd *cobra.Command, args []string) error { return login(cmd.Context(), a, args, o) },
	}
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "approve again, when a recent sign-in is needed")
	cmd.Flags().StringSliceVar(&o.scopes, "scope", nil, "ask for these `SCOPES`: data,account (default), admin")
	app.Choices(cmd, "scope", loginScopes()...)
	cmd.Flags().BoolVar(&o.withToken, "with-token", false, "read a token from standard input instead")
	cmd.Flags().BoolVar(&o.nonInteractive, "non-interactive", false, "never prompt or wait; check the existing credential")
	bindStoreFlag(cmd, &o.store)
	cmd.Flags().StringVar(&o.tokenCommand, "token-command", "", "run `COMMAND` whenever a token is needed")
	cmd.Flags().StringVar(&o.scheme, "scheme", "", "another service's scheme `NAME`, or header:NAME")
	o.oauth.bind(cmd)
	return cmd
}

func bindStoreFlag(cmd *cobra.Command, store *string) {
	cmd.Flags().StringVar(store, "store", "", "keep secrets in `STORE`: keyring (default) or file")
	app.Choices(cmd, "store", string(config.InKeyring), string(config.InFile))
}

func login(ctx context.Context, a *app.App, args []string, o loginOptions) error {
	if o.nonInteractive {
		a.Target.Store().Keyring.Waiting = nil
	}
	home, err := selectServer(a, args, true)
	if err != nil {
		return err
	}
	account, err := a.Target.Account()
	if err != nil {
		return err
	}
	foreign := account == nil
	if err := o.check(foreign); err != nil {
		return err
	}
	// A profile keeps the store that was asked for when it last signed in.
	backend, err := config.ParseBackend(cmp.Or(o.store, string(home.Token.Store), string(config.InKeyring)))
	if err != nil {
		return err
	}
	if o.nonInteractive && !o.withToken && o.tokenCommand == "" && !o.oauth.given() {
		return showStatus(ctx, a)
	}
	var scheme registry.SecurityScheme
	if o.scheme != "" {
		if scheme, err = a.Target.Scheme(o.scheme); err != nil {
			return err
		}
		home.Scheme = scheme.Auth.String()
	}
	// The last login's token is fetched now, since saving the new one deletes it.
	last := storedLogin(ctx, a)
	defer last.close()
	report := &StatusReport{Server: home.Server}
	byDevice := false
	switch {
	case o.withToken:
		report, err = signInWithToken(ctx, a, home, o)
	case foreign || o.tokenCommand != "":
		report, err = signInWithGrant(ctx, a, home, backend, scheme, o)
	case !a.DryRun:
		byDevice = true
		report, err = signInByDevice(ctx, a, home, backend, last, o)
	}
	if err != nil {
		return err
	}
	saved, err := saveProfile(ctx, a, backend, finishProfile(a, home, o))
	if err != nil {
		if byDevice {
			revokeUnsaved(ctx, a)
		}
		return err
	}
	if id := gjson.GetBytes(report.Credential, "id").Str; id != last.account(ctx).Get("credential.id").Str {
		last.revoke(ctx, "the Installation that this login replaces")
	}
	if bound, _ := a.Target.EnvironmentToken(home); bound {
		a.Printer().Notice("CALTERNAL_TOKEN is set for this server and is used instead of this login; unset it")
	}
	if !o.fresh {
		warnOfOverride(a, saved)
	}
	report.Profile, report.ChosenBy, report.Source, report.DryRun = saved.Name, "", target.Source(backend), a.DryRun
	return a.Printer().Value(report, nil)
}

func signInWithToken(ctx context.Context, a *app.App, home *target.Target, o loginOptions) (*StatusReport, error) {
	text, err := readToken(ctx, a, home.Server, o)
	if err == nil {
		err = a.Target.UseToken(text)
	}
	if err != nil {
		return nil, err
	}
	report, err := CheckStatus(ctx, a)
	if err == nil && report.Scheme == "" {
		schemes, _ := a.Target.Schemes()
		if slices.ContainsFunc(schemes, func(s registry.SecurityScheme) bool { return s.Auth != schemes[0].Auth }) {
			usual, _ := a.Target.Auth()
			a.Printer().Notice("most actions will send the token as %s; --scheme chooses among %s", usual, target.DescribeSchemes(schemes))
		}
	}
	return report, err
}

func finishProfile(a *app.App, home *target.Target, o loginOptions) target.BeforeSave {
	return func(all *config.Config, profile *config.Profile) error {
		if profile.Name == "" {
			profile.Name = nameForServer(all, home)
		}
		// Renewing one profile must not send later commands to it.
		if !o.fresh || all.Current == "" {
			all.Current = profile.Name
		}
		// Another process may have taken the name since it was chosen.
		_, err := a.Target.ForServer(all, home.Server, all.Find(profile.Name))
		return err
	}
}

// selectServer makes a server the target: the argument, or else the usual choice.
// With mayCreate, a profile that does not exist yet may be named.
func selectServer(a *app.App, args []string, mayCreate bool) (*target.Target, error) {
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
		return a.Target.Select(home.Profile, home.ChosenBy)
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
	return a.Target.Select(*profile, "")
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
