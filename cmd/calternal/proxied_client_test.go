//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

const mebibyte = 1 << 20

// A proxiedClient runs commands through a proxy that can stop them at any byte.
// It inspects the Home over plain HTTP, so that a bug in the client cannot hide itself.
type proxiedClient struct {
	*proctest.Workspace
	origin string // the server itself
	token  string
	proxy  *faultproxy.Proxy
	url    string   // what the client is given
	flags  []string // on every command
}

// newProxiedClient sends clients to front, which is the server or a reverse proxy for it.
func newProxiedClient(t *testing.T, origin, token, front string) *proxiedClient {
	proxy, err := faultproxy.Start(front, 0)
	check(t, err)
	t.Cleanup(proxy.Close)
	return &proxiedClient{Workspace: proctest.NewWorkspace(t), origin: origin, token: token, proxy: proxy, url: proxy.URL()}
}

func (c *proxiedClient) command(args ...string) *exec.Cmd {
	return c.With(proctest.Target(c.url, c.token)...).Command(slices.Concat(args, c.flags)...)
}

// run requires success, and returns stdout.
func (c *proxiedClient) run(args ...string) string {
	c.Helper()
	return c.exits(0, args...)
}

func (c *proxiedClient) exits(code int, args ...string) string {
	c.Helper()
	return c.Exits(code, c.command(args...))
}

// A pausedCommand is one whose stream the proxy has stopped.
type pausedCommand struct {
	cmd     *exec.Cmd
	output  bytes.Buffer
	exited  chan struct{}
	proceed func() // lets its stream go on
	release func() // cuts its connections, and lets new ones through
}

// pauseAt starts a command and returns once n bytes have gone one way. It returns
// nil if the command succeeded with fewer.
func (c *proxiedClient) pauseAt(direction faultproxy.Direction, n int64, args ...string) *pausedCommand {
	c.Helper()
	reached, released := make(chan struct{}), make(chan struct{})
	c.proxy.After(direction, n, func() {
		close(reached)
		select {
		case <-released:
		case <-c.Context().Done():
		}
	})
	h := &pausedCommand{cmd: c.command(args...), exited: make(chan struct{})}
	h.cmd.Stdout, h.cmd.Stderr = &h.output, &h.output
	h.proceed = sync.OnceFunc(func() { close(released) })
	h.release = func() {
		c.proxy.Cut()
		h.proceed()
	}
	check(c.T, h.cmd.Start())
	go func() {
		_ = h.cmd.Wait() // The outcome stays in ProcessState.
		close(h.exited)
	}()
	select {
	case <-reached:
		return h
	case <-h.exited:
		c.proxy.After(direction, 0, nil)
		c.finish(h)
		return nil
	}
}

// kill is kill -9.
func (h *pausedCommand) kill() {
	_ = h.cmd.Process.Kill() // After the last byte, it may have exited by itself.
	<-h.exited
	h.release()
}

// finish releases a client, which must then succeed without being run again.
func (c *proxiedClient) finish(h *pausedCommand) {
	c.Helper()
	h.release()
	if <-h.exited; !h.cmd.ProcessState.Success() {
		c.Fatalf("%q ended with %v\n%s", h.cmd.Args[1:], h.cmd.ProcessState, &h.output)
	}
}

// traffic is how many bytes go one way during work.
func (c *proxiedClient) traffic(direction faultproxy.Direction, work func()) int64 {
	before := c.proxy.Bytes(direction)
	work()
	return c.proxy.Bytes(direction) - before
}

// sums maps the slash-separated names of files to their SHA-256.
type sums map[string]string

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// writeRandom fills files of the given sizes with noise that depends on the seed.
func (c *proxiedClient) writeRandom(folder string, seed int, sizes map[string]int) sums {
	written := sums{}
	for name, size := range sizes {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, name))).Read(content) // It never fails.
		path := filepath.Join(c.Path(folder), name)
		check(c.T, os.MkdirAll(filepath.Dir(path), 0o700))
		check(c.T, os.WriteFile(path, content, 0o600))
		written[name] = sum(content)
	}
	return written
}

// local is every file below a folder, hidden ones too.
func (c *proxiedClient) local(folder string) sums {
	if _, err := os.Stat(c.Path(folder)); os.IsNotExist(err) {
		return sums{}
	}
	return c.sumsOf(os.DirFS(c.Path(folder)))
}

// unzipped is every file below a folder of an archive, which must be whole.
func (c *proxiedClient) unzipped(archive, folder string) sums {
	c.Helper()
	reader, err := zip.OpenReader(c.Path(archive))
	check(c.T, err)
	defer reader.Close()
	inside, err := fs.Sub(reader, folder)
	check(c.T, err)
	return c.sumsOf(inside)
}

func (c *proxiedClient) sumsOf(files fs.FS) sums {
	found := sums{}
	check(c.T, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		found[name] = sum(content)
		return err
	}))
	return found
}

// remote is every file below a folder of the Home, by the bytes that it serves.
func (c *proxiedClient) remote(folder string) sums {
	c.Helper()
	found := sums{}
	for cursor := ""; ; {
		page := c.fetch("/api/v1/files?recursive=true&limit=200&folder=" + url.QueryEscape(folder) + cursor)
		for _, item := range gjson.GetBytes(page, `items.#(kind!="folder")#.path`).Array() {
			found[strings.TrimPrefix(item.Str, folder+"/")] = sum(c.fetch("/api/v1/files/content/" + url.PathEscape(item.Str)))
		}
		next := gjson.GetBytes(page, "next_cursor").Str
		if next == "" {
			return found
		}
		cursor = "&cursor=" + url.QueryEscape(next)
	}
}

// fetch returns nil for what does not exist.
func (c *proxiedClient) fetch(route string) []byte {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, c.origin+route, nil)
	check(c.T, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	reply, err := http.DefaultClient.Do(request)
	check(c.T, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	check(c.T, err)
	if reply.StatusCode == http.StatusNotFound {
		return nil
	} else if reply.StatusCode != http.StatusOK {
		c.Fatalf("GET %s: %s: %s", route, reply.Status, body)
	}
	return body
}

// wantFiles requires exactly the wanted files, so it also finds stray ones.
func (c *proxiedClient) wantFiles(got, want sums) {
	c.Helper()
	both := maps.Clone(want)
	maps.Copy(both, got)
	for name := range both {
		if got[name] != want[name] {
			c.Errorf("%s has the SHA-256 %.8q, want %.8q", name, got[name], want[name])
		}
	}
	if c.Failed() {
		c.FailNow()
	}
}
