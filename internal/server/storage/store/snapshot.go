package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/calternal/calternal/internal/disk/atomicfile"
)

// Snapshot fills an empty file with the database as it is at one moment, while
// writers go on. Then fn may read and edit that copy. Neither what fn removes nor
// what the database had freed leaves a trace in the file.
func (s *Store) Snapshot(ctx context.Context, file string, fn func(*Tx) error) (err error) {
	const noTraces = "PRAGMA secure_delete=ON"
	source, err := newPool(s.db, 1, noTraces).open(ctx)
	if err != nil {
		return err
	}
	_, err = source.ExecContext(ctx, "VACUUM INTO ?", file)
	if err := errors.Join(explain(err), source.close()); err != nil {
		return err
	}
	copied, err := connect(file, Options{Now: s.now})
	if err != nil {
		return err
	}
	copied.writer.setup = noTraces + "; PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"
	return errors.Join(copied.Write(ctx, fn), copied.ScrubIndex(ctx), copied.Close())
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
	sound, err := Value[bool](tx, `SELECT (SELECT integrity_check FROM pragma_integrity_check LIMIT 1) = 'ok'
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
