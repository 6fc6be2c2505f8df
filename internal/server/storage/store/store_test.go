package store_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), dir, store.Options{Create: true, Seed: func(tx *store.Tx) error {
		return tx.Exec("CREATE TABLE words (word TEXT UNIQUE)")
	}})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(tx *store.Tx, word string) error { return tx.Exec("INSERT INTO words VALUES (?)", word) }

func wantWords(t *testing.T, s *store.Store, want ...string) {
	t.Helper()
	must(t, s.Read(t.Context(), func(tx *store.Tx) error {
		got, err := store.All(tx, store.Column[string], "SELECT word FROM words ORDER BY rowid")
		if !slices.Equal(got, want) {
			t.Errorf("stored %q, want %q", got, want)
		}
		return err
	}))
}

func TestOpenRefusesAMissingOrForeignFolder(t *testing.T) {
	dir := t.TempDir()
	if _, err := store.Open(t.Context(), filepath.Join(dir, "typo"), store.Options{}); !errors.Is(err, store.ErrNoData) {
		t.Errorf("a missing folder: %v", err)
	}
	must(t, os.WriteFile(filepath.Join(dir, "thesis.txt"), nil, 0o600))
	if _, err := store.Open(t.Context(), dir, store.Options{Create: true}); !errors.Is(err, store.ErrForeign) {
		t.Errorf("a folder with other files: %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	running := open(t, dir)
	must(t, running.Write(t.Context(), func(tx *store.Tx) error { return add(tx, "before") }))
	must(t, open(t, dir).Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("PRAGMA user_version=999") }))
	for _, write := range []func(context.Context, func(*store.Tx) error) error{running.Write, running.GroupCommit} {
		if err := write(t.Context(), func(tx *store.Tx) error { return add(tx, "after") }); err == nil || !strings.Contains(err.Error(), "newer calternal") {
			t.Errorf("a writer that was already open got %v", err)
		}
	}
	wantWords(t, running, "before")
	if _, err := store.Open(t.Context(), dir, store.Options{Create: true}); !errors.Is(err, store.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedDatabaseNeverReadsAsANewOne(t *testing.T) {
	for _, content := range []string{"", strings.Repeat("not a database", 100)} {
		dir := t.TempDir()
		s, err := store.Open(t.Context(), dir, store.Options{Create: true})
		must(t, err)
		must(t, s.Close())
		must(t, os.WriteFile(filepath.Join(dir, "calternal.db"), []byte(content), 0o600))
		if _, err := store.Open(t.Context(), dir, store.Options{Create: true}); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFolderIsPrivateAndCommitsAreSynced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #1 50%25 +&= home")
	must(t, os.Mkdir(dir, 0o755))
	must(t, open(t, dir).Write(t.Context(), func(tx *store.Tx) error {
		const full = 2
		mode, err := store.Value[int](tx, "PRAGMA synchronous")
		if mode != full {
			t.Errorf("synchronous is %d", mode)
		}
		return err
	}))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		// The -shm file holds only the journal's page numbers.
		if err == nil && runtime.GOOS != "windows" && !strings.HasSuffix(path, "-shm") && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestManyOpenersCreateOneFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	var created atomic.Int32
	var openers sync.WaitGroup
	for range 8 {
		openers.Go(func() {
			if open(t, dir).Created() {
				created.Add(1)
			}
		})
	}
	if openers.Wait(); created.Load() != 1 {
		t.Errorf("created %d times", created.Load())
	}
}

func TestTransactionIsAllOrNothing(t *testing.T) {
	s := open(t, t.TempDir())
	refused := errors.New("refused")
	for name, fn := range map[string]func(*store.Tx) error{
		"an error":             func(tx *store.Tx) error { return errors.Join(add(tx, "a"), refused) },
		"an ignored SQL error": func(tx *store.Tx) error { _, _, _ = add(tx, "a"), add(tx, "a"), add(tx, "b"); return nil },
	} {
		if s.Write(t.Context(), fn) == nil {
			t.Errorf("committed after %s", name)
		}
	}
	func() {
		defer func() { _ = recover() }()
		_ = s.Write(t.Context(), func(tx *store.Tx) error { panic(add(tx, "a")) })
	}()
	ctx, cancel := context.WithCancel(t.Context())
	if err := s.Write(ctx, func(tx *store.Tx) error { _ = add(tx, "a"); cancel(); return add(tx, "b") }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	if s.Read(t.Context(), func(tx *store.Tx) error { return add(tx, "a") }) == nil {
		t.Error("a read wrote")
	}
	wantWords(t, s)

	must(t, s.Write(t.Context(), func(tx *store.Tx) error {
		_ = tx.Savepoint(func() error { return errors.Join(add(tx, "undone"), refused) })
		return tx.Savepoint(func() error { return add(tx, "kept") })
	}))
	wantWords(t, s, "kept")
}

func TestWriteHoldsNoLockUntilItsFirstStatement(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Write(t.Context(), func(slow *store.Tx) error {
		must(t, slow.Peek(func(tx *store.Tx) error { return tx.Exec("SELECT 1 FROM words") }))
		must(t, s.Write(t.Context(), func(tx *store.Tx) error { return add(tx, "quick") }))
		return add(slow, "slow")
	}))
	wantWords(t, s, "quick", "slow")
}
