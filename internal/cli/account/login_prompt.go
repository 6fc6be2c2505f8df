package account

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
)

const maxTokenInput = 16 << 10

// readToken reads standard input or, on a terminal, prompts without echo.
func readToken(ctx context.Context, a *app.App, server string, o loginOptions) (string, error) {
	stdin, isFile := a.Stdin.(*os.File)
	atTerminal := isFile && term.IsTerminal(int(stdin.Fd()))
	switch {
	case atTerminal && !o.nonInteractive:
		return prompt(ctx, a, int(stdin.Fd()), "Token for "+server)
	case atTerminal:
		return "", failure.New(failure.Unauthenticated, "signing in to %s needs a token", server).
			WithHint("pipe one to 'calternal login %s --with-token'; on the server's machine, "+
				"'calternal --local DIR token create --name NAME' makes one", output.ShellQuote(server))
	}
	text, err := a.ReadText(ctx, "-", maxTokenInput)
	if failure.Is(err, failure.InvalidInput) {
		err = failure.From(err).WithHint("give the token alone, on one line")
	}
	return string(text), err
}

// readSecret reads one line from a file or, for "-", from standard input or a prompt.
func readSecret(ctx context.Context, a *app.App, file, what string, o loginOptions) (text string, err error) {
	stdin, isFile := a.Stdin.(*os.File)
	switch atTerminal := file == "-" && isFile && term.IsTerminal(int(stdin.Fd())); {
	case !atTerminal:
		var data []byte
		data, err = a.ReadText(ctx, file, maxTokenInput)
		text = string(data)
	case !o.nonInteractive:
		text, err = prompt(ctx, a, int(stdin.Fd()), what)
	}
	if text = strings.TrimRight(text, "\r\n"); err == nil && (text == "" || strings.ContainsAny(text, "\r\n")) {
		err = failure.New(failure.Usage, "%s does not hold the %s alone, on one line", app.FileLabel(file), strings.ToLower(what))
	}
	return text, err
}

func prompt(ctx context.Context, a *app.App, fd int, what string) (string, error) {
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// After Ctrl-C the read is abandoned, and would leave echo off.
	defer func() {
		_ = term.Restore(fd, state)
		fmt.Fprintln(a.Stderr)
	}()
	fmt.Fprintf(a.Stderr, "%s (not shown): ", output.Clean(what))
	text, err := app.Interruptible(ctx, func() ([]byte, error) {
		// A terminal that closes gives no token, which is reported as such.
		typed, _ := term.ReadPassword(fd)
		return typed, nil
	})
	return string(text), err
}
