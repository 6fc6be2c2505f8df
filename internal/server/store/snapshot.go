package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/calternal/calternal/internal/atomicfile"
)

// Snapshot fills an empty file with the database as it is at one moment, without
// the pages that it has freed, and then runs fn on that copy. Writers go on.
func (s *Store) Snapshot(ctx context.Context, file string, fn func(*Tx) error) error {
	if _, err := s.db.ExecContext(ctx, "VACUUM INTO ?", file); err != nil {
		return explain(err)
	}
	copied, err := connect(file, Options{Now: s.now})
	if err != nil {
		return err
	}
	return errors.Join(copied.Read(ctx, fn), copied.Close())
}

// Revive makes a data folder of dir, which holds a snapshot as its DatabaseFile.
// It checks every page and index, runs fn, and begins a new epoch.
func Revive(ctx context.Context, dir string, fn func(*Tx) error) (err error) {
	s, err := Open(ctx, dir, Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
		return explain(err)
	}
	err = s.Write(ctx, func(tx *Tx) error {
		if err := tx.checkIntegrity(); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Exec("UPDATE meta SET epoch = ?", NewID())
	})
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, markerFile), []byte(markerText), 0o600)
}

func (tx *Tx) checkIntegrity() error {
	if err := tx.loadFTS5(); err != nil {
		return err
	}
	sound, err := Value[bool](tx, `SELECT (SELECT integrity_check FROM pragma_integrity_check(1)) = 'ok'
		AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_check)`)
	if err == nil && !sound {
		return errDamaged()
	}
	return err
}

// Vacant reports whether dir is missing, or holds nothing that stops it from
// becoming a data folder.
func Vacant(dir string) (bool, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	}
	return err == nil && !slices.ContainsFunc(entries, isForeign), err
}
