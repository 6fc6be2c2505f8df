package complete

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/registry"
)

// Field completes a generated command's field by its name. A path comes from
// the Home, and calendar or task_id from list_calendars or list_tasks.
func Field(cmd *cobra.Command, field registry.Field, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if field.Secret {
		return nil, noFiles
	}
	if field.Name == "folder" {
		return Folders(cmd, nil, typed)
	}
	if slices.Contains([]string{"path", "paths", "to"}, field.Name) {
		// Elsewhere these words also name tags, times and what a link shares.
		files, err := appOf(cmd).Action(listFiles)
		if err == nil && (files.Area == cmd.Parent().Name() || field.Address() == "body.path") {
			return Paths(cmd, nil, typed)
		}
	}
	noun, byID := strings.CutSuffix(strings.TrimSuffix(field.Name, "s"), "_id")
	if byID {
		return List("list_"+noun+"s", nil, "id")(cmd, nil, typed)
	}
	return List("list_"+noun+"s", nil, noun, "name")(cmd, nil, typed)
}

// Argument completes a path parameter from the list that its route is under:
// /notes/{id}/revisions/{revision} from /notes/{id}/revisions. earlier holds the
// parameters before it.
func Argument(cmd *cobra.Command, action *registry.Action, field registry.Field, earlier registry.Values, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	actions, err := appOf(cmd).Registry()
	collection, below, whole := strings.Cut(action.Path, "/{"+field.Name+"}")
	if err != nil || !whole || field.Secret {
		return nil, noFiles
	}
	if field.AllowSlash {
		return Field(cmd, field, typed)
	}
	list := listOf(actions, action.Area, collection)
	if list != nil && below == "/restore" {
		if _, ok := fieldOf(list, "trashed"); ok {
			earlier["trashed"] = true
		} else if list.Path != collection {
			list = listOf(actions, action.Area, list.Path+"/trash")
		}
	}
	if list == nil {
		return nil, noFiles
	}
	if state, _ := fieldOf(list, "state"); slices.Contains(state.Enum, "all") {
		earlier["state"] = "all"
	}
	items := read(cmd, list, earlier)
	// A parameter such as issue_number or branch is an item's number or name.
	name := strings.ToLower(field.Name)
	keys := []string{field.Name, name[strings.LastIndexAny(name, "_-")+1:], "name"}
	if strings.HasSuffix(name, "id") {
		keys[2] = "id"
	}
	for _, key := range keys {
		if len(items) > 0 && items[0].Get(key).Exists() {
			return offerItems(items, typed, []string{key}), noFiles
		}
	}
	return nil, noFiles
}

// listOf finds the action that lists a collection: the one at its route, or
// else a paged one right below or above it. It decodes two areas at most.
func listOf(actions *registry.Registry, area, collection string) *registry.Action {
	var near *registry.Action
	for _, area := range slices.Compact([]string{area, path.Base(collection)}) {
		for _, summary := range actions.Commands(area) {
			list, err := actions.Action(summary.ID)
			switch {
			case err != nil || list.Method != http.MethodGet:
			case list.Path == collection:
				return list
			case near == nil && list.Paged && !strings.Contains(list.Path, "{") && !strings.Contains(collection, "{") &&
				(path.Dir(list.Path) == collection || list.Path == path.Dir(collection)):
				near = list
			}
		}
	}
	return near
}
