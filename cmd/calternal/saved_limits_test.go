//go:build unix

package main

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// A sizeLimit is the most bytes that a file may hold, as the manual states it.
type sizeLimit struct {
	name string
	most int
	// The file is head, as much of filler (a space if empty) as it takes, and tail.
	path, head, filler, tail string
	lines                    string
	// Past the limit, lines end with this code and name this cause.
	code  int
	cause string
}

func sizeLimits() []sizeLimit {
	const (
		kibibyte    = 1 << 10
		emptyChange = `{"headers":{"Idempotency-Key":"one"},"body":{"operation":"create","path":"/Bot/Plan.md","content":""}}`
		openAPI     = `{"openapi": "3.1.0", "paths": {"/dishes": {"get": {}}}}`
	)
	return []sizeLimit{
		{name: "input", most: 128 * kibibyte, head: `{"body":{"title":"Plan","body":"`, filler: "x", tail: `"}}`,
			lines: "calternal action notes create --input-file file --dry-run", code: 2, cause: "128 KiB"},
		{name: "batch line", most: 132 * kibibyte, head: `{"action": "list_notes"`, tail: "}",
			lines: "calternal action batch file --dry-run", code: 8, cause: "132 KiB"},
		{name: "configuration", most: mebibyte, path: "config/config.json", head: `{"version": 1}`,
			lines: "calternal profile list", code: 1, cause: "1 MiB"},
		{name: "outbox change", most: 128*kibibyte - len(emptyChange), filler: "x",
			lines: "calternal outbox add create /Bot/Plan.md file --key one --dry-run", code: 2, cause: "128 KiB"},
		{name: "OpenAPI document", most: 64 * mebibyte, head: openAPI,
			lines: "calternal registry import file --output api.json", code: 2, cause: "64 MiB"},
		{name: "Taskwarrior export", most: 32 * mebibyte, head: "[", tail: "]", filler: " ",
			lines: "calternal task import file --dry-run", code: 2, cause: "32 MiB"},
		{name: "Note", most: 64 * mebibyte, filler: "x",
			lines: "calternal note new Plan file --dry-run", code: 2, cause: "64 MiB"},
		{name: "MCP message", most: mebibyte + len("\r\n"), head: `{"jsonrpc": "2.0", "id": 1, "method": "ping"`, tail: "}\r\n",
			lines: "calternal mcp <file", code: 2, cause: "1 MiB"},
		{name: "ignore file", most: mebibyte, path: "folder/.calternalignore", head: "#", filler: "x",
			lines: "test -d state || calternal sync add folder Synced --name pair; calternal sync run pair --dry-run", code: 2, cause: "1 MiB"},
	}
}

// wantRefusal requires that a script ends with this exit code and names the cause.
func wantRefusal(w *proctest.Workspace, code int, cause, script string) {
	w.Helper()
	stdout, stderr, got := w.Try(w.Shell(script))
	if got != code || !strings.Contains(stdout+stderr, cause) {
		w.Errorf("exit code %d, want %d with %q, from %.300s\n%.500s\n%.500s", got, code, cause, script, stdout, stderr)
	}
}

func TestSizeLimits(t *testing.T) {
	server := servertest.Start(t)
	for _, limit := range sizeLimits() {
		t.Run(limit.name, func(t *testing.T) {
			if limit.most > 32*mebibyte && os.Getenv("CALTERNAL_TEST_LARGE") == "" {
				t.Skip("this takes some seconds; set CALTERNAL_TEST_LARGE=1")
			}
			w, path := proctest.NewWorkspace(t), cmp.Or(limit.path, "file")
			w.SignIn(server.URL, server.Token)
			fill := func(size int) {
				w.Write(path, limit.head+strings.Repeat(cmp.Or(limit.filler, " "), size-len(limit.head+limit.tail))+limit.tail)
			}
			fill(limit.most - 1)
			w.Sh(limit.lines)
			fill(limit.most)
			w.Sh(limit.lines)
			fill(limit.most + 1)
			wantRefusal(w, limit.code, limit.cause, limit.lines)
			check(t, os.Truncate(w.Path(path), int64(limit.most)*100))
			wantRefusal(w, limit.code, limit.cause, limit.lines)
		})
	}
}

func TestNumberLimits(t *testing.T) {
	server := servertest.Start(t)
	for _, limit := range []struct {
		least, most int
		line, cause string
	}{
		{1, 64, "action batch - --parallel $N", "1 to 64"},
		{1, 366, "calendar agenda --days $N", "366"},
		{1, 1000, "action notes list --limit $N", "--limit"},
		{1024, mebibyte, "mcp --max-bytes $N", "1048576"},
		{4096, 0, "put file / --chunk-size $N --dry-run", "--chunk-size"},
		{1, 64, `sync add folder$N Folder$N --name "$(head -c $N /dev/zero | tr '\0' x)"`, "up to 64"},
	} {
		t.Run(limit.line, func(t *testing.T) {
			w := proctest.NewWorkspace(t)
			w.SignIn(server.URL, server.Token)
			w.Write("file", "Text")
			with := func(n int) string { return "N=" + strconv.Itoa(n) + "; calternal " + limit.line }
			wantRefusal(w, 2, limit.cause, with(limit.least-1))
			w.Sh(with(limit.least))
			if limit.most > 0 {
				w.Sh(with(limit.most - 1))
				w.Sh(with(limit.most))
				wantRefusal(w, 2, limit.cause, with(limit.most+1))
				wantRefusal(w, 2, limit.cause, with(limit.most*1000))
			}
		})
	}
}
