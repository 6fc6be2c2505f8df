package complete

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

// argumentsOf says what a named command's arguments are. It is nil for none.
func argumentsOf(command string) cobra.CompletionFunc {
	switch command {
	case "cat", "mv":
		return paths
	case "get", "share":
		return first(paths)
	case "ls":
		return first(pathsUnless("trash"))
	case "rm":
		return pathsUnless("permanent")
	case "restore":
		return restorable
	case "put", "sync add":
		return destination
	case "mkdir":
		return folders
	case "watch":
		return first(folders)
	case "note show", "note edit", "note append":
		return first(listed("list_notes", nil, "id", "title"))
	case "task done":
		return listed("list_tasks", registry.Values{"state": "open"}, "id")
	case "task reopen":
		return listed("list_tasks", registry.Values{"state": "done"}, "id")
	case "calendar feed-add":
		return first(listed("list_calendars", nil, "name", "id"))
	case "calendar feed-revoke", "calendar feed-remove":
		return first(listed("list_calendar_feeds", nil, "id"))
	case "calendar subscription-refresh", "calendar subscription-remove":
		return first(listed("list_calendar_subscriptions", nil, "id"))
	case "share revoke":
		return first(listed("list_links", nil, "id"))
	case "token revoke":
		return first(listed("list_tokens", nil, "id"))
	}
	return nil
}

// Attach gives a named command its live values. What the command offers by
// itself, local files included, comes first.
func Attach(cmd *cobra.Command) {
	command := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	flags := map[string]cobra.CompletionFunc{
		"folder":   folders,
		"calendar": listed("list_calendars", nil, "name", "id"),
		"tag":      listed("list_tags", nil, "tag"),
		"saved":    listed("list_saved_searches", nil, "name", "id"),
	}
	if command == "restore" {
		flags["to"] = folders
	}
	for name, live := range flags {
		app.CompleteFlag(cmd, name, live)
	}
	own, live := cmd.ValidArgsFunction, argumentsOf(command)
	if live == nil {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if own != nil {
			if offered, directive := own(cmd, args, typed); len(offered) > 0 || directive != noFiles {
				return offered, directive
			}
		}
		offered, directive := live(cmd, args, typed)
		return slices.DeleteFunc(offered, func(candidate string) bool {
			value, _, _ := strings.Cut(candidate, "\t")
			return slices.Contains(args, value) && !strings.HasSuffix(value, "/")
		}), directive
	}
}

func first(live cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, noFiles
		}
		return live(cmd, args, typed)
	}
}

func trashed() cobra.CompletionFunc { return listed("list_trash", nil, "path", "id") }

// pathsUnless turns to the Trash when the line has the flag.
func pathsUnless(flag string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if cmd.Flags().Changed(flag) {
			return trashed()(cmd, args, typed)
		}
		return paths(cmd, args, typed)
	}
}

func restorable(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if cmd.Flags().Changed("revision") {
		return paths(cmd, args, typed)
	}
	return trashed()(cmd, args, typed)
}

// destination serves put, where any argument after the first may be the remote
// one. When no remote folder fits, the shell offers local files.
func destination(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		if offered, directive := folders(cmd, args, typed); len(offered) > 0 {
			return offered, directive
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}
