package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/proctest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// cmdExits is `exits N PROGRAM ARG...`: exec, with an exact exit code.
func cmdExits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM ARG...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

// cmdCapture is `capture VAR [PATH]`: it sets VAR to the last stdout, or to
// the value at a gjson path in it.
func cmdCapture(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 1 || len(args) > 2 {
		ts.Fatalf("usage: capture VAR [PATH]")
	}
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) == 2 {
		found := gjson.Get(value, args[1])
		if !gjson.Valid(value) || !found.Exists() {
			ts.Fatalf("stdout is not JSON with %s", args[1])
		}
		value = found.String()
	}
	ts.Setenv(args[0], value)
}

// cmdFill is `fill FILE TEXT [COUNT TEXT]...`: it writes what an archive cannot
// hold. Each TEXT takes Go's escapes, and is repeated COUNT times.
func cmdFill(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 || len(args)%2 != 0 {
		ts.Fatalf("usage: fill FILE TEXT [COUNT TEXT]...")
	}
	name := args[0]
	args[0] = "1"
	var content strings.Builder
	for i := 0; i < len(args); i += 2 {
		count, err := strconv.Atoi(args[i])
		ts.Check(err)
		text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[i+1], `"`, `\"`) + `"`)
		ts.Check(err)
		content.WriteString(strings.Repeat(text, count))
	}
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content.String()), 0o600))
}

type testKey struct{}

// cmdServer is `server`: it starts a real server for this script and makes it
// the target. $URL is its address, and $TOKEN has every scope.
func cmdServer(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 0 {
		ts.Fatalf("usage: server")
	}
	server := servertest.Start(ts.Value(testKey{}).(testing.TB))
	ts.Setenv("URL", server.URL)
	ts.Setenv("TOKEN", server.Token)
	signIn(ts, server.URL, server.Token)
}

func signIn(ts *testscript.TestScript, url, token string) {
	for _, variable := range proctest.Target(url, token) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}
