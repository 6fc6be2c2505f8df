package complete

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

const (
	noFiles   = cobra.ShellCompDirectiveNoFileComp
	listFiles = "list_files"
)

// List completes from the items of the list action with this ID. For each item it
// offers the first of the fields in keys that matches what was typed.
func List(id string, values registry.Values, keys ...string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		list, err := appOf(cmd).Action(id)
		if err != nil {
			return nil, noFiles
		}
		return offerItems(read(cmd, list, values), typed, keys), noFiles
	}
}

// offerItems offers, for each item, the first of its keys that fits what was typed.
func offerItems(items []gjson.Result, typed string, keys []string) []cobra.Completion {
	found := candidates{typed: typed}
	for _, item := range items {
		for _, key := range keys {
			if value := item.Get(gjson.Escape(key)); value.Type != gjson.JSON && found.add(scalar(value), title(item)) {
				break
			}
		}
	}
	return found.all
}

// scalar keeps every digit of a number.
func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

func title(item gjson.Result) string {
	for _, key := range []string{"title", "name", "label", "path", "host", "calendar"} {
		if text := item.Get(key).Str; text != "" {
			return text
		}
	}
	return ""
}

// Paths completes a path in the Home, one folder at a time.
func Paths(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return children(cmd, typed, true)
}

// Folders completes a path in the Home with folders only.
func Folders(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return children(cmd, typed, false)
}

// Trash completes the path or ID of an item in the Trash.
func Trash(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return List("list_trash", nil, "path", "id")(cmd, args, typed)
}

func children(cmd *cobra.Command, typed string, withFiles bool) ([]cobra.Completion, cobra.ShellCompDirective) {
	list, err := appOf(cmd).Action(listFiles)
	if err != nil {
		return nil, noFiles
	}
	parent := typed[:strings.LastIndex(typed, "/")+1]
	found, directive := candidates{typed: typed}, noFiles
	for _, item := range read(cmd, list, registry.Values{"folder": strings.Trim(parent, "/")}) {
		switch path := parent + item.Get("name").Str; {
		case item.Get("kind").Str == "folder":
			if found.add(path+"/", "") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
		case withFiles:
			found.add(path, "")
		}
	}
	return found.all, directive
}

func fieldOf(action *registry.Action, name string) (registry.Field, bool) {
	at := slices.IndexFunc(action.Fields, func(f registry.Field) bool { return f.Name == name })
	if at < 0 {
		return registry.Field{}, false
	}
	return action.Fields[at], true
}
