//go:build unix

package scan

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestUnreadableIsUnseen(t *testing.T) {
	// Permissions do not bind root, so the process is nobody for this test.
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(65534))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
	root := t.TempDir()
	for _, name := range []string{"file", "closed/a", "listed/a", "ok"} {
		write(t, root, name, "x")
	}
	for name, mode := range map[string]os.FileMode{"file": 0, "closed": 0, "listed": 0o400} {
		must(t, os.Chmod(filepath.Join(root, name), mode))
		t.Cleanup(func() { _ = os.Chmod(filepath.Join(root, name), 0o700) })
	}
	r := scan(t, root, nil)
	same(t, paths(r), []string{"listed", "ok"})
	same(t, r.Unseen, []string{"closed", "file", "listed/a"})
	same(t, len(r.Problems), 3)
}
