package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A home is a throwaway data folder, with a real 'calternal serve' on it.
type home struct {
	// url names localhost, where a browser offers passkeys without TLS.
	url string
	// dir is scratch space that goes with the Home.
	dir string
	// root is the source tree.
	root string

	binary string
	server *exec.Cmd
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
	h := &home{root: root, binary: binary}
	if h.dir, err = os.MkdirTemp("", "parity-home-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			h.close()
		}
	}()
	if template != "" {
		if err := os.CopyFS(filepath.Join(h.dir, "data"), os.DirFS(template)); err != nil {
			return nil, err
		}
	}
	if err := h.serve(ctx); err != nil {
		return nil, err
	}
	created, err := h.local(ctx, "create_token", object{"name": "parity", "scopes": []string{"data", "account", "admin"}})
	return &user{home: h, name: "owner", token: created.Get("token").Str}, err
}

func (h *home) serve(ctx context.Context) error {
	log, err := os.Create(filepath.Join(h.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := h.command(ctx, "serve", filepath.Join(h.dir, "data"), "--listen", "127.0.0.1:0")
	server.Stderr = log
	stdout, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	h.server = server
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	port, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on http://127.0.0.1:")
	if !ok {
		text, err := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("the server did not start: %s%s", line, text), err)
	}
	h.url = "http://localhost:" + port
	return nil
}

// command never sees the profiles, credentials or target of whoever runs the check.
func (h *home) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "CALTERNAL_") })
	cmd.Env = append(cmd.Env, "TZ=UTC", "CALTERNAL_CONFIG_DIR="+filepath.Join(h.dir, "config"), "CALTERNAL_STATE_DIR="+filepath.Join(h.dir, "state"))
	return cmd
}

func (h *home) localCommand(ctx context.Context, args ...string) *exec.Cmd {
	return h.command(ctx, append([]string{"--local", filepath.Join(h.dir, "data")}, args...)...)
}

// command is signed in to the Home's server.
func (u *user) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := u.home.command(ctx, args...)
	cmd.Env = append(cmd.Env, "CALTERNAL_SERVER="+u.home.url, "CALTERNAL_TOKEN_SERVER="+u.home.url, "CALTERNAL_TOKEN="+u.token)
	return cmd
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
		_ = h.server.Process.Kill()
		_ = h.server.Wait()
	}
	_ = os.RemoveAll(h.dir)
}
