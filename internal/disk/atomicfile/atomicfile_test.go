package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// oldFile has a name at the usual limit of length, and a mode wider than 0600.
func oldFile(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("modes, links and syncing a directory are Unix's")
	}
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 255))
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	return path
}

func TestContentIsSyncedBeforeTheRenameAndTheDirectoryAfter(t *testing.T) {
	path := oldFile(t)
	var steps []string
	must(t, write(path, []byte("new"), 0o600, func(file *os.File) error {
		synced := "directory"
		if info, _ := file.Stat(); !info.IsDir() {
			synced = content(t, file.Name())
		}
		steps = append(steps, "sync "+synced+" while the target is "+content(t, path))
		return nil
	}))
	want := []string{"sync new while the target is old", "sync directory while the target is new"}
	if !slices.Equal(steps, want) {
		t.Errorf("steps = %q, want %q", steps, want)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v, want 0600", info.Mode())
	}
}

func TestAFailedSyncLeavesOneWholeFile(t *testing.T) {
	for failAt, want := range []string{"old", "new"} {
		path, full, calls := oldFile(t), errors.New("disk full"), 0
		err := write(path, []byte("new"), 0o600, func(*os.File) error {
			if calls++; calls > failAt {
				return full
			}
			return nil
		})
		entries, _ := os.ReadDir(filepath.Dir(path))
		if got := content(t, path); !errors.Is(err, full) || got != want || len(entries) != 1 {
			t.Errorf("sync %d: error %v, content %q, %d files; want the failure, %q and 1", failAt, err, got, len(entries), want)
		}
	}
}

func TestAFailedRenameLeavesNoTemporaryFile(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "taken"), 0o700))
	err := Write(filepath.Join(dir, "taken"), []byte("new"), 0o600)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("error %v and %d files, want a failure and 1", err, len(entries))
	}
}

func TestALinkIsKept(t *testing.T) {
	path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(path, link))
	must(t, Write(link, []byte("new"), 0o600))
	if _, err := os.Readlink(link); err != nil || content(t, path) != "new" {
		t.Errorf("link: %v; its file holds %q", err, content(t, path))
	}
}
