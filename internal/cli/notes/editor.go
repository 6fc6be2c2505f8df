package notes

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
)

// editor is a command line, which may have arguments.
type editor string

// chooseEditor falls back on the system's own only where someone can type into it.
func chooseEditor(a *app.App) (editor, error) {
	if line := cmp.Or(strings.TrimSpace(a.Getenv("VISUAL")), strings.TrimSpace(a.Getenv("EDITOR"))); line != "" {
		return editor(line), nil
	}
	if stdin, ok := a.Stdin.(*os.File); !ok || !term.IsTerminal(int(stdin.Fd())) {
		return "", failure.New(failure.Usage, "there is no terminal, and neither VISUAL nor EDITOR names an editor").
			WithHint("set one, or give the text as in 'calternal note new TITLE --body TEXT'; - in place of --body reads stdin")
	}
	if runtime.GOOS == "windows" {
		return "notepad", nil
	}
	return "vi", nil
}

// command has no context: an interrupt must not kill an editor with unsaved text.
func (e editor) command(file string) (*exec.Cmd, error) {
	if program, err := exec.LookPath(string(e)); err == nil {
		return exec.Command(program, file), nil
	}
	if runtime.GOOS != "windows" {
		// The shell reads the line, as it does for git. The file is only ever an argument.
		return exec.Command("/bin/sh", "-c", string(e)+` "$@"`, "editor", file), nil
	}
	// Double quotes group words on Windows, and a backslash is itself.
	line := csv.NewReader(strings.NewReader(string(e)))
	line.Comma, line.TrimLeadingSpace = ' ', true
	words, err := line.Read()
	if err != nil {
		return nil, err
	}
	return exec.Command(words[0], append(words[1:], file)...), nil
}

func (e editor) open(a *app.App, d draft) error {
	cmd, err := e.command(string(d))
	if err == nil {
		// A pipe on stdout is for the result alone.
		if cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Stdin, a.Stderr, a.Stderr; output.IsTerminal(a.Stdout) {
			cmd.Stdout = a.Stdout
		}
		err = cmd.Run()
	}
	if err != nil {
		return failure.New(failure.Failed, "the editor %q failed, so nothing was saved: %w", e, err).WithHint("check VISUAL and EDITOR")
	}
	return nil
}

// revise opens before in the editor, and returns the edited text. The caller must
// finish the draft, which is empty if nothing was changed.
func (e editor) revise(a *app.App, before []byte) (after []byte, d draft, err error) {
	if d, err = newDraft(a, before); err != nil {
		return nil, "", err
	}
	failed := e.open(a, d)
	if after, err = os.ReadFile(string(d)); err != nil {
		return nil, "", cmp.Or[error](failed, failure.New(failure.Failed, "cannot read the draft, so nothing was saved: %w", err))
	}
	switch {
	case bytes.Equal(after, before):
		d.discard()
		if failed == nil {
			a.Printer().Chatter("the text was not changed; an editor that opens a window must wait, as 'code --wait' does")
		}
		return before, "", failed
	case failed != nil:
		return nil, "", d.finish(failed)
	}
	return after, d, nil
}
