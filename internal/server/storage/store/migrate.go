package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/calternal/calternal/internal/disk/atomicfile"
)

// Version is the data folder's format. The files in schema/N, in name order,
// take a folder from format N-1 to N.
const Version = 2

//go:embed schema/*/*.sql
var schema embed.FS

// migrate costs one read when the folder is up to date.
func (s *Store) migrate(ctx context.Context, o Options) error {
	version, err := s.version(ctx)
	if err != nil || version == Version {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, migrateLock))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	// Another process may have done the work while this one waited.
	if version, err = s.version(ctx); err != nil || version == Version {
		return err
	}
	marker := filepath.Join(s.dir, markerFile)
	if _, err := os.Stat(marker); version == 0 && err == nil {
		return fmt.Errorf("reading the data folder %s: %w", s.dir, errDamaged())
	}
	if version == 0 && !o.Create {
		return fmt.Errorf("%s %w", s.dir, ErrNoData)
	}
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
		return fmt.Errorf("preparing the data folder %s: %w", s.dir, explain(err))
	}
	err = s.Write(ctx, func(tx *Tx) error {
		if err := tx.loadFTS5(); err != nil {
			return err
		}
		for next := version + 1; next <= Version; next++ {
			if err := applySchema(tx, next); err != nil {
				return err
			}
		}
		if version > 0 {
			return nil
		}
		if err := tx.Exec("INSERT INTO meta (epoch) VALUES (?)", NewID()); err != nil || o.Seed == nil {
			return err
		}
		return o.Seed(tx)
	})
	if err != nil {
		return fmt.Errorf("preparing the data folder %s: %w", s.dir, err)
	}
	s.created = version == 0
	return errors.Join(atomicfile.Write(marker, []byte(markerText), 0o600), atomicfile.SyncDir(filepath.Dir(s.dir)))
}

func (s *Store) version(ctx context.Context) (version int, err error) {
	err = s.Read(ctx, func(tx *Tx) error {
		version, err = Value[int](tx, "PRAGMA user_version")
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reading the data folder %s: %w", s.dir, err)
	}
	if version > Version {
		return 0, fmt.Errorf("%s %w (format %d; this one reads up to %d)", s.dir, ErrNewer, version, Version)
	}
	return version, nil
}

func applySchema(tx *Tx, version int) error {
	files, err := fs.Glob(schema, fmt.Sprintf("schema/%d/*.sql", version))
	if err != nil {
		return err
	}
	for _, file := range files {
		script, err := schema.ReadFile(file)
		if err != nil {
			return err
		}
		if err := tx.script(string(script)); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return tx.script(fmt.Sprintf("PRAGMA user_version=%d", version))
}
