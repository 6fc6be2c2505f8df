package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

// serveNewHome serves an empty Home, with this round-trip time added to its connections.
func (b *bench) serveNewHome(ctx context.Context, roundTrip time.Duration) (*remote, error) {
	dir, err := os.MkdirTemp(b.homes, "home-")
	if err != nil {
		return nil, err
	}
	r, err := b.serve(ctx, dir)
	if err != nil {
		return nil, err
	}
	far, err := r.withLatency(roundTrip)
	if err != nil {
		r.stop()
		return nil, err
	}
	return &remote{url: far.url, token: r.token, dir: dir, stop: func() { far.stop(); r.stop() }}, nil
}

// serveHomeWith serves a Home that holds the payload.
func (b *bench) serveHomeWith(ctx context.Context, p *payload) (*remote, error) {
	s, err := b.serveNewHome(ctx, 0)
	if err != nil {
		return nil, err
	}
	if _, _, err := b.run(ctx, b.put(p)(s)); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// withLatency puts a delaying proxy in front of the server. The result's stop ends only the proxy.
// Without a delay there is no proxy to take a share of the cores.
func (r *remote) withLatency(roundTrip time.Duration) (*remote, error) {
	if roundTrip == 0 {
		return &remote{url: r.url, token: r.token, stop: func() {}}, nil
	}
	proxy, err := faultproxy.Start(r.url, roundTrip)
	if err != nil {
		return nil, err
	}
	return &remote{url: proxy.URL(), token: r.token, stop: proxy.Close}, nil
}

// upload sends the payload to a new Home on each run, so no run gains from content that the
// server already has. The server's own hashes of what it stored must be the payload's.
func (b *bench) upload(p *payload, roundTrip time.Duration, send func(*remote) *command) *command {
	return &command{setUp: func(ctx context.Context, c *command) (func() error, error) {
		s, err := b.serveNewHome(ctx, roundTrip)
		if err != nil {
			return nil, err
		}
		sender := send(s)
		c.args, c.env = sender.args, sender.env
		return func() error {
			s.stop()
			got, err := b.stored(ctx, s.dir)
			return errors.Join(err, p.matches(got), os.RemoveAll(s.dir))
		}, nil
	}}
}

// stored is the SHA-256 of each file in a data folder, by its path.
func (b *bench) stored(ctx context.Context, dir string) (map[string]string, error) {
	out, _, err := b.run(ctx, b.calternal("", "--local", dir, "action", "files", "list", "--recursive", "--all",
		"--jq", `.items[] | select(.kind != "folder") | .path + " " + .sha256`))
	sums := map[string]string{}
	for line := range strings.Lines(out) {
		path, sum, _ := strings.Cut(strings.TrimSpace(line), " ")
		sums[path] = sum
	}
	return sums, err
}

// intoFolder copies the payload to a path in a new folder below parent on each run, and then
// reads the copy back.
func intoFolder(p *payload, parent string, copyTo func(path string) *command) *command {
	return &command{setUp: func(_ context.Context, c *command) (func() error, error) {
		dir, err := os.MkdirTemp(parent, "copy-")
		copier := copyTo(filepath.Join(dir, payloadName))
		c.args, c.env = copier.args, copier.env
		return func() error { return p.takeFrom(dir) }, err
	}}
}

func (b *bench) put(p *payload) func(*remote) *command {
	return func(s *remote) *command { return s.signIn(b.calternal("", p.args("put", p.path, payloadName)...)) }
}

func (b *bench) localPut(p *payload) *command {
	return b.upload(p, 0, func(s *remote) *command {
		return b.calternal("", append(p.args("put", p.path, payloadName), "--local", s.dir)...)
	})
}

func (b *bench) get(p *payload, from *remote) *command {
	return intoFolder(p, b.homes, func(path string) *command {
		return from.signIn(b.calternal("", p.args("get", payloadName, path)...))
	})
}

func (b *bench) localGet(p *payload, from *remote) *command {
	return intoFolder(p, b.homes, func(path string) *command {
		return b.calternal("", append(p.args("get", payloadName, path), "--local", from.dir)...)
	})
}
