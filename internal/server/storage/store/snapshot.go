package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Snapshot fills an empty file with the database as it is at one moment, while
// writers go on. Then fn may read and edit that copy. Neither what fn removes nor
// what the database had freed leaves a trace in the file, which is checked as
// Restore would check it.
func (s *Store) Snapshot(ctx context.Context, file string, fn func(*Tx) error) (err error) {
	const secureDelete = "PRAGMA secure_delete=ON"
	source, err := newPool(s.db, 1, secureDelete).open(ctx)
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
	copied.writer.setup = secureDelete + "; PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"
	if err = copied.Write(ctx, fn); err == nil {
		err = copied.ScrubIndex(ctx)
	}
	if err == nil {
		// VACUUM copies an index as it is, right or wrong.
		err = copied.Read(ctx, (*Tx).checkIntegrity)
	}
	return errors.Join(err, copied.Close())
}

// Restore makes a data folder of dir, which holds a snapshot as its DatabaseFile.
// It checks every page, rebuilds any bad index, and runs verify, in the snapshot's own format.
// Then it upgrades that, runs reset, and begins a new epoch.
func Restore(ctx context.Context, dir string, upgrade func(Upgrade) error, verify, reset func(*Tx) error) (err error) {
	o := Options{Upgrade: upgrade, noSnapshot: true}
	s, err := connect(filepath.Join(dir, DatabaseFile), o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if version, err := s.version(ctx); err != nil || version < 1 {
		return cmp.Or(err, ErrNoData)
	}
	if err = s.Read(ctx, (*Tx).checkIntegrity); IsDamaged(err) {
		// Format 1 could be backed up with a damaged index. Rebuild reads while it holds
		// the write lock, which only the write-ahead log allows.
		if err = cmp.Or(s.readers.close(), s.useLog(ctx)); err == nil {
			err = s.Rebuild(ctx)
		}
	}
	if err == nil {
		err = s.Read(ctx, verify)
	}
	if err != nil {
		return err
	}
	if err := s.load(ctx, o); err != nil {
		return err
	}
	if err := s.useLog(ctx); err != nil {
		return err
	}
	err = s.Write(ctx, func(tx *Tx) error {
		if err := reset(tx); err != nil {
			return err
		}
		return tx.Exec("UPDATE meta SET epoch = ?", NewID())
	})
	if err != nil {
		return err
	}
	return s.writeMarker()
}

// useLog turns on the write-ahead log, which a snapshot is without.
func (s *Store) useLog(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL")
	return explain(err)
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
