package account

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/target"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
)

// Profile returns the profile command.
func Profile() app.Command {
	return app.Command{Name: "profile", Summary: "Save and choose servers and data folders", Build: newProfile}
}

func newProfile(a *app.App) *cobra.Command {
	var store string
	add := &cobra.Command{
		Use:   "add NAME (--server URL | --local DIR)",
		Short: "Save a server or a data folder under a name",
		Long: `Save a server, with its connection flags, or a data folder under a name.
--registry is saved with it. Nothing is contacted, and no folder is opened.
The first profile becomes the current one.`,
		Example: "  calternal profile add home --local ~/calternal\n  calternal profile add work --server https://home.example --ca-file ca.pem",
		Args:    app.Args("NAME"),
		RunE:    func(cmd *cobra.Command, args []string) error { return addProfile(cmd.Context(), a, args[0], store) },
	}
	bindStoreFlag(add, &store)
	return app.Group("profile", "Manage saved servers and data folders",
		&cobra.Command{
			Use:     "list",
			Short:   "List the profiles",
			Example: "  calternal profile list",
			Args:    app.Args(),
			RunE:    func(*cobra.Command, []string) error { return listProfiles(a) },
		},
		add,
		&cobra.Command{
			Use:               "use NAME",
			Short:             "Make a profile the current one",
			Example:           "  calternal profile use work",
			Args:              app.Args("NAME"),
			ValidArgsFunction: CompleteProfiles(a),
			RunE:              func(cmd *cobra.Command, args []string) error { return useProfile(cmd.Context(), a, args[0]) },
		},
		&cobra.Command{
			Use:               "show [NAME]",
			Short:             "Show a profile's settings, but never its secrets",
			Example:           "  calternal profile show work",
			Args:              app.Args("[NAME]"),
			ValidArgsFunction: CompleteProfiles(a),
			RunE:              func(_ *cobra.Command, args []string) error { return showProfile(a, args) },
		},
		&cobra.Command{
			Use:               "remove NAME",
			Short:             "Forget a profile and its secrets; no data is deleted",
			Example:           "  calternal profile remove work",
			Args:              app.Args("NAME"),
			ValidArgsFunction: CompleteProfiles(a),
			RunE:              func(cmd *cobra.Command, args []string) error { return removeProfile(cmd.Context(), a, args[0]) },
		},
	)
}

// CompleteProfiles completes a first argument with the profiles' names.
func CompleteProfiles(a *app.App) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		all, err := config.Open(a.Getenv).Load()
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return all.Names(), cobra.ShellCompDirectiveNoFileComp
	}
}

// profileReport is a profile as it is printed: where secrets are, not their IDs.
type profileReport struct {
	config.Profile
	Current bool `json:"current"`
	// Token and Headers hide the embedded references.
	Token   config.Backend `json:"token,omitempty"`
	Headers config.Backend `json:"headers,omitempty"`
	Removed bool           `json:"removed,omitempty"`
	DryRun  bool           `json:"dry_run,omitempty"`
}

func reportProfile(profile config.Profile, current bool) profileReport {
	return profileReport{Profile: profile, Current: current, Token: profile.Token.Store, Headers: profile.Headers.Store}
}

func printProfileChange(a *app.App, report profileReport) error {
	report.DryRun = a.DryRun
	return a.Printer().Value(report, nil)
}

func listProfiles(a *app.App) error {
	all, err := a.Target.Store().Load()
	if err != nil {
		return err
	}
	var list struct {
		Items []profileReport `json:"items"`
	}
	list.Items = make([]profileReport, len(all.Profiles))
	for i, profile := range all.Profiles {
		list.Items[i] = reportProfile(profile, profile.Name == all.Current)
	}
	return a.Printer().Value(list, []string{"name", "current", "server", "local", "token"})
}

func showProfile(a *app.App, args []string) error {
	all, err := a.Target.Store().Load()
	if err != nil {
		return err
	}
	name := cmp.Or(a.TargetFlags.Profile, a.Getenv("CALTERNAL_PROFILE"), all.Current)
	if len(args) > 0 {
		name = args[0]
	} else if name == "" {
		return failure.New(failure.Usage, "no profile is current").WithHint("name one; 'calternal profile list' shows them")
	}
	profile, err := all.Profile(name)
	if err != nil {
		return err
	}
	return a.Printer().Value(reportProfile(*profile, name == all.Current), nil)
}

func addProfile(ctx context.Context, a *app.App, name, store string) error {
	flags := a.TargetFlags
	if (flags.Server == "") == (flags.Local == "") {
		return failure.New(failure.Usage, "a profile is for one server or one data folder").
			WithHint("give either --server URL or --local DIR")
	}
	if flags.Local != "" && (flags.CAFile+flags.ClientCert+flags.ClientKey != "" || len(flags.Headers) > 0 || flags.AllowHTTP) {
		return failure.New(failure.Usage, "a data folder has no connection settings to save").
			WithHint("leave out --ca-file, --client-cert, --client-key, --header and --allow-http")
	}
	if err := config.CheckName(name); err != nil {
		return err
	}
	backend, err := config.ParseBackend(cmp.Or(store, string(config.InKeyring)))
	if err != nil {
		return err
	}
	if _, err := a.Target.Select(config.Profile{Name: name, Server: flags.Server, Local: flags.Local}, ""); err != nil {
		return err
	}
	if err := a.Target.CheckSettings(ctx); err != nil {
		return err
	}
	var first bool
	saved, err := saveProfile(ctx, a, backend, func(all *config.Config, _ *config.Profile) error {
		if all.Find(name) != nil {
			return failure.New(failure.Conflict, "a profile is already named %q", name).
				WithHint("choose another name, or run 'calternal profile remove %s' first", name)
		}
		if first = len(all.Profiles) == 0; first {
			all.Current = name
		}
		return nil
	})
	if err != nil {
		return err
	}
	return printProfileChange(a, reportProfile(saved, first))
}

func useProfile(ctx context.Context, a *app.App, name string) error {
	profile, err := savedProfile(a, name)
	if err != nil {
		return err
	}
	if !a.DryRun {
		err = a.Target.Store().Update(ctx, func(all *config.Config) error {
			all.Current = name
			return nil
		})
		if err != nil {
			return err
		}
	}
	warnOfOverride(a, *profile)
	return printProfileChange(a, reportProfile(*profile, true))
}

func removeProfile(ctx context.Context, a *app.App, name string) error {
	profile, err := savedProfile(a, name)
	if err != nil {
		return err
	}
	if !a.DryRun {
		err = a.Target.Store().Forget(ctx, profile, profile.Refs(), func(all *config.Config) { all.Remove(name) })
		if err != nil {
			return err
		}
		if err := a.Target.Store().RemoveRegistry(profile.Registry); err != nil {
			a.Printer().Notice("the profile's registry stays: %v", err)
		}
	}
	report := reportProfile(*profile, false)
	report.Removed = true
	return printProfileChange(a, report)
}

func savedProfile(a *app.App, name string) (*config.Profile, error) {
	all, err := a.Target.Store().Load()
	if err != nil {
		return nil, err
	}
	return all.Profile(name)
}

// saveProfile saves the target, or on a dry run works out what would be saved.
func saveProfile(ctx context.Context, a *app.App, backend config.Backend, beforeSave target.BeforeSave) (config.Profile, error) {
	if a.DryRun {
		return a.Target.DryRunSave(backend, beforeSave)
	}
	return a.Target.Save(ctx, backend, beforeSave)
}

// warnOfOverride warns when the profile just made current will not be used.
func warnOfOverride(a *app.App, current config.Profile) {
	if name := a.Target.Override(current); name != "" {
		a.Printer().Notice("%s is set, and wins over the current profile; unset it to use %q", name, current.Name)
	}
}
