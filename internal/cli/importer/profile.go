package importer

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/generate"
)

// importToProfile gives the profile of --profile a registry, and makes the profile if
// there is none.
func importToProfile(ctx context.Context, a *app.App, j job) error {
	name := a.TargetFlags.Profile
	all, err := a.Target.Store().Load()
	if err != nil {
		return err
	}
	isNew := all.Find(name) == nil
	if isNew {
		if err := selectNew(a, name); err != nil {
			return err
		}
	}
	home, err := a.Target.Target()
	if err != nil {
		return err
	}
	if j.overrides != "" {
		if j.overrides, err = filepath.Abs(j.overrides); err != nil {
			return err
		}
	} else if _, err := os.Stat(home.Overrides); !errors.Is(err, fs.ErrNotExist) {
		// The profile keeps its overrides until their file is deleted.
		j.overrides = home.Overrides
	}
	from, result, err := j.replace(ctx, a, home.Profile)
	if err != nil || a.DryRun {
		return result.printUnless(a, err)
	}
	remember := func(profile *config.Profile) {
		profile.Registry, profile.Document, profile.Overrides = result.Output, from.address, j.overrides
	}
	if isNew {
		_, err = a.Target.Save(ctx, config.InKeyring, func(all *config.Config, profile *config.Profile) error {
			if all.Find(name) != nil {
				return failure.New(failure.Conflict, "a profile named %q has just been made", name).WithHint("run this again")
			}
			if remember(profile); len(all.Profiles) == 0 {
				all.Current = name
			}
			return nil
		})
	} else {
		err = a.Target.Store().Update(ctx, func(all *config.Config) error {
			profile, err := all.Profile(name)
			if err == nil {
				remember(profile)
			}
			return err
		})
	}
	if err == nil && from.address == "" && j.source != "" {
		a.Printer().Notice("the source is not remembered, because it is stdin or its query may hold a secret; import it again to refresh it")
	}
	if err == nil {
		defer a.Printer().Chatter("use it with 'calternal --profile %s action areas'", name)
	}
	return result.printUnless(a, err)
}

func selectNew(a *app.App, name string) error {
	if err := config.CheckName(name); err != nil {
		return err
	}
	if a.TargetFlags.Server == "" {
		return failure.New(failure.Usage, "no profile is named %q", name).WithHint("add --server URL to make it")
	}
	_, err := a.Target.Select(config.Profile{Name: name, Server: a.TargetFlags.Server}, "")
	return err
}

func refresh(ctx context.Context, a *app.App) error {
	home, err := a.Target.Target()
	if err != nil {
		return err
	}
	if home.Document == "" {
		return failure.New(failure.Usage, "no document is remembered for this target").
			WithHint("run 'calternal registry import SOURCE --profile NAME' once")
	}
	_, result, err := job{source: home.Document, overrides: home.Overrides}.replace(ctx, a, home.Profile)
	return result.printUnless(a, err)
}

// replace imports a document into a profile's registry file, or a new one in the
// configuration folder.
func (j job) replace(ctx context.Context, a *app.App, profile config.Profile) (*source, report, error) {
	result := report{Output: profile.Registry, Profile: profile.Name}
	from, imported, err := j.run(ctx, a)
	if err != nil {
		return nil, result, err
	}
	result.Imported = imported
	if result.Output != "" {
		result.changes = compare(result.Output, imported)
	} else if result.Output, err = a.Target.Store().NewRegistryPath(profile.Name); err != nil {
		return nil, result, err
	}
	if a.DryRun {
		return from, result, nil
	}
	if err := os.MkdirAll(filepath.Dir(result.Output), 0o700); err != nil {
		return nil, result, app.Unwritable(result.Output, err)
	}
	if err := checkOutput(a, result.Output); err != nil {
		return nil, result, err
	}
	return from, result, a.WriteFile(result.Output, imported.Registry)
}

func (r report) printUnless(a *app.App, err error) error {
	if err != nil {
		return err
	}
	return r.print(a)
}

// changes lists the commands that an import has added or removed, or that now call
// another route.
type changes struct {
	Added    []string `json:"added"`
	Removed  []string `json:"removed"`
	Rerouted []string `json:"rerouted"`
}

// compare returns nil if the old registry cannot be read.
func compare(file string, imported generate.Imported) *changes {
	before, _ := routes(registry.Open(file))
	after, former := routes(registry.Parse(string(imported.Registry)))
	if before == nil {
		return nil
	}
	found := &changes{Added: []string{}, Removed: []string{}, Rerouted: []string{}}
	for _, command := range slices.Sorted(maps.Keys(after)) {
		if before[command] == "" {
			found.Added = append(found.Added, command)
		}
	}
	maps.Copy(after, former)
	for _, command := range slices.Sorted(maps.Keys(before)) {
		if after[command] == "" {
			found.Removed = append(found.Removed, command)
		} else if after[command] != before[command] {
			found.Rerouted = append(found.Rerouted, command)
		}
	}
	return found
}

// routes maps a registry's commands, and its former ones, to their methods and paths.
func routes(actions *registry.Registry, err error) (current, former map[string]string) {
	if err != nil {
		return nil, nil
	}
	current, former = map[string]string{}, map[string]string{}
	for _, summary := range actions.Summaries("") {
		action, err := actions.Action(summary.ID)
		if err != nil {
			return nil, nil
		}
		route := action.Method + " " + action.BasePath + action.Path
		current[action.Area+" "+action.Verb] = route
		for _, command := range action.Former {
			former[command] = route
		}
	}
	return current, former
}

func (c *changes) String() string {
	var text strings.Builder
	for i, commands := range [][]string{c.Added, c.Removed, c.Rerouted} {
		for _, command := range commands {
			text.WriteString([]string{"added: ", "removed: ", "calls another route: "}[i] + output.Clean(command) + "\n")
		}
	}
	return text.String()
}
