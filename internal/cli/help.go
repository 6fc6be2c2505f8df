package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

// newHelpCommand replaces Cobra's, which would not build the command asked
// about, and which exits 0 for one that does not exist.
func newHelpCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]...",
		Short:   "Show a command's help",
		GroupID: programSection,
		Example: "calternal help action notes get",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := a.Resolve(cmd.Root(), args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return app.UnknownChild(topic, rest[0])
			}
			return app.Help(topic)
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var names []cobra.Completion
			if topic, rest, err := a.Resolve(cmd.Root(), args); err == nil && len(rest) == 0 {
				for _, child := range topic.Commands() {
					if child.IsAvailableCommand() && strings.HasPrefix(child.Name(), prefix) {
						names = append(names, cobra.CompletionWithDesc(child.Name(), child.Short))
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
}
