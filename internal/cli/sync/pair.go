package sync

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer"
	"github.com/calternal/calternal/internal/transfer"
)

func completeNames(a *app.App) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if dir, err := config.StateDir(a.Getenv); err == nil && len(args) == 0 {
			pairs, _ := syncer.Pairs(dir) // Completion is silent.
			for _, pair := range pairs {
				names = append(names, pair.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// choose returns the named pair, or else every pair. If the command line names a
// target, only that target's pairs are returned.
func choose(a *app.App, args []string) (dir string, pairs []syncer.Pair, err error) {
	if dir, err = config.StateDir(a.Getenv); err != nil {
		return "", nil, err
	}
	if len(args) > 0 {
		pair, err := syncer.Find(dir, args[0])
		if err == nil {
			err = checkTarget(a, pair)
		}
		return dir, []syncer.Pair{pair}, err
	}
	all, err := syncer.Pairs(dir)
	if err != nil {
		return "", nil, err
	}
	var refusals []error
	for _, pair := range all {
		if err := checkTarget(a, pair); err != nil {
			refusals = append(refusals, err)
		} else {
			pairs = append(pairs, pair)
		}
	}
	if len(pairs) == 0 && len(refusals) > 0 {
		return "", nil, refusals[0]
	}
	for _, refusal := range refusals {
		a.Printer().Notice("left out: %s", refusal)
	}
	several := slices.ContainsFunc(pairs, func(pair syncer.Pair) bool { return home(pair) != home(pairs[0]) })
	if several && hasConnectionFlags(a) {
		return "", nil, failure.New(failure.Usage, "the connection flags would apply to several servers").WithHint("name a pair, or its --server")
	}
	return dir, pairs, nil
}

// hasConnectionFlags reports whether the line has settings that suit one server only.
func hasConnectionFlags(a *app.App) bool {
	f := a.TargetFlags
	return f.AllowHTTP || len(f.Headers) > 0 || f.CAFile+f.ClientCert != ""
}

// checkTarget refuses a line that names another target than the pair's.
func checkTarget(a *app.App, pair syncer.Pair) error {
	if f := a.TargetFlags; f.Server+f.Local+f.Profile == "" {
		return nil
	}
	named, err := a.Target.Target()
	if err != nil {
		return err
	}
	const hint = "leave out %s: a pair remembers its target, and only removing and adding it changes that"
	if named.Server != pair.Server || named.Local != pair.Data {
		return failure.New(failure.Usage, "pair %q syncs with %s, not %s", pair.Name, home(pair), named.Server+named.Local).WithHint(hint, named.ChosenBy)
	}
	own, err := ownProfile(a, pair)
	if own != "" && a.TargetFlags.Profile != "" && own != named.Name {
		return failure.New(failure.Usage, "pair %q syncs as profile %q, not %q", pair.Name, own, named.Name).WithHint(hint, "--profile")
	}
	return err
}

// ownProfile is the pair's profile, unless that is gone or now for another server.
func ownProfile(a *app.App, pair syncer.Pair) (string, error) {
	if pair.Profile == "" || pair.Server == "" {
		return "", nil
	}
	saved, err := a.Target.Store().Load()
	if err != nil {
		return "", err
	}
	if profile := saved.Find(pair.Profile); profile != nil && profile.Server == pair.Server {
		return pair.Profile, nil
	}
	return "", nil
}

// withClient calls work with a client for the pair's own target, as if the command
// line had named it. The observer may be nil.
func withClient(cmd *cobra.Command, a *app.App, pair syncer.Pair, observer transfer.Observer, work func(*transfer.Client) error) error {
	profile, err := ownProfile(a, pair)
	if err != nil {
		return err
	}
	own := app.New(a.Env, nil)
	own.Globals, own.TargetFlags = a.Globals, a.TargetFlags
	own.TargetFlags.Server, own.TargetFlags.Local = pair.Server, pair.Data
	if profile != "" || pair.Server == "" {
		own.TargetFlags.Profile = profile
	}
	if err := own.Prepare(cmd); err != nil {
		return err
	}
	client, err := own.Transfers(observer)
	if err == nil {
		err = work(client)
	}
	return own.Finish(err)
}
