package complete

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// First completes only the first argument.
func First(source cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, noFiles
		}
		return source(cmd, args, typed)
	}
}

// Each completes every argument, and leaves out the values that were already
// given. It keeps folders, since they lead to other paths.
func Each(source cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		offered, directive := source(cmd, args, typed)
		return slices.DeleteFunc(offered, func(candidate string) bool {
			value, _, _ := strings.Cut(candidate, "\t")
			return slices.Contains(args, value) && !strings.HasSuffix(value, "/")
		}), directive
	}
}

// IfFlag completes with one source if the flag was given, and with another if not.
func IfFlag(flag string, with, without cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if cmd.Flags().Changed(flag) {
			return with(cmd, args, typed)
		}
		return without(cmd, args, typed)
	}
}

// LocalFiles lets the shell complete the names of local files.
func LocalFiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

// Destination completes arguments of which any but the first may be a remote
// folder. When no remote folder fits, the shell offers local files.
func Destination(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		if offered, directive := Folders(cmd, args, typed); len(offered) > 0 {
			return offered, directive
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}
