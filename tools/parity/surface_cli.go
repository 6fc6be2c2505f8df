package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// cliSurface starts the real binary for each call, by the action's area and verb.
type cliSurface struct{ user *user }

func (s cliSurface) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	return runAction(s.user.command(ctx, "action", action.Area, action.Verb), action.Mutates, input)
}

func (cliSurface) close() {}

// runAction completes the command line of an action, and runs it.
func runAction(cmd *exec.Cmd, mutates bool, input json.RawMessage) (json.RawMessage, error) {
	cmd.Args = append(cmd.Args, "--input", "-", "--json")
	if mutates {
		cmd.Args = append(cmd.Args, "--confirm")
	}
	cmd.Stdin = bytes.NewReader(input)
	result, err := cmd.Output()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return result, err
	}
	if report := gjson.GetBytes(exit.Stderr, "error"); report.Get("http.status").Exists() {
		return nil, &refusal{int(report.Get("http.status").Int()), report.Get("message").Str}
	}
	return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
}
