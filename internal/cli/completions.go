package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
)

func newCompletionsCommand(a *app.App) *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "elvish", "powershell"}
	return &cobra.Command{
		Use: "completions " + strings.Join(shells, "|"),
		Long: `Print a shell's completion script. It completes commands, areas, verbs, flags
and their allowed values, and uses no network or keyring.`,
		Example: `source <(calternal completions bash)          # in ~/.bashrc
source <(calternal completions zsh)           # in ~/.zshrc, after compinit
calternal completions fish | source           # in config.fish
eval (calternal completions elvish | slurp)   # in rc.elv
calternal completions powershell | Out-String | Invoke-Expression`,
		Args:      app.Args("SHELL"),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(shells, args[0]) {
				return app.Unknown("shell", args[0], shells, "choose one of "+strings.Join(shells, ", "))
			}
			if a.Printer().Machine() {
				return failure.New(failure.Usage, "a completion script is not JSON").WithHint("leave out --json and --jq")
			}
			return writeCompletions(a.Stdout, cmd.Root(), args[0])
		},
	}
}

// writeCompletions prints a script that holds no command names: it asks the
// binary, so it stays right for every version and registry.
func writeCompletions(w io.Writer, root *cobra.Command, shell string) error {
	switch shell {
	case "bash":
		return root.GenBashCompletionV2(w, true)
	case "zsh":
		return root.GenZshCompletion(w)
	case "fish":
		return root.GenFishCompletion(w, true)
	case "powershell":
		return root.GenPowerShellCompletionWithDesc(w)
	default:
		_, err := io.WriteString(w, elvishCompletions)
		return err
	}
}

// elvishCompletions speaks Cobra's protocol: a candidate and its description on
// each line, then a directive, in which 0 and 16 ask for file and folder names.
const elvishCompletions = `# elvish completion for calternal
use re
use str

set edit:completion:arg-completer[calternal] = {|program @words|
    var @lines = ((external $program) __complete $@words)
    var flag = ''
    re:find '^--[^=]+=' $words[-1] | each {|match| set flag = $match[text] }
    for line $lines[..-1] {
        var name @about = (str:split "\t" $line)
        edit:complex-candidate $flag$name &code-suffix=' ' &display=(str:join '  ' [$name $@about])
    }
    if (and (== (count $lines) 1) (has-value [:0 :16] $lines[-1])) {
        edit:complete-filename $words[-1]
    }
}
`
