package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/completions"
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
)

func completionsCommand() app.Command {
	return app.Command{Name: "completions", Summary: "Print a shell's completion script", Build: newCompletionsCommand}
}

func newCompletionsCommand(a *app.App) *cobra.Command {
	shells := completions.Shells()
	return &cobra.Command{
		Use: "completions " + strings.Join(shells, "|"),
		Long: `Print a shell's completion script. It completes commands, areas, verbs, flags
and their values. Paths, names and IDs come from your Home, within a second.`,
		Example: `eval "$(calternal completions bash)"          # in ~/.bashrc
source <(calternal completions zsh)           # in ~/.zshrc, after compinit
calternal completions fish | source           # in config.fish
eval (calternal completions elvish | slurp)   # in rc.elv
calternal completions powershell | Out-String | Invoke-Expression`,
		Args:      app.Args("SHELL"),
		ValidArgs: shells,
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(shells, args[0]) {
				return app.Unknown("shell", args[0], shells, "choose one of "+strings.Join(shells, ", "))
			}
			if a.Printer().Machine() {
				return failure.New(failure.Usage, "a completion script is not JSON").WithHint("leave out --json and --jq")
			}
			script, err := completions.Script(args[0])
			if err != nil {
				return err
			}
			_, err = a.Stdout.Write(script)
			return err
		},
	}
}
