package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/server/fault"
)

// SnapshotRetention is the longest that the database from before an upgrade is kept.
const SnapshotRetention = 7 * 24 * time.Hour

const snapshotPrefix = "calternal-format-"

// UpgradeSnapshot is the path of the database as it was before this Open upgraded
// it, or "" if there was no upgrade.
func (s *Store) UpgradeSnapshot() string { return s.snapshot }

// keepSnapshot copies the database through the writer's connection, which takes the
// exclusive lock and goes on holding it. It replaces what a killed upgrade left.
func (s *Store) keepSnapshot(ctx context.Context, version int, progress Progress) error {
	c, err := s.writer.acquire(ctx)
	if errors.Is(err, sqlite3.BUSY) {
		return fault.New(fault.Unavailable, "busy", "another process has it open").
			Hint("stop the older 'calternal serve', and any other command that uses this folder, such as 'calternal mcp --local'; then try again")
	} else if err != nil {
		return explain(err)
	}
	defer s.writer.release(c, true)

	s.snapshot = filepath.Join(s.dir, fmt.Sprintf("%s%d.db", snapshotPrefix, version))
	err = explain(c.raw(func(db *sqlite3.Conn) error { return copyDatabase(ctx, db, s.snapshot, progress) }))
	if err == nil {
		return atomicfile.SyncDir(s.dir)
	}
	s.discardSnapshot()
	if database, statErr := os.Stat(filepath.Join(s.dir, DatabaseFile)); statErr == nil && fault.Is(err, fault.StorageFull) {
		return fault.New(fault.StorageFull, "storage_full", "there is no room for a copy of its database, which takes %d MiB; nothing was changed", database.Size()>>20+1).
			Hint("free that much space on its disk, and some more for the upgrade itself, then try again")
	}
	return err
}

// copyDatabase gives the copy an epoch of its own, so that if it is ever put back,
// no cursor from after the upgrade is taken for one of its own.
func copyDatabase(ctx context.Context, db *sqlite3.Conn, file string, progress Progress) error {
	const pagesPerStep = 4096
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		return err
	}
	backup, err := db.BackupInit("main", dataSource(file))
	if err != nil {
		return err
	}
	for done := false; !done && err == nil; {
		if done, err = backup.Step(pagesPerStep); err == nil {
			progress("copying the database", backup.PageCount()-backup.Remaining(), backup.PageCount())
			err = ctx.Err()
		}
	}
	if err := errors.Join(err, backup.Close()); err != nil {
		return err
	}
	copied, err := sqlite3.Open(dataSource(file))
	if err != nil {
		return err
	}
	return errors.Join(copied.Exec("PRAGMA synchronous=FULL; UPDATE meta SET epoch = "+sqlite3.Quote(NewID())), copied.Close())
}

// discardSnapshot follows an upgrade that failed and changed nothing.
func (s *Store) discardSnapshot() {
	if s.snapshot != "" {
		_, _ = s.PruneSnapshots(true) // the next upgrade replaces what is left
	}
}

// PruneSnapshots removes the snapshots that are past their retention, or all of them,
// and reports whether any is left. While one is, the blobs that it names must stay.
func (s *Store) PruneSnapshots(all bool) (kept bool, err error) {
	names, err := fs.Glob(os.DirFS(s.dir), snapshotPrefix+"[0-9]*.db*")
	for _, name := range names {
		file := filepath.Join(s.dir, name)
		if info, statErr := os.Stat(file); statErr == nil && !all && s.Now().Sub(info.ModTime()) < SnapshotRetention {
			kept = true
		} else if failed := os.Remove(file); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return kept, err
}
