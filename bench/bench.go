package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// A bench holds what every suite shares: the options, and the sandbox in which programs run.
type bench struct {
	options
	proctest.Sandbox
	homes string // data folders
}

func newBench(o options) (*bench, error) {
	homes, err := os.MkdirTemp(o.data, "calternal-bench-")
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with -data", err)
	}
	scratch, err := os.MkdirTemp("", "calternal-bench-")
	if err != nil {
		return nil, errors.Join(err, os.Remove(homes))
	}
	return &bench{options: o, Sandbox: proctest.NewSandbox("", scratch), homes: homes}, nil
}

func (b *bench) close() {
	if err := errors.Join(os.RemoveAll(b.Dir), os.RemoveAll(b.homes)); err != nil {
		progress("could not clean up: %v", err)
	}
}

// build compiles the binary with the flags of goreleaser.yaml, and installs it.
func (b *bench) build(ctx context.Context) error {
	progress("building calternal")
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return err
	}
	linked, err := proctest.Build(ctx, b.Path("linked"), "-trimpath", "-ldflags=-s -w")
	if err != nil {
		return err
	}
	// The peers are installed programs. Linux maps the linker's own output in larger
	// pieces while it is cached, and counts about 4 MiB more of it as resident.
	b.Binary = b.Path("calternal")
	return exec.CommandContext(ctx, "install", linked, b.Binary).Run()
}

// process prepares a program to run in the sandbox, with more environment variables.
func (b *bench) process(ctx context.Context, env, args []string) *exec.Cmd {
	return b.With(env...).CommandContext(ctx, args[0], args[1:]...)
}

// calternal is a command for the release binary, whose output must contain want.
func (b *bench) calternal(want string, args ...string) *command {
	return &command{args: append([]string{b.Binary}, args...), want: want}
}

// A remote is a running server, a token for it, and the folder that it serves.
type remote struct {
	url, token, dir string
	pid             int
	stop            func()
}

// serve starts a server for the data folder on a free loopback port.
func (b *bench) serve(ctx context.Context, dir string) (*remote, error) {
	token, _, err := b.run(ctx, b.calternal("", "--local", dir, "token", "create", "--name", "bench", "--jq", ".token"))
	if err != nil {
		return nil, err
	}
	server, err := b.Serve(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &remote{url: server.URL, token: strings.TrimSpace(token), dir: dir, pid: server.Process.Pid, stop: server.Kill}, nil
}

// signIn points a calternal command at the server.
func (r *remote) signIn(c *command) *command {
	c.env = append(c.env, proctest.Target(r.url, r.token)...)
	return c
}

// authorization is the header that a peer sends to the server.
func (r *remote) authorization() string { return "Authorization: Bearer " + r.token }

// exchange sends one request on a connection that is kept open.
func (r *remote) exchange(ctx context.Context, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + r.token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}
