// Package completions holds the completion script of each shell.
//
// A script holds no command names, and never evaluates the line being typed. It
// passes the line's words to `calternal __complete`, which prints a candidate
// and its description on each line, then Cobra's directive as ":N": 2 means no
// space after the candidate, and 4 no file names.
package completions

import "embed"

//go:embed calternal.bash _calternal calternal.fish calternal.elv calternal.ps1
var scripts embed.FS

// Shells names the shells that have a script.
func Shells() []string { return []string{"bash", "zsh", "fish", "elvish", "powershell"} }

// Script returns the script of one of Shells.
func Script(shell string) ([]byte, error) {
	switch shell {
	case "zsh":
		return scripts.ReadFile("_calternal")
	case "elvish":
		return scripts.ReadFile("calternal.elv")
	case "powershell":
		return scripts.ReadFile("calternal.ps1")
	default:
		return scripts.ReadFile("calternal." + shell)
	}
}
