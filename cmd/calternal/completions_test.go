//go:build unix

package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

type shell struct {
	name, script string
	// start runs it with no user's settings, and rc loads the script at $SCRIPT.
	start  []string
	rcFile string
	rc     string
}

func shells() []shell {
	return []shell{
		{"bash", "calternal.bash", []string{"bash", "--noprofile", "--rcfile", "rc", "-i"}, "rc",
			`source "$SCRIPT"; PS1='ready> '`},
		{"zsh", "_calternal", []string{"zsh", "-d", "-i"}, ".zshrc",
			`fpath=(${SCRIPT:h} $fpath); autoload -U compinit; compinit -u; PS1='ready> '`},
		{"fish", "calternal.fish", []string{"fish", "--no-config", "-i", "-C", "source rc"}, "rc",
			`source $SCRIPT; fish_default_key_bindings; function fish_prompt; echo 'ready> '; end`},
		{"elvish", "calternal.elv", []string{"elvish", "-rc", "rc", "-sock", "none/sock", "-db", "none/db"}, "rc",
			`eval (slurp < $E:SCRIPT); set edit:prompt = { put 'ready> ' }
			set edit:insert:binding[Tab] = { edit:completion:start; edit:completion:accept }`},
		{"powershell", "calternal.ps1", []string{"pwsh", "-NoProfile", "-NonInteractive", "-File", "rc.ps1"}, "rc.ps1",
			`. $env:SCRIPT
			foreach ($typed in Get-Content lines) {
				$line, $rest = $typed.Split("` + "`t" + `")
				foreach ($more in $rest) {
					$found = TabExpansion2 $line $line.Length
					$line = $line.Substring(0, $found.ReplacementIndex) + $found.CompletionMatches[0].CompletionText + $more
				}
				Invoke-Expression $line
			}`},
	}
}

func (s shell) path(t *testing.T) string {
	return absolute(t, filepath.Join("..", "..", "completions", s.script))
}

func TestCompletionScriptsAreCurrent(t *testing.T) {
	for _, s := range shells() {
		want, err := proctest.NewWorkspace(t).Command("completions", s.name).Output()
		check(t, err)
		if got, _ := os.ReadFile(s.path(t)); !bytes.Equal(got, want) {
			t.Errorf("completions/%s is not what the binary prints", s.script)
		}
	}
}

// Each shell completes a line and then runs it, which proves that every
// candidate arrived as one correctly quoted argument.
func TestCompletionInRealShells(t *testing.T) {
	const head, tail = "calternal action tasks update t1 ", " --dry-run --jq .body.list >> got"
	for _, s := range shells() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			proctest.Require(t, s.start[0])
			space := cmp.Or(map[string]string{"powershell": "` ", "elvish": "' '"}[s.name], `\ `)
			substitution := cmp.Or(map[string]string{"fish": "x(sh log)", "elvish": "x(sh log)"}[s.name], `"x$(sh log)"`)
			// After a final slash, fish leaves the quote open for more of a path.
			closing := map[string]string{"fish": "'"}[s.name]
			lines := []string{
				"calternal act\t tas\t upd\t t1 --lis\t Inb\t" + tail,
				head + "--list Gar\t" + tail,
				head + "--list Garden" + space + "pl\t" + tail,
				head + "--list=Wo\t" + tail,
				head + "--list 'Garden pl\t" + closing + tail,
				head + "--input-file inp\t" + tail,
				// Completion must not run this, so it adds to the file once.
				head + "--title=" + substitution + " --list Inb\t" + tail,
			}
			const want = "Inbox\nGarden plans/\nGarden plans/\nWork\nGarden plans/\nWork\nran\nInbox\n"
			if got, screen := s.enter(t, lines); got != want {
				t.Errorf("got %q, want %q; the shell showed:\n%s", got, want, screen)
			}
		})
	}
}

// powerShellEnv keeps PowerShell off the network and independent of the machine's locale data.
func powerShellEnv() []string {
	return []string{"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
}

// enter types lines, and returns the file that they wrote and the screen.
func (s shell) enter(t *testing.T, lines []string) (got, screen string) {
	w := sampleWorkspace(t).With("TERM=xterm", "SCRIPT="+s.path(t)).With(powerShellEnv()...)
	w.Write(s.rcFile, s.rc+"\n")
	w.Write("input.json", `{"body":{"list":"Work"}}`)
	w.Write("log", "echo ran >> got; echo x")
	cmd := w.CommandContext(proctest.Timeout(t), s.start[0], s.start[1:]...)
	if s.name == "powershell" {
		// Its line editor needs a terminal that answers, so call what Tab calls.
		w.Write("lines", strings.Join(lines, "\n"))
		shown, _ := cmd.CombinedOutput()
		screen = string(shown)
	} else {
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200})
		check(t, err)
		defer terminal.Close()
		screen = await(t, terminal, "ready>")
		_, err = io.WriteString(terminal, strings.Join(lines, "; ")+"; exit\r")
		check(t, err)
		// Reading ends with an error when the shell exits.
		shown, _ := io.ReadAll(terminal)
		screen += string(shown)
		_ = cmd.Wait()
	}
	written, _ := os.ReadFile(w.Path("got"))
	return string(written), screen
}
