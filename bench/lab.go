package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A lab is what every suite shares: the release binary, and scratch folders that stand in
// for the user's own, so that no measured program sees real configuration or credentials.
type lab struct {
	options
	scratch string // the binary, and HOME for every process
	homes   string // data folders
}

func newLab(o options) (*lab, error) {
	homes, err := os.MkdirTemp(o.data, "calternal-bench-")
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with -data", err)
	}
	scratch, err := os.MkdirTemp("", "calternal-bench-")
	if err != nil {
		return nil, errors.Join(err, os.Remove(homes))
	}
	return &lab{options: o, scratch: scratch, homes: homes}, nil
}

func (l *lab) close() {
	if err := errors.Join(os.RemoveAll(l.scratch), os.RemoveAll(l.homes)); err != nil {
		progress("could not clean up: %v", err)
	}
}

// need fails unless a suite's programs are all on PATH.
func need(programs ...string) error {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; this suite needs %s", err, strings.Join(programs, ", "))
		}
	}
	return nil
}

func (l *lab) binary() string { return filepath.Join(l.scratch, "calternal") }

// build compiles the binary with the flags of goreleaser.yaml, and installs it.
func (l *lab) build(ctx context.Context) error {
	progress("building calternal")
	linked := l.binary() + ".linked"
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", linked,
		"github.com/calternal/calternal/cmd/calternal")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, out)
	}
	// The peers are installed programs. Linux maps the linker's own output in larger
	// pieces while it is cached, and counts about 4 MiB more of it as resident.
	return exec.CommandContext(ctx, "install", linked, l.binary()).Run()
}

// process prepares a program to run with only PATH, a scratch HOME and env.
func (l *lab) process(ctx context.Context, env, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = l.scratch
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.scratch}, env...)
	return cmd
}

// calternal is a command for the release binary, whose output must contain want.
func (l *lab) calternal(want string, args ...string) *command {
	return &command{args: append([]string{l.binary()}, args...), want: want}
}

// A remote is a running `calternal serve` and a token for it.
type remote struct {
	url, token string
	stop       func()
}

// serve starts a server for the data folder on a free loopback port.
func (l *lab) serve(ctx context.Context, dir string) (*remote, error) {
	token, _, err := l.run(ctx, l.calternal("", "--local", dir, "token", "create", "--name", "bench", "--jq", ".token"))
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	cmd := l.process(ctx, nil, []string{l.binary(), "serve", dir, "--listen", "127.0.0.1:0"})
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("start the server: %w", err)
	}
	stop := func() {
		cancel()
		_ = cmd.Wait() // it reports the kill that cancel asked for
	}

	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !ok {
		stop()
		return nil, fmt.Errorf("the server printed %q instead of its address\n%s", line, &log)
	}
	return &remote{url: url, token: strings.TrimSpace(token), stop: stop}, nil
}

// signIn points a calternal command at the server.
func (r *remote) signIn(c *command) *command {
	c.env = append(c.env, "CALTERNAL_SERVER="+r.url, "CALTERNAL_TOKEN_SERVER="+r.url, "CALTERNAL_TOKEN="+r.token)
	return c
}

// authorization is the header that a peer sends to the server.
func (r *remote) authorization() string { return "Authorization: Bearer " + r.token }
