// Calternal is a command line for notes and other personal data, and the server
// that keeps them.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/cli/app"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to finish; the second kills it.
	context.AfterFunc(ctx, stop)
	env := app.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.Run(ctx, env, os.Args[1:]))
}
