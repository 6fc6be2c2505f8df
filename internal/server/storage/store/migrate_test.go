package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/calternal/calternal/internal/server/fault"
)

// rebuildTokens follows SQLite's usual recipe for changing a table.
const rebuildTokens = `CREATE TABLE new_tokens (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, added TEXT NOT NULL DEFAULT 'new');
	INSERT INTO new_tokens (key, id, name) SELECT key, id, name FROM tokens;
	DROP TABLE tokens;
	ALTER TABLE new_tokens RENAME TO tokens;`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withStep returns options whose only migration is script.
func withStep(script string) Options {
	return Options{schema: fstest.MapFS{"schema/2/step.sql": {Data: []byte(script)}}}
}

// oldFolder makes a format 1 folder with a token and its grant.
func oldFolder(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, DatabaseFile), nil, 0o600))
	db, err := sqlite3.Open(dataSource(filepath.Join(dir, DatabaseFile)))
	check(t, err)
	check(t, errors.Join(fts5.Register(db), db.Exec("PRAGMA journal_mode=WAL; BEGIN")))
	files, err := fs.Glob(embeddedSchema, "schema/1/*.sql")
	check(t, err)
	for _, file := range files {
		script, err := embeddedSchema.ReadFile(file)
		check(t, errors.Join(err, db.Exec(string(script))))
	}
	check(t, errors.Join(db.Exec(`INSERT INTO meta (epoch) VALUES ('old');
		INSERT INTO users (id, name, role, created_at) VALUES ('u', 'owner', 'owner', 0);
		INSERT INTO tokens (id, user, kind, name, hash, scopes, read_only, asserted_at, created_at) VALUES ('t', 1, 'app', 'bot', x'00', '[]', 0, 0, 0);
		INSERT INTO grants (token, kind) VALUES (1, 'tasks');
		PRAGMA user_version=1; COMMIT`), db.Close()))
	return dir
}

// wantFormat checks, without migrating, that a database is wholly in one format.
func wantFormat(t *testing.T, file string, version int) {
	t.Helper()
	s, err := connect(file, Options{})
	check(t, err)
	check(t, errors.Join(s.Read(t.Context(), func(tx *Tx) error {
		got, err := Value[string](tx, `SELECT format('format %d, rebuilt %d, %d grants', (SELECT * FROM pragma_user_version),
			(SELECT count(*) FROM pragma_table_info('tokens') WHERE name = 'added'), (SELECT count(*) FROM grants))`)
		if want := fmt.Sprintf("format %d, rebuilt %d, 1 grants", version, min(version-1, 1)); got != want {
			t.Errorf("%s has %s, want %s", file, got, want)
		}
		return errors.Join(err, tx.checkIntegrity())
	}), s.Close()))
}

func wantUntouched(t *testing.T, dir string) {
	t.Helper()
	wantFormat(t, filepath.Join(dir, DatabaseFile), 1)
	if left, _ := fs.Glob(os.DirFS(dir), snapshotPrefix+"*"); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// upgradeWhole upgrades dir, and checks it and its snapshot.
func upgradeWhole(t *testing.T, dir string) {
	t.Helper()
	s, err := Open(t.Context(), dir, withStep(rebuildTokens))
	check(t, err)
	// This would wait in vain if the exclusive lock were still held.
	wantFormat(t, filepath.Join(dir, DatabaseFile), Version)
	wantFormat(t, filepath.Join(dir, "calternal-format-1.db"), 1)
	check(t, s.Close())
}

func TestRebuildingATableLosesNoRow(t *testing.T) { upgradeWhole(t, oldFolder(t)) }

func TestGoStepsFollowTheSQLWithForeignKeysOnAndNoQuota(t *testing.T) {
	o := withStep(rebuildTokens + "UPDATE usage SET quota = 1; UPDATE usage SET used = 9")
	o.Upgrade = func(u Upgrade) error { return u.Tx.Exec("DELETE FROM tokens WHERE added = 'new' AND ? = 1", u.From) }
	s, err := Open(t.Context(), oldFolder(t), o)
	check(t, err)
	check(t, errors.Join(s.Read(t.Context(), func(tx *Tx) error {
		grants, err := Value[int](tx, "SELECT count(*) FROM grants")
		if grants != 0 {
			t.Error("the step did not run, or its deletion did not cascade")
		}
		return err
	}), s.Close()))
}

func TestFailedUpgradeChangesNothing(t *testing.T) {
	failing := withStep(rebuildTokens)
	failing.Upgrade = func(Upgrade) error { return errors.New("the Go step failed") }
	dir := oldFolder(t)
	for want, o := range map[string]Options{
		"a row of grants refers to a missing row of tokens": withStep(rebuildTokens + "DELETE FROM tokens"),
		"step.sql":           withStep(rebuildTokens + "nonsense"),
		"the Go step failed": failing,
	} {
		if _, err := Open(t.Context(), dir, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantUntouched(t, dir)
	}
}

func TestUpgradeIsRefusedBesideAnIdleOlderServer(t *testing.T) {
	t.Parallel()
	dir := oldFolder(t)
	// An idle format 1 server is a connection that has read once, and holds no other lock.
	older, err := sqlite3.Open(dataSource(filepath.Join(dir, DatabaseFile)))
	check(t, err)
	check(t, older.Exec("SELECT epoch FROM meta"))
	_, err = Open(t.Context(), dir, withStep(rebuildTokens))
	if known, ok := errors.AsType[*fault.Error](err); !ok || !strings.Contains(fmt.Sprint(known.Details["hint"]), "calternal serve") {
		t.Errorf("got %v, want to be told what to stop", err)
	}
	check(t, errors.Join(older.Exec("UPDATE tokens SET name = 'still working'"), older.Close()))
	wantUntouched(t, dir)
	upgradeWhole(t, dir)
}

func TestManyOpenersUpgradeOnce(t *testing.T) {
	dir := oldFolder(t)
	var upgrades atomic.Int32
	var openers sync.WaitGroup
	for range 8 {
		openers.Go(func() {
			s, err := Open(t.Context(), dir, withStep(rebuildTokens))
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { check(t, s.Close()) })
			if s.UpgradeSnapshot() != "" {
				upgrades.Add(1)
			}
		})
	}
	if openers.Wait(); upgrades.Load() != 1 {
		t.Errorf("upgraded %d times", upgrades.Load())
	}
}

// TestMain lets a test start this binary as a process that upgrades a folder. It
// prints each step, and waits for a line on stdin before it goes on.
func TestMain(m *testing.M) {
	dir := os.Getenv("TEST_UPGRADE_FOLDER")
	if dir == "" {
		os.Exit(m.Run())
	}
	// The filler outgrows the cache, so uncommitted pages reach the disk.
	o := withStep(rebuildTokens + "PRAGMA cache_size=8; CREATE TABLE filler AS SELECT zeroblob(1 << 20)")
	o.Progress = func(step string, _, _ int) {
		fmt.Println(step)
		_, _ = fmt.Scanln()
	}
	if _, err := Open(context.Background(), dir, o); err != nil {
		panic(err)
	}
	o.Progress("done", 0, 0)
}

func TestKilledUpgradeLeavesTheOldFormatOrTheNew(t *testing.T) {
	for _, killAt := range []string{"copying the database", "changing the tables", "checking the result", "done"} {
		t.Run(killAt, func(t *testing.T) {
			dir := oldFolder(t)
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env, child.Stderr = append(os.Environ(), "TEST_UPGRADE_FOLDER="+dir), os.Stderr
			stdin, err := child.StdinPipe()
			check(t, err)
			stdout, err := child.StdoutPipe()
			check(t, errors.Join(err, child.Start()))
			steps := bufio.NewScanner(stdout)
			for steps.Scan() && steps.Text() != killAt {
				_, err := fmt.Fprintln(stdin)
				check(t, err)
			}
			check(t, child.Process.Kill())
			if err := child.Wait(); err == nil || steps.Text() != killAt {
				t.Fatalf("the child ended by itself: %v", err)
			}
			if killAt != "done" {
				wantFormat(t, filepath.Join(dir, DatabaseFile), 1)
			}
			upgradeWhole(t, dir)
		})
	}
}

func TestSnapshotExpires(t *testing.T) {
	var elapsed time.Duration
	o := withStep("")
	o.Now = func() time.Time { return time.Now().Add(elapsed) }
	s, err := Open(t.Context(), oldFolder(t), o)
	check(t, err)
	defer s.Close()
	for _, elapsed = range []time.Duration{SnapshotRetention - time.Hour, SnapshotRetention + time.Hour} {
		kept, err := s.PruneSnapshots(false)
		check(t, err)
		if _, err := os.Stat(s.UpgradeSnapshot()); kept != (err == nil) || kept != (elapsed < SnapshotRetention) {
			t.Errorf("after %v, kept is %t, and the file gives %v", elapsed, kept, err)
		}
	}
}
