//go:build linux

// Package faulttest checks, with real processes, that a kill, a full disk, a
// read-only folder or a crowd loses no acknowledged write and leaves none half
// made. It mounts nothing and needs no privilege: a limit on the size of files
// stands in for a full disk.
package faulttest

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/cli/app"
)

// These variables make the test binary into calternal, and set its faults.
const (
	asChild      = "FAULTTEST_CHILD"
	unprivileged = "FAULTTEST_UNPRIVILEGED"
	sizeLimit    = "FAULTTEST_SIZE_LIMIT"
)

// nobody is whom root becomes, since permissions do not bind root.
const nobody = 65534

func TestMain(m *testing.M) {
	if os.Getenv(asChild) == "" {
		os.Exit(m.Run())
	}
	var err error
	if size, unset := strconv.ParseUint(os.Getenv(sizeLimit), 10, 64); unset == nil {
		err = limitFiles(0, size)
	}
	if os.Getenv(unprivileged) != "" && os.Getuid() == 0 {
		err = errors.Join(err, syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody))
	}
	if err != nil {
		panic(err)
	}
	env := app.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.Run(context.Background(), env, os.Args[1:]))
}

// limitFiles makes a process's writes fail past size bytes of any file.
func limitFiles(pid int, size uint64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit); err != nil {
		return err
	}
	limit.Cur = min(size, limit.Max)
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
}

// A machine runs calternal in one folder. Its data folder is "data".
type machine struct {
	*testing.T
	dir string
	env []string
}

func newMachine(t *testing.T) machine {
	// Unlike t.TempDir, this is not inside a folder that shuts nobody out.
	dir, err := os.MkdirTemp("", "faulttest")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return machine{T: t, dir: dir, env: []string{
		asChild + "=1", "GORACE=atexit_sleep_ms=0", "HOME=" + dir, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + dir + "/no-bus",
		"CALTERNAL_CONFIG_DIR=" + dir + "/config", "CALTERNAL_STATE_DIR=" + dir + "/state",
	}}
}

// with returns m with more variables in its environment.
func (m machine) with(variables ...string) machine {
	m.env = append(m.env[:len(m.env):len(m.env)], variables...)
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.dir, name) }

// command takes arguments that are separated by spaces.
func (m machine) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.Context(), 5*time.Minute)
	m.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "/proc/self/exe", strings.Fields(line)...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// run requires success, and returns stdout.
func (m machine) run(line string) string {
	m.Helper()
	var stderr strings.Builder
	cmd := m.command(line)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		m.Fatalf("%s: %v\n%s%s", line, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// refuses requires a failure that names its cause, and then a next step.
func (m machine) refuses(line string, exit int, cause, next string) {
	m.Helper()
	cmd := m.command(line)
	out, _ := cmd.CombinedOutput()
	message, hint, _ := strings.Cut(string(out), "hint: ")
	if cmd.ProcessState.ExitCode() != exit || !strings.Contains(message, cause) || !strings.Contains(hint, next) {
		m.Errorf("%s: want exit status %d, %q and a hint with %q; got %v\n%s", line, exit, cause, next, cmd.ProcessState, out)
	}
}

func (m machine) write(name string, data []byte) {
	m.Helper()
	check(m.T, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	check(m.T, os.WriteFile(m.path(name), data, 0o600))
}

// holds requires a file's content. With nil, there must be no such file.
func (m machine) holds(name string, want []byte) {
	m.Helper()
	got, err := os.ReadFile(m.path(name))
	if errors.Is(err, fs.ErrNotExist) != (want == nil) || string(got) != string(want) {
		m.Errorf("%s has %d bytes (%v), and not the %d expected", name, len(got), err, len(want))
	}
}

// A server is a running 'calternal serve'.
type server struct {
	*exec.Cmd
	url string
}

func (m machine) serveCommand() *exec.Cmd {
	cmd := m.command("serve data --listen 127.0.0.1:0")
	cmd.Stderr = new(strings.Builder)
	return cmd
}

func (m machine) serve() server {
	m.Helper()
	s := server{Cmd: m.serveCommand()}
	stdout, err := s.StdoutPipe()
	check(m.T, err)
	check(m.T, s.Start())
	m.Cleanup(func() {
		if s.ProcessState == nil {
			m.kill(s.Cmd)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		m.Fatalf("the server did not start: %v\n%s", s.Wait(), s.Stderr)
	}
	s.url = strings.TrimPrefix(strings.TrimSpace(line), "listening on ")
	return s
}

// kill is kill -9, of a server that must not have ended by itself.
func (m machine) kill(cmd *exec.Cmd) {
	m.Helper()
	_ = cmd.Process.Kill() // the outcome is checked next
	_ = cmd.Wait()
	if log := cmd.Stderr.(*strings.Builder).String(); cmd.ProcessState.String() != "signal: killed" || strings.Contains(log, "DATA RACE") {
		m.Errorf("the server ended with %v\n%s", cmd.ProcessState, log)
	}
}

// clientOf returns m with its commands sent to s, under a new token.
func (m machine) clientOf(s server, tokenFlags string) machine {
	token := m.run("--local data token create --name test --jq .token " + tokenFlags)
	return m.with("CALTERNAL_SERVER="+s.url, "CALTERNAL_TOKEN_SERVER="+s.url, "CALTERNAL_TOKEN="+token)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
