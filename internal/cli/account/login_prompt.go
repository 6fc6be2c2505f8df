package account

import (
	"context"
	"fmt"
	"os"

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
		return promptForToken(ctx, a, int(stdin.Fd()), server)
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

func promptForToken(ctx context.Context, a *app.App, fd int, server string) (string, error) {
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// After Ctrl-C the read is abandoned, and would leave echo off.
	defer func() {
		_ = term.Restore(fd, state)
		fmt.Fprintln(a.Stderr)
	}()
	fmt.Fprintf(a.Stderr, "Token for %s (not shown): ", output.Clean(server))
	text, err := app.Interruptible(ctx, func() ([]byte, error) {
		// A terminal that closes gives no token, which is reported as such.
		typed, _ := term.ReadPassword(fd)
		return typed, nil
	})
	return string(text), err
}
