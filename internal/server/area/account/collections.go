package account

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// resolveCollections finds the one collection that each name stands for: a folder's path,
// a calendar's name or ID, or "tasks". It never guesses between two, which
// folder:PATH, calendar:NAME and tasks:all tell apart.
func resolveCollections(home *tree.Home, names []string) (all []reach.Collection, err error) {
	for _, name := range names {
		found, err := candidates(home, name)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, fault.Missing("no folder or calendar is named %q", name).Hint("give a folder's path, a calendar's name, or tasks")
		case len(found) > 1:
			return nil, fault.Invalidf("%q names more than one collection", name).Hint("say %q or %q", qualifiedName(found[0]), qualifiedName(found[1]))
		case !slices.Contains(all, found[0]):
			all = append(all, found[0])
		}
	}
	return all, nil
}

func qualifiedName(c reach.Collection) string {
	if c.Kind == reach.KindTasks {
		return "tasks:all"
	}
	return string(c.Kind) + ":" + c.Name
}

func candidates(home *tree.Home, name string) (found []reach.Collection, err error) {
	tasks := reach.Collection{Kind: reach.KindTasks, Name: string(reach.KindTasks)}
	if name == qualifiedName(tasks) {
		return []reach.Collection{tasks}, nil
	}
	if path, ok := strings.CutPrefix(name, "folder:"); ok {
		return folderAt(home, path)
	}
	if ref, ok := strings.CutPrefix(name, "calendar:"); ok {
		return calendarNamed(home, ref)
	}
	if name == tasks.Name {
		found = append(found, tasks)
	}
	calendars, err := calendarNamed(home, name)
	if err != nil {
		return nil, err
	}
	folders, err := folderAt(home, name)
	// A calendar's name need not be a valid path.
	if fault.Is(err, fault.Invalid) && len(calendars) > 0 {
		err = nil
	}
	return slices.Concat(found, folders, calendars), err
}

func folderAt(home *tree.Home, text string) ([]reach.Collection, error) {
	path, err := tree.ParsePath(text)
	if err != nil {
		return nil, err
	}
	// Every new folder would widen such a grant, and an unset variable could ask for it.
	if path == tree.Root {
		return nil, fault.Invalidf("the whole Home is not a collection").Hint("name a folder in it")
	}
	item, err := home.Stat(path)
	if fault.Is(err, fault.NotFound) || err == nil && item.Kind != tree.Folder {
		return nil, nil
	}
	return []reach.Collection{{Kind: reach.KindFolder, ID: item.ID, Name: "/" + string(item.Path), Key: item.Key}}, err
}

func calendarNamed(home *tree.Home, ref string) ([]reach.Collection, error) {
	calendar, err := events.FindCalendar(home, ref)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	}
	return []reach.Collection{{Kind: reach.KindCalendar, ID: calendar.ID, Name: calendar.Name, Key: calendar.Key}}, err
}

// scopesFor returns the scopes that apply to a kind of collection. The first only reads.
func scopesFor(kind reach.Kind) []registry.Scope {
	if kind == reach.KindFolder {
		return []registry.Scope{registry.ScopeDocumentsRead, registry.ScopeDocumentsWrite}
	}
	return []registry.Scope{registry.ScopeCalendarRead}
}

// automationScopes returns the scopes of a token for collections: those asked for, or else
// just enough to read. A scope with no collection to use it on is refused, as is
// a collection with no scope, since either is probably a mistake.
func automationScopes(asked []registry.Scope, collections []reach.Collection) ([]registry.Scope, error) {
	var usable, reading []registry.Scope
	for _, c := range collections {
		usable, reading = append(usable, scopesFor(c.Kind)...), append(reading, scopesFor(c.Kind)[0])
	}
	if len(asked) == 0 {
		return reading, nil
	}
	for _, scope := range asked {
		switch {
		case slices.Contains(usable, scope):
		case scope == registry.ScopeCalendarRead:
			return nil, fault.Invalidf("the %s scope needs a calendar, or tasks", scope).Hint("add one with --collection")
		case slices.Contains(registry.AutomationScopes(), scope):
			return nil, fault.Invalidf("the %s scope needs a folder", scope).Hint("add one with --collection")
		default:
			return nil, fault.Invalidf("an automation token cannot hold the %s scope, which no collection limits", scope).
				Hint("choose among documents:read, documents:write and calendar:read")
		}
	}
	for _, c := range collections {
		if !slices.ContainsFunc(scopesFor(c.Kind), func(s registry.Scope) bool { return slices.Contains(asked, s) }) {
			return nil, fault.Invalidf("none of the scopes applies to %q", qualifiedName(c)).Hint("add --scope %s, or leave the collection out", scopesFor(c.Kind)[0])
		}
	}
	return asked, nil
}
