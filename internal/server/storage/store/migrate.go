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
	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/server/fault"
)

// Version is the data folder's format. The files in schema/N, in name order,
// take a folder from format N-1 to N.
const Version = 2

//go:embed schema/*/*.sql
var embeddedSchema embed.FS

// Progress reports that done of the total units of an upgrade's step are finished.
// total is 0 when it is not known.
type Progress func(step string, done, total int)

// Upgrade is what the Go steps of a migration are given. They run in the same
// transaction as the SQL and after all of it, because the code that they call
// knows only the current schema. Foreign keys are on again by then.
type Upgrade struct {
	Tx  *Tx
	Dir string
	// From is the format that the folder had.
	From     int
	Progress Progress
}

// migrate creates or upgrades the database. It costs one read when the folder is
// up to date.
func (s *Store) migrate(ctx context.Context, o Options) error {
	// A busy database may be in the middle of a long upgrade, which the lock waits for.
	version, err := s.version(ctx)
	if version == Version || err != nil && !errors.Is(err, errBusy) {
		return err
	}
	// An open connection would keep whoever has the lock from upgrading.
	if err := s.readers.close(); err != nil {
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
	if version == 0 {
		return s.create(ctx, o)
	}
	if o.NoUpgrade {
		return fmt.Errorf("%s %w", s.dir, ErrOlder)
	}
	if err := s.upgrade(ctx, version, o); err != nil {
		return fmt.Errorf("cannot upgrade the data folder %s from format %d to %d: %w", s.dir, version, Version, err)
	}
	return nil
}

func (s *Store) version(ctx context.Context) (version int, err error) {
	err = s.Read(ctx, func(tx *Tx) error {
		version, err = Value[int](tx, "PRAGMA user_version")
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reading the data folder %s: %w", s.dir, err)
	}
	if version < 0 {
		return 0, fmt.Errorf("reading the data folder %s: %w", s.dir, errDamaged)
	}
	if version > Version {
		return 0, fmt.Errorf("%s %w (format %d; this one reads up to %d)", s.dir, ErrNewer, version, Version)
	}
	return version, nil
}

// checkFormat stops a writer from changing a database that it no longer understands.
func (tx *Tx) checkFormat() error {
	version, err := Value[int](tx, "PRAGMA user_version")
	if err == nil && version > Version {
		return fault.New(fault.Unavailable, "newer_format", "a newer calternal has upgraded the data folder to format %d; nothing was changed", version).
			Hint("upgrade calternal where the data folder is, and start it again")
	}
	return err
}

func (s *Store) create(ctx context.Context, o Options) error {
	if _, err := os.Stat(filepath.Join(s.dir, markerFile)); err == nil {
		return fmt.Errorf("reading the data folder %s: %w", s.dir, errDamaged)
	}
	if !o.Create {
		return fmt.Errorf("%s %w", s.dir, ErrNoData)
	}
	err := s.withSeals(ctx, "PRAGMA journal_mode=WAL")
	if err == nil {
		err = s.Write(ctx, func(tx *Tx) error {
			if err := tx.applySchema(o.schema, 0); err != nil {
				return err
			}
			if err := tx.Exec("INSERT INTO meta (epoch) VALUES (?)", NewID()); err != nil || o.Seed == nil {
				return err
			}
			return o.Seed(tx)
		})
	}
	if err != nil {
		return fmt.Errorf("preparing the data folder %s: %w", s.dir, explain(err))
	}
	s.created = true
	return errors.Join(s.writeMarker(), atomicfile.SyncDir(filepath.Dir(s.dir)))
}

func (s *Store) writeMarker() error {
	return atomicfile.Write(filepath.Join(s.dir, markerFile), []byte(markerText), 0o600)
}

// upgrade migrates in one transaction, so a crash leaves the old format or the new.
//
// It needs the database to itself, because a format 1 server never looks at the
// version again. That server takes no lock of its own, but in WAL mode every open
// connection, even an idle one, holds a shared lock on the database file. So
// exclusive locking mode succeeds only when there is no other, and keeps new ones
// out until this connection closes. The timeout lets short commands finish.
func (s *Store) upgrade(ctx context.Context, from int, o Options) (err error) {
	if err := s.readers.close(); err != nil {
		return err
	}
	s.writer.setup = "PRAGMA busy_timeout=5000; PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; " + writerSetup
	defer func() {
		s.writer.setup = writerSetup
		err = errors.Join(err, s.writer.close())
	}()
	if !o.noSnapshot {
		if err := s.keepSnapshot(ctx, from, o.Progress); err != nil {
			return err
		}
	}
	err = s.Write(ctx, func(tx *Tx) (err error) {
		if s.epoch, err = Value[string](tx, "SELECT epoch FROM meta"); err != nil {
			return err
		}
		o.Progress("changing the tables", 0, 0)
		if err := tx.applySchema(o.schema, from); err != nil {
			return err
		}
		if o.Upgrade != nil {
			if err := o.Upgrade(Upgrade{Tx: tx, Dir: s.dir, From: from, Progress: o.Progress}); err != nil {
				return err
			}
		}
		o.Progress("checking the result", 0, 0)
		if err := tx.checkForeignKeys(); err != nil {
			return err
		}
		// No user's quota may refuse a migration.
		return tx.Exec("DELETE FROM overdrafts")
	})
	if err != nil && !errors.Is(err, ErrUncertain) {
		s.discardSnapshot()
	}
	if err == nil && from == 1 {
		// Format 1 has no room for seals. They come last, since its writers would not keep
		// them up to date. If this fails the folder works without, until a Check adds them.
		o.Progress("adding checksums", 0, 0)
		_ = s.withSeals(ctx, "VACUUM")
	}
	return err
}

// applySchema runs the SQL of every format after from. Foreign keys are off
// meanwhile, or dropping a table to rebuild it would delete the rows that refer to it.
func (tx *Tx) applySchema(schema fs.FS, from int) error {
	if err := errors.Join(tx.loadFTS5(), tx.enforceForeignKeys(false)); err != nil {
		return err
	}
	for version := from + 1; version <= Version; version++ {
		files, err := fs.Glob(schema, fmt.Sprintf("schema/%d/*.sql", version))
		if err != nil {
			return err
		}
		for _, file := range files {
			script, err := fs.ReadFile(schema, file)
			if err != nil {
				return err
			}
			if err := tx.script(string(script)); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return errors.Join(tx.enforceForeignKeys(true), tx.script(fmt.Sprintf("PRAGMA user_version=%d", Version)))
}

// enforceForeignKeys uses the C interface, since the pragma does nothing inside a transaction.
func (tx *Tx) enforceForeignKeys(on bool) error {
	c, err := tx.open()
	if err != nil {
		return err
	}
	return tx.check(c.raw(func(db *sqlite3.Conn) error {
		_, err := db.Config(sqlite3.DBCONFIG_ENABLE_FKEY, on)
		return err
	}))
}

func (tx *Tx) checkForeignKeys() error {
	broken, err := Value[string](tx, `SELECT 'a row of ' || "table" || ' refers to a missing row of ' || parent FROM pragma_foreign_key_check LIMIT 1`)
	if err != nil {
		return OrElse(err, nil)
	}
	return fmt.Errorf("%s; nothing was changed", broken)
}
