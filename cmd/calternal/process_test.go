//go:build unix

package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

func TestInterruptEndsAWait(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7200")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	cmd := calternal(t, server.URL, "action", "files", "get", "1", "a")
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	await(t, stderr, "waiting 30s")
	interrupt(t, cmd, 130)
}

func TestInterruptedWriteHasAnUnknownOutcome(t *testing.T) {
	arrived, arrive := context.WithCancel(proctest.Timeout(t))
	defer arrive()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrive()
		<-r.Context().Done()
	}))
	defer server.Close()
	cmd := calternal(t, server.URL, "action", "tasks", "delete", "t1", "--confirm")
	check(t, cmd.Start())
	<-arrived.Done()
	interrupt(t, cmd, 7)
}

func TestInterruptEndsAReadOfStdin(t *testing.T) {
	cmd := calternal(t, "", "action", "run", "update_task", "--input", "-", "--dry-run")
	stdin, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	// This is more than a pipe holds, so the write ends only once it is being read.
	_, err = stdin.Write(make([]byte, 100<<10))
	check(t, err)
	interrupt(t, cmd, 130)
}

func TestSecondInterruptKills(t *testing.T) {
	// Nobody reads the rest of this output, so the command cannot finish.
	cmd := calternal(t, "", "version", "--jq", `"x" * 1000000`)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	await(t, stdout, "x")
	go func() {
		for cmd.Process.Signal(os.Interrupt) == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if err := cmd.Wait(); err == nil || err.Error() != "signal: interrupt" {
		t.Errorf("ended with %v, want the signal", err)
	}
}

// sampleWorkspace returns a workspace whose commands use the sample registry.
func sampleWorkspace(t *testing.T) *proctest.Workspace {
	return proctest.NewWorkspace(t).With("CALTERNAL_REGISTRY=" + absolute(t, sampleRegistry))
}

// calternal prepares a command for a fake server.
func calternal(t *testing.T, server string, args ...string) *exec.Cmd {
	return sampleWorkspace(t).With(proctest.Target(server, "mock-token")...).Command(args...)
}

func interrupt(t *testing.T, cmd *exec.Cmd, want int) {
	t.Helper()
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		t.Errorf("ended with %v, want exit code %d", err, want)
	}
}

// await reads r until text appears, and returns what it read.
func await(t *testing.T, r io.Reader, text string) string {
	t.Helper()
	seen, chunk := "", make([]byte, 4096)
	for !strings.Contains(seen, text) {
		n, err := r.Read(chunk)
		if err != nil {
			t.Fatalf("no %q in %q: %v", text, seen, err)
		}
		seen += string(chunk[:n])
	}
	return seen
}
