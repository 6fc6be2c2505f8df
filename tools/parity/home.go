package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// A home is a throwaway data folder, with a real 'calternal serve' on it.
type home struct {
	// url names localhost, where a browser offers passkeys without TLS.
	url string
	// root is the source tree.
	root string

	sandbox proctest.Sandbox
	server  *proctest.Server
}

// A user is someone whom a surface calls as.
type user struct {
	home *home
	name string
	// token has every scope that the user's Role allows, and a fresh assertion.
	token string
	// session is the API surface's cookie, once a ceremony has given it one.
	session string
}

// startHome returns the owner of a new Home, which is empty or a copy of the data folder template.
func startHome(ctx context.Context, root, binary, template string) (_ *user, err error) {
	dir, err := os.MkdirTemp("", "parity-home-")
	if err != nil {
		return nil, err
	}
	h := &home{root: root, sandbox: proctest.NewSandbox(binary, dir)}
	defer func() {
		if err != nil {
			h.close()
		}
	}()
	if template != "" {
		if err := os.CopyFS(h.sandbox.Path("data"), os.DirFS(template)); err != nil {
			return nil, err
		}
	}
	if h.server, err = h.sandbox.Serve(ctx, "data"); err != nil {
		return nil, err
	}
	h.url = strings.Replace(h.server.URL, "127.0.0.1", "localhost", 1)
	created, err := h.local(ctx, "create_token", object{"name": "parity", "scopes": []string{"data", "account", "admin"}})
	return &user{home: h, name: "owner", token: created.Get("token").Str}, err
}

func (h *home) localCommand(ctx context.Context, args ...string) *exec.Cmd {
	return h.sandbox.CommandContext(ctx, h.sandbox.Binary, append([]string{"--local", "data"}, args...)...)
}

// command prepares a command that is signed in to the Home's server.
func (u *user) command(ctx context.Context, args ...string) *exec.Cmd {
	sandbox := u.home.sandbox.With(proctest.Target(u.home.url, u.token)...)
	return sandbox.CommandContext(ctx, sandbox.Binary, args...)
}

// local makes a change with --local.
func (h *home) local(ctx context.Context, id string, body object) (gjson.Result, error) {
	input, err := json.Marshal(object{"body": body})
	if err != nil {
		return gjson.Result{}, err
	}
	result, err := runAction(h.localCommand(ctx, "action", "run", id), true, input)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%s with --local: %w", id, err)
	}
	return gjson.ParseBytes(result), nil
}

// joinLink returns a one-time link at which a browser makes a passkey and is
// signed in. Using it ends the user's earlier browser sessions.
func (u *user) joinLink(ctx context.Context) (string, error) {
	link, err := u.home.local(ctx, "recover_passkey", object{"user": u.name})
	return link.Get("url").Str, err
}

func (h *home) close() {
	if h.server != nil {
		h.server.Kill()
	}
	_ = os.RemoveAll(h.sandbox.Dir)
}
