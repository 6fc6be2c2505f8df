//go:build linux

package faulttest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// A clientWrite is a command that writes to the client's own disk.
type clientWrite struct {
	name, line string
	folder     string // where it writes
	room       int    // a file size limit that is too small for it
	exit       int
	next       string // text that the hint must contain
	// before and after are what a reading command prints until, and once, it has succeeded.
	reads, before, after string
	// file holds old until the command has succeeded, and then want.
	file      string
	old, want []byte
	asBot     bool
}

// eachClientWrite has each command fail under a fault, which must change nothing
// and be gone on return. The same command must then succeed.
func eachClientWrite(t *testing.T, m machine, fail func(machine, clientWrite)) {
	large, unsent, old := content(0, 1<<20), content(1, 1<<20), []byte("what was there")
	m.Write("source/large", string(large))
	m.Write("unsent", string(unsent)) // The Home lacks it, so it has to be uploaded.
	m.Write("source/Inbox/text.md", "text")
	m.Write("downloads/replaced", string(old))
	m.Write("synced/mine", string(old))
	m.chownToNobody()
	m.run("--local data put -r source Files")
	s := m.Serve()
	owner, bot := m.clientOf(s, ""), m.clientOf(s, "--collection Files/Inbox --scope documents:write")
	owner.run("profile add first --local data")
	owner.run("sync add synced Files --name pair")
	bot.run("outbox add create /Files/Inbox/first.md source/Inbox/text.md --key first")
	bot.wantFailure("outbox flush", 8, "", "approv")
	m.run("--local data approvals approve " + m.run("--local data approvals list --jq .items[0].id"))

	for _, w := range []clientWrite{
		{name: "download", line: "get Files/large downloads/new", folder: "downloads", room: 300 << 10, exit: 1, next: "run the same command again",
			file: "downloads/new", want: large},
		{name: "download over a file", line: "get Files/large downloads/replaced --confirm", folder: "downloads", room: 300 << 10, exit: 1,
			next: "run the same command again", file: "downloads/replaced", old: old, want: large},
		{name: "state of an upload", line: "put unsent Copies/large --chunk-size 256KiB", folder: "state", exit: 1, next: "has room",
			reads: "ls --jq .items|length", before: "1", after: "2"},
		{name: "configuration", line: "profile add second --local data", folder: "config", room: 20, exit: 1, next: "has room",
			reads: "profile list --jq .items|length", before: "1", after: "2"},
		{name: "sync state", line: "sync run pair", folder: "state", room: 20, exit: 1, next: "has room", file: "synced/large", want: large},
		{name: "new sync pair", line: "sync add other Copies --name other", folder: "state", room: 20, exit: 1, next: "has room",
			reads: "sync status --jq .items|length", before: "1", after: "2"},
		{name: "sync download", line: "sync run other", folder: "other", room: 300 << 10, exit: 8, next: "run the same command again",
			file: "other/large", want: unsent},
		{name: "outbox flush", line: "outbox flush", folder: "state", room: 20, exit: 1, next: "free space",
			reads: "--local data ls Files/Inbox --jq .items|length", before: "1", after: "2", asBot: true},
		{name: "outbox", line: "outbox add create /Files/Inbox/second.md source/Inbox/text.md --key second", folder: "state", room: 20, exit: 1,
			next: "free space", reads: "outbox list --jq .items|length", before: "1", after: "2", asBot: true},
		{name: "backup", line: "--local data backup create downloads/backup.tar", folder: "downloads", room: 1500 << 10, exit: 1, next: "free space",
			reads: "--local data ls Files --jq .items|length", before: "3", after: "3"},
	} {
		t.Run(w.name, func(t *testing.T) {
			client := owner
			if w.asBot {
				client = bot
			}
			client = machine{&proctest.Workspace{T: t, Sandbox: client.Sandbox}}
			shows := func(printed string, data []byte) {
				if w.file != "" {
					client.wantFile(w.file, data)
				} else if got := client.run(w.reads); got != printed {
					t.Errorf("%s printed %q, want %q", w.reads, got, printed)
				}
			}
			fail(client, w)
			shows(w.before, w.old)
			client.run(w.line)
			shows(w.after, w.want)
		})
	}
	m.wantFile("synced/mine", old)
}

// chownToNobody hands the files that root has created to the unprivileged child process.
func (m machine) chownToNobody() {
	if os.Getuid() == 0 {
		m.walk(".", func(path string, _ fs.FileMode) error { return os.Chown(path, nobody, nobody) })
	}
}

func (m machine) walk(folder string, visit func(path string, mode fs.FileMode) error) {
	m.Helper()
	check(m.T, filepath.Walk(m.Path(folder), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info.Mode())
	}))
}
