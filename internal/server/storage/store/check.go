package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/seal"
)

// Health is what a Check did to the database.
type Health struct {
	// CorrectedPages counts the pages whose seals made them whole again.
	CorrectedPages int
	// Rebuilt is set if the database and its indexes were built again from its rows.
	Rebuilt bool
}

// IsDamaged reports whether err says that the database is damaged.
func IsDamaged(err error) bool { return errors.Is(err, errDamaged) }

// Scan is Read for long work on the whole database. It has a connection of its own, so it
// takes none from requests, and shares no cached page with them.
func (s *Store) Scan(ctx context.Context, fn func(*Tx) error) error {
	own := newPool(s.db, 1, readerSetup+"; PRAGMA cache_size=-16384")
	defer func() { _ = own.close() }() // it only read
	return (&Tx{ctx: ctx, store: s, pool: own, begin: "BEGIN"}).run(fn)
}

// Check reads every page of the database, and compares each index with its table. If
// they are not whole it rebuilds the database, and fails only if rows are lost.
func (s *Store) Check(ctx context.Context) (health Health, err error) {
	// Pages get their seals as they leave the write-ahead log. The scan reports any failure.
	_, _ = s.db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	sealed := false
	err = s.Scan(ctx, func(tx *Tx) error {
		if err := tx.checkIntegrity(); err != nil {
			return err
		}
		return tx.conn.raw(func(db *sqlite3.Conn) error {
			reserved, err := db.FileControl("main", sqlite3.FCNTL_RESERVE_BYTES)
			if sealed = reserved == seal.Size; err != nil {
				return err
			}
			health.CorrectedPages, err = correctedPages(db)
			return err
		})
	})
	if IsDamaged(err) || err == nil && !sealed {
		health.Rebuilt, err = true, s.Rebuild(ctx)
	}
	return health, err
}

// correctedPages prepares its pragma anew, since that is when SQLite answers it.
func correctedPages(db *sqlite3.Conn) (int, error) {
	count, _, err := db.Prepare("PRAGMA corrected_pages")
	if err != nil {
		return 0, err
	}
	defer count.Close()
	if !count.Step() {
		return 0, count.Err()
	}
	return strconv.Atoi(count.ColumnText(0))
}

func (tx *Tx) checkIntegrity() error {
	if err := tx.loadFTS5(); err != nil {
		return err
	}
	return tx.require(`(SELECT integrity_check FROM pragma_integrity_check LIMIT 1) = 'ok'
		AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_check)`)
}

// CheckRows fails unless every row keeps the constraints of the schema, so that a Dump
// of them would load. It leaves out the search index, which a dump does too.
func (tx *Tx) CheckRows() error {
	if err := tx.loadFTS5(); err != nil {
		return err
	}
	return tx.require(`NOT EXISTS (SELECT 1 FROM pragma_table_list t, pragma_integrity_check(t.name) c
			WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND c.integrity_check != 'ok')
		AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_check)`)
}

func (tx *Tx) require(condition string) error {
	intact, err := Value[bool](tx, "SELECT "+condition)
	if err == nil && !intact {
		return errDamaged
	}
	return err
}

// errRowsLost is what Rebuild cannot repair.
var errRowsLost = fault.New(fault.Unavailable, "storage_damaged", "the data folder's database is damaged, and some of its rows cannot be recovered").
	Hint("copy out what can still be read, and make a new data folder with 'calternal backup restore'")

// selfVerifying names the tables whose rows are checked against a hash whenever they
// are used, so a damaged page of theirs costs only the content that was hit.
func selfVerifying() []string { return []string{"contents"} }

// Rebuild replaces the database with one that is built from its rows, in one commit.
// Writers wait meanwhile. It needs room for two copies of the database.
func (s *Store) Rebuild(ctx context.Context) error {
	scratch := filepath.Join(s.dir, "rebuilding-"+NewID()+".db")
	defer os.Remove(scratch) //nolint:errcheck // the next Rebuild removes it
	rebuilt, err := createDatabase(ctx, scratch)
	if err != nil {
		return err
	}
	defer rebuilt.Close()
	// Copying no page yet takes the write lock, so that no commit can follow the dump.
	replace, err := rebuilt.BackupInit("main", dataSource(s.file)+"&_pragma=accept_damage(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return explain(err)
	}
	defer replace.Close()
	if _, err := replace.Step(0); err != nil {
		return explain(err)
	}
	s.removeKilledRebuilds(scratch)

	if err = s.copyRows(ctx, rebuilt); err == nil {
		err = checkReferences(rebuilt)
	}
	if IsDamaged(err) || errors.Is(err, ErrBadDump) {
		return errRowsLost
	} else if err != nil {
		return err
	}
	if _, err := replace.Step(-1); err != nil {
		return explain(err)
	}
	// The damaged pages stay in the file until the log is copied over them.
	_, err = s.db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	return explain(err)
}

// removeKilledRebuilds needs the write lock. One that waits for it has a single page.
func (s *Store) removeKilledRebuilds(own string) {
	names, _ := fs.Glob(os.DirFS(s.dir), "rebuilding-*.db")
	for _, name := range names {
		file := filepath.Join(s.dir, name)
		if info, err := os.Stat(file); err == nil && file != own && info.Size() > 4096 {
			_ = os.Remove(file) // it only takes space
		}
	}
}

func (s *Store) copyRows(ctx context.Context, into *sqlite3.Conn) error {
	dump, w := io.Pipe()
	dumped := make(chan error, 1)
	go func() {
		err := s.Scan(ctx, func(tx *Tx) error { return (&dumper{lenient: selfVerifying()}).run(tx, w) })
		w.CloseWithError(err)
		dumped <- err
	}()
	err := explain(load(into, dump))
	dump.CloseWithError(err)
	return cmp.Or(<-dumped, err)
}

func checkReferences(db *sqlite3.Conn) error {
	broken, _, err := db.Prepare("PRAGMA foreign_key_check")
	if err != nil {
		return err
	}
	defer broken.Close()
	if broken.Step() {
		return errDamaged
	}
	return broken.Err()
}

// reserveSeals takes effect in a database that is still empty, or at the next VACUUM.
func reserveSeals(db *sqlite3.Conn) error {
	_, err := db.FileControl("main", sqlite3.FCNTL_RESERVE_BYTES, seal.Size)
	return err
}

// withSeals runs statement on the writer's connection, after reserveSeals.
func (s *Store) withSeals(ctx context.Context, statement string) error {
	c, err := s.writer.acquire(ctx)
	if err != nil {
		return err
	}
	defer s.writer.release(c, true)
	if err := c.raw(reserveSeals); err != nil {
		return err
	}
	_, err = c.ExecContext(ctx, statement)
	return err
}
