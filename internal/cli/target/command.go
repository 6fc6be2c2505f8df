package target

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
)

const (
	// commandWait leaves time to unlock a password manager.
	commandWait      = 2 * time.Minute
	maxCommandOutput = 16 << 10
)

// runTokenCommand returns what a command of the system's shell prints. The command gets
// no stdin, which belongs to the call that needs the token. No failure repeats the
// command or its output.
func (r *Resolver) runTokenCommand(caller context.Context, grant *config.Grant) (string, error) {
	ctx, cancel := context.WithTimeout(caller, commandWait)
	defer cancel()
	shell := []string{"sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"powershell", "-NoProfile", "-Command"}
	}
	process := exec.CommandContext(ctx, shell[0], append(shell[1:], grant.Command)...)
	process.Dir = grant.Dir
	if _, err := os.Stat(grant.Dir); err != nil {
		// A command with no relative path must outlive the folder that it was typed in.
		if process.Dir, err = os.UserHomeDir(); err != nil {
			return "", err
		}
	}
	var output boundedOutput
	// An agent that the command starts may keep its output open.
	process.Stdout, process.Stderr, process.WaitDelay = &output, r.env.Stderr, time.Second
	err := process.Run()
	if caller.Err() != nil {
		return "", caller.Err()
	}
	var text []byte
	if output.overflowed || process.ProcessState != nil && process.ProcessState.Success() {
		text, err = textfile.Read(strings.NewReader(output.text.String()), maxCommandOutput)
	}
	if err != nil {
		return "", failure.New(failure.Unauthenticated, "the token command failed: %w", err).
			WithHint("check that it prints a token alone, or choose another with %s", r.login(" --token-command COMMAND"))
	}
	token, err := r.cleanToken(string(text), "the token command's output")
	if err != nil {
		return "", failure.New(failure.Unauthenticated, "%w", err).WithHint("it must print the token alone, on one line")
	}
	return token, nil
}

// boundedOutput stops a command once it has printed too much.
type boundedOutput struct {
	text       strings.Builder
	overflowed bool
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if b.overflowed = b.text.Len() > maxCommandOutput; b.overflowed {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(p)
}
