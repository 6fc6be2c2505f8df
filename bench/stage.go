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

// A site is a Home with a server of its own.
type site struct {
	*remote
	dir string
}

// newSite serves an empty Home, at the far end of a round trip if that is not zero.
func (l *lab) newSite(ctx context.Context, roundTrip time.Duration) (*site, error) {
	dir, err := os.MkdirTemp(l.homes, "home-")
	if err != nil {
		return nil, err
	}
	r, err := l.serve(ctx, dir)
	if err != nil {
		return nil, err
	}
	far, err := r.behind(roundTrip)
	if err != nil {
		r.stop()
		return nil, err
	}
	return &site{dir: dir, remote: &remote{url: far.url, token: r.token, stop: func() { far.stop(); r.stop() }}}, nil
}

// siteWith serves a Home that holds the payload.
func (l *lab) siteWith(ctx context.Context, p *payload) (*site, error) {
	s, err := l.newSite(ctx, 0)
	if err != nil {
		return nil, err
	}
	if _, _, err := l.run(ctx, l.put(p)(s)); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// behind is the same server with a round trip before it; its stop ends only the delay.
// Without a delay there is no proxy to take a share of the cores.
func (r *remote) behind(roundTrip time.Duration) (*remote, error) {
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
func (l *lab) upload(p *payload, roundTrip time.Duration, send func(*site) *command) *command {
	return &command{stage: func(ctx context.Context, c *command) (func() error, error) {
		s, err := l.newSite(ctx, roundTrip)
		if err != nil {
			return nil, err
		}
		sender := send(s)
		c.args, c.env = sender.args, sender.env
		return func() error {
			s.stop()
			got, err := l.stored(ctx, s.dir)
			return errors.Join(err, p.matches(got), os.RemoveAll(s.dir))
		}, nil
	}}
}

// stored is the SHA-256 of each file in a data folder, by its path.
func (l *lab) stored(ctx context.Context, dir string) (map[string]string, error) {
	out, _, err := l.run(ctx, l.calternal("", "--local", dir, "action", "files", "list", "--recursive", "--all",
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
	return &command{stage: func(_ context.Context, c *command) (func() error, error) {
		dir, err := os.MkdirTemp(parent, "copy-")
		copier := copyTo(filepath.Join(dir, payloadName))
		c.args, c.env = copier.args, copier.env
		return func() error { return p.takeFrom(dir) }, err
	}}
}

func (l *lab) put(p *payload) func(*site) *command {
	return func(s *site) *command { return s.signIn(l.calternal("", p.args("put", p.path, payloadName)...)) }
}

func (l *lab) localPut(p *payload) *command {
	return l.upload(p, 0, func(s *site) *command {
		return l.calternal("", append(p.args("put", p.path, payloadName), "--local", s.dir)...)
	})
}

func (l *lab) get(p *payload, from *remote) *command {
	return intoFolder(p, l.homes, func(path string) *command {
		return from.signIn(l.calternal("", p.args("get", payloadName, path)...))
	})
}

func (l *lab) localGet(p *payload, from *site) *command {
	return intoFolder(p, l.homes, func(path string) *command {
		return l.calternal("", append(p.args("get", payloadName, path), "--local", from.dir)...)
	})
}
