package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// stagingName is inside the new folder, which may be a file system of its own.
// While it is there, nothing else takes the folder for an empty one.
const stagingName = "unfinished-restore"

// CheckVacant returns ErrOccupied unless dir is missing or empty.
func CheckVacant(dir string) error {
	vacant, err := store.Vacant(dir)
	if err == nil && !vacant {
		return ErrOccupied
	}
	return err
}

// Restore makes a data folder of dir, which must be missing or empty. The folder
// gets its database last, once all is verified and on disk. After a failure, dir
// holds nothing new. upgrade runs the Go steps of a migration, for an older backup.
func Restore(ctx context.Context, from Source, dir string, upgrade func(store.Upgrade) error) (summary Summary, err error) {
	if err := CheckVacant(dir); err != nil {
		return summary, err
	}
	if _, missing := os.Lstat(dir); errors.Is(missing, fs.ErrNotExist) {
		defer func() {
			if err != nil {
				_ = os.Remove(dir) // only if it is empty
			}
		}()
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return summary, err
	}
	staging := filepath.Join(dir, stagingName)
	if err := os.Mkdir(staging, 0o700); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()

	if summary, err = unpack(ctx, from, staging, upgrade); err != nil {
		return summary, err
	}
	return summary, publish(staging, dir)
}

func unpack(ctx context.Context, from Source, dir string, upgrade func(store.Upgrade) error) (Summary, error) {
	if err := from.database(ctx, filepath.Join(dir, store.DatabaseFile)); err != nil {
		return Summary{}, err
	}
	var held []string
	folders := map[string]bool{}
	summary, bad, err := from.blobs(ctx, all, func(hash string, content io.Reader) error {
		name := filepath.Join(dir, blob.Name(hash))
		for folder := filepath.Dir(name); folder != dir; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
		held = append(held, hash)
		return save(name, content)
	})
	if err != nil {
		return summary, err
	}
	for folder := range folders {
		if err := atomicfile.SyncDir(folder); err != nil {
			return summary, err
		}
	}
	held = slices.Compact(slices.Sorted(slices.Values(append(held, bad...))))
	data, err := openRestored(ctx, dir, upgrade, func(tx *store.Tx) error {
		named, err := tree.StoredFiles(tx)
		if err == nil && !slices.EqualFunc(named, held, func(file blob.Info, hash string) bool { return file.Hash == hash }) {
			return damaged("its blobs are not those that its database names")
		}
		return err
	})
	if err != nil {
		return summary, err
	}
	// A backup folder may hold a good copy of what was damaged in the data folder.
	checker := check.Checker{Data: data, Tree: tree.New(blob.New(dir))}
	if err = checker.Open(ctx); err == nil {
		summary.Damaged, err = checker.Recheck(ctx, bad)
	}
	return summary, errors.Join(err, data.Close())
}

// openRestored makes a data folder of dir, which holds a backup's database.
func openRestored(ctx context.Context, dir string, upgrade func(store.Upgrade) error, verify func(*store.Tx) error) (*store.Store, error) {
	switch err := store.Restore(ctx, dir, upgrade, verify, dropTransient); {
	case errors.Is(err, store.ErrNewer):
		return nil, ErrNewer
	case errors.Is(err, store.ErrNoData), fault.Is(err, fault.Unavailable):
		return nil, damaged("its database cannot be read")
	case err != nil:
		return nil, err
	}
	return store.Open(ctx, dir, store.Options{})
}

// dropTransient ends what was under way when the backup was taken.
func dropTransient(tx *store.Tx) error {
	for _, statement := range []string{
		// Their bytes are not in a backup, and a finished one holds an old ETag.
		"DELETE FROM uploads",
		"UPDATE jobs SET holder = '', leased_until = 0",
		// These may have been used or ended since, and no sign-in is recent any more.
		"DELETE FROM onetime_links",
		"DELETE FROM device_requests",
		"DELETE FROM tokens WHERE kind = 'session'",
		"UPDATE tokens SET asserted_at = 0",
	} {
		if err := tx.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

func save(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// publish moves a whole data folder up from staging into dir.
func publish(staging, dir string) error {
	entries, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	move := func(name string) error { return os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)) }
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == store.DatabaseFile {
			continue
		}
		if err := move(entry.Name()); err != nil {
			return err
		}
	}
	if err := atomicfile.SyncDir(dir); err != nil {
		return err
	}
	if err := move(store.DatabaseFile); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncDir(dir), atomicfile.SyncDir(filepath.Join(dir, "..")))
}

// contextReader fails once its context has ended.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
