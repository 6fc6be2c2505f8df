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
)

const mebibyte = 1 << 20

// A trial runs real client processes in one folder, through a proxy that can
// stop them at any byte. It inspects the Home over plain HTTP, so the client
// is never the judge of its own work.
type trial struct {
	*testing.T
	dir    string
	origin string // the server itself
	token  string
	proxy  *faultproxy.Proxy
	url    string   // what the client is given
	flags  []string // on every command
}

// newTrial sends clients to front, which is the server or stands before it.
func newTrial(t *testing.T, origin, token, front string) *trial {
	proxy, err := faultproxy.Start(front, 0)
	check(t, err)
	t.Cleanup(proxy.Close)
	return &trial{T: t, dir: t.TempDir(), origin: origin, token: token, proxy: proxy, url: proxy.URL()}
}

func (tr *trial) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(patience(tr.T), "calternal", slices.Concat(args, tr.flags)...)
	cmd.Dir = tr.dir
	cmd.Env = append(environment(tr.T, tr.dir), "CALTERNAL_REGISTRY=", "CALTERNAL_STATE_DIR="+tr.path("state"),
		"CALTERNAL_SERVER="+tr.url, "CALTERNAL_TOKEN_SERVER="+tr.url, "CALTERNAL_TOKEN="+tr.token)
	return cmd
}

func (tr *trial) path(name string) string { return filepath.Join(tr.dir, name) }

// run requires success, and returns stdout.
func (tr *trial) run(args ...string) string {
	tr.Helper()
	return tr.exits(0, args...)
}

func (tr *trial) exits(code int, args ...string) string {
	tr.Helper()
	var stderr strings.Builder
	cmd := tr.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		tr.Fatalf("%q ended with %v, want exit code %d\n%s%s", args, err, code, out, &stderr)
	}
	return string(out)
}

// A held client is one whose stream the proxy has stopped.
type held struct {
	cmd     *exec.Cmd
	output  bytes.Buffer
	exited  chan struct{}
	proceed func() // lets its stream go on
	release func() // cuts its connections, and lets new ones through
}

// hold starts a command and returns once n bytes have gone one way. It returns
// nil if the command succeeded with fewer.
func (tr *trial) hold(way faultproxy.Direction, n int64, args ...string) *held {
	tr.Helper()
	reached, released := make(chan struct{}), make(chan struct{})
	tr.proxy.After(way, n, func() {
		close(reached)
		select {
		case <-released:
		case <-tr.Context().Done():
		}
	})
	h := &held{cmd: tr.command(args...), exited: make(chan struct{})}
	h.cmd.Stdout, h.cmd.Stderr = &h.output, &h.output
	h.proceed = sync.OnceFunc(func() { close(released) })
	h.release = func() {
		tr.proxy.Cut()
		h.proceed()
	}
	check(tr.T, h.cmd.Start())
	go func() {
		_ = h.cmd.Wait() // The outcome stays in ProcessState.
		close(h.exited)
	}()
	select {
	case <-reached:
		return h
	case <-h.exited:
		tr.proxy.After(way, 0, nil)
		tr.finish(h)
		return nil
	}
}

// kill is kill -9.
func (h *held) kill() {
	_ = h.cmd.Process.Kill() // After the last byte, it may have exited by itself.
	<-h.exited
	h.release()
}

// finish releases a client, which must then succeed without being run again.
func (tr *trial) finish(h *held) {
	tr.Helper()
	h.release()
	if <-h.exited; !h.cmd.ProcessState.Success() {
		tr.Fatalf("%q ended with %v\n%s", h.cmd.Args[1:], h.cmd.ProcessState, &h.output)
	}
}

// traffic is how many bytes go one way during work.
func (tr *trial) traffic(way faultproxy.Direction, work func()) int64 {
	before := tr.proxy.Bytes(way)
	work()
	return tr.proxy.Bytes(way) - before
}

// sums maps the slash-separated names of files to their SHA-256.
type sums map[string]string

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// write fills files of the given sizes with noise that depends on the seed.
func (tr *trial) write(folder string, seed int, sizes map[string]int) sums {
	written := sums{}
	for name, size := range sizes {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, name))).Read(content) // It never fails.
		path := filepath.Join(tr.path(folder), name)
		check(tr.T, os.MkdirAll(filepath.Dir(path), 0o700))
		check(tr.T, os.WriteFile(path, content, 0o600))
		written[name] = sum(content)
	}
	return written
}

// local is every file below a folder, hidden ones too.
func (tr *trial) local(folder string) sums {
	if _, err := os.Stat(tr.path(folder)); os.IsNotExist(err) {
		return sums{}
	}
	return tr.sumsOf(os.DirFS(tr.path(folder)))
}

// unzipped is every file below a folder of an archive, which must be whole.
func (tr *trial) unzipped(archive, folder string) sums {
	tr.Helper()
	reader, err := zip.OpenReader(tr.path(archive))
	check(tr.T, err)
	defer reader.Close()
	inside, err := fs.Sub(reader, folder)
	check(tr.T, err)
	return tr.sumsOf(inside)
}

func (tr *trial) sumsOf(files fs.FS) sums {
	found := sums{}
	check(tr.T, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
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
func (tr *trial) remote(folder string) sums {
	tr.Helper()
	found := sums{}
	for cursor := ""; ; {
		page := tr.fetch("/api/v1/files?recursive=true&limit=200&folder=" + url.QueryEscape(folder) + cursor)
		for _, item := range gjson.GetBytes(page, `items.#(kind!="folder")#.path`).Array() {
			found[strings.TrimPrefix(item.Str, folder+"/")] = sum(tr.fetch("/api/v1/files/content/" + url.PathEscape(item.Str)))
		}
		next := gjson.GetBytes(page, "next_cursor").Str
		if next == "" {
			return found
		}
		cursor = "&cursor=" + url.QueryEscape(next)
	}
}

// fetch returns nil for what does not exist.
func (tr *trial) fetch(route string) []byte {
	tr.Helper()
	request, err := http.NewRequestWithContext(tr.Context(), http.MethodGet, tr.origin+route, nil)
	check(tr.T, err)
	request.Header.Set("Authorization", "Bearer "+tr.token)
	reply, err := http.DefaultClient.Do(request)
	check(tr.T, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	check(tr.T, err)
	if reply.StatusCode == http.StatusNotFound {
		return nil
	} else if reply.StatusCode != http.StatusOK {
		tr.Fatalf("GET %s: %s: %s", route, reply.Status, body)
	}
	return body
}

// same requires exactly the wanted files, so it also finds litter.
func (tr *trial) same(got, want sums) {
	tr.Helper()
	both := maps.Clone(want)
	maps.Copy(both, got)
	for name := range both {
		if got[name] != want[name] {
			tr.Errorf("%s has the SHA-256 %.8q, want %.8q", name, got[name], want[name])
		}
	}
	if tr.Failed() {
		tr.FailNow()
	}
}
