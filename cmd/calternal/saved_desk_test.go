//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// A desk is a folder with its own configuration and state, in which shell lines run.
type desk struct {
	t   *testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) *desk {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	d := &desk{t: t, dir: dir}
	d.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TZ=UTC", "GORACE=atexit_sleep_ms=0", "SAMPLE=" + absolute(t, sampleRegistry),
		"CALTERNAL_CONFIG_DIR=" + d.path("config"), "CALTERNAL_STATE_DIR=" + d.path("state"), "DBUS_SESSION_BUS_ADDRESS=unix:path=" + d.path("no-bus")}
	return d
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

// aim makes a server the target.
func (d *desk) aim(url, token string) {
	d.env = append(d.env, "CALTERNAL_SERVER="+url, "CALTERNAL_TOKEN_SERVER="+url, "CALTERNAL_TOKEN="+token)
}

func (d *desk) write(name, content string) {
	d.t.Helper()
	check(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	check(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d *desk) read(name string) string {
	d.t.Helper()
	content, err := os.ReadFile(d.path(name))
	check(d.t, err)
	return string(content)
}

// try runs lines up to the first that fails.
func (d *desk) try(lines string) (stdout, stderr string, code int) {
	d.t.Helper()
	var out, diagnostics strings.Builder
	cmd := exec.CommandContext(proctest.Timeout(d.t), "sh", "-ec", lines)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.dir, d.env, &out, &diagnostics
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(d.t, err)
	}
	return out.String(), diagnostics.String(), cmd.ProcessState.ExitCode()
}

// run returns the output of lines that must succeed, without its last newline.
func (d *desk) run(lines string) string {
	d.t.Helper()
	stdout, stderr, code := d.try(lines)
	if code != 0 {
		d.t.Fatalf("exit code %d from %.300s\n%.2000s\n%s", code, lines, stdout, stderr[max(0, len(stderr)-2000):])
	}
	return strings.TrimSuffix(stdout, "\n")
}
