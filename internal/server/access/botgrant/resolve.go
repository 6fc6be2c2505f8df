package botgrant

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Resolve finds the one collection that each name stands for: a folder's path,
// a calendar's name or ID, or "tasks". It never guesses between two, which
// folder:PATH, calendar:NAME and tasks:all tell apart.
func Resolve(home *tree.Home, names []string) (all []Collection, err error) {
	for _, name := range names {
		found, err := candidates(home, name)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, fault.Missing("no folder or calendar is named %q", name).Hint("give a folder's path, a calendar's name, or tasks")
		case len(found) > 1:
			return nil, fault.Invalidf("%q names more than one collection", name).Hint("say %q or %q", found[0].qualified(), found[1].qualified())
		case !slices.Contains(all, found[0]):
			all = append(all, found[0])
		}
	}
	return all, nil
}

func (c Collection) qualified() string {
	if c.Kind == KindTasks {
		return "tasks:all"
	}
	return string(c.Kind) + ":" + c.Name
}

func candidates(home *tree.Home, name string) (found []Collection, err error) {
	tasks := Collection{Kind: KindTasks, Name: string(KindTasks)}
	if name == tasks.qualified() {
		return []Collection{tasks}, nil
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

func folderAt(home *tree.Home, text string) ([]Collection, error) {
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
	return []Collection{{Kind: KindFolder, ID: item.ID, Name: "/" + string(item.Path), key: item.Key}}, err
}

func calendarNamed(home *tree.Home, ref string) ([]Collection, error) {
	calendar, err := events.FindCalendar(home, ref)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	}
	return []Collection{{Kind: KindCalendar, ID: calendar.ID, Name: calendar.Name, key: calendar.Key}}, err
}

// Scopes returns the scopes of a token for collections: those asked for, or else
// just enough to read. A scope with no collection to use it on is refused, as is
// a collection with no scope, since either is a slip.
func Scopes(asked []registry.Scope, collections []Collection) ([]registry.Scope, error) {
	var usable, reading []registry.Scope
	for _, c := range collections {
		usable, reading = append(usable, c.Kind.scopes()...), append(reading, c.Kind.scopes()[0])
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
		if !slices.ContainsFunc(c.Kind.scopes(), func(s registry.Scope) bool { return slices.Contains(asked, s) }) {
			return nil, fault.Invalidf("none of the scopes applies to %q", c.qualified()).Hint("add --scope %s, or leave the collection out", c.Kind.scopes()[0])
		}
	}
	return asked, nil
}
