// Package blob keeps large content in files named by their SHA-256.
//
// A file has its name only once its bytes are on disk, and the name is on disk
// before Put or Adopt returns, so a row that is committed afterwards never
// points at missing content. Both leave the file with a fresh modification time.
package blob

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/disk/atomicfile"
)

// maxConcurrentSyncs is high because a journalling file system serves all the
// fsyncs that are waiting with one commit.
const maxConcurrentSyncs = 64

const folder = "blobs"

// Store is a folder of blobs, made on first use.
type Store struct{ dir string }

// New returns the blobs of the data folder dataDir.
func New(dataDir string) *Store { return &Store{dir: filepath.Join(dataDir, folder)} }

// Put stores contents, each under its hash.
func (s *Store) Put(contents map[string]io.Reader) error {
	return publish(s, contents, s.write)
}

// Adopt makes a synced part the blob that info names, by a hard link. The part
// keeps its own name, so nothing is lost if no row comes to name the blob.
func (s *Store) Adopt(part Part, info Info) error {
	if stat, err := os.Stat(part.path); err != nil {
		return err
	} else if stat.Size() != info.Size {
		return part.errShort()
	}
	return publish(s, map[string]Part{info.Hash: part}, func(hash string, part Part) error {
		err := os.Link(part.path, s.path(hash))
		if (err == nil || errors.Is(err, fs.ErrExist)) && os.Chtimes(s.path(hash), time.Time{}, time.Now()) == nil {
			return nil
		}
		// The file system has no hard links, or the blob has just been reclaimed.
		file, err := os.Open(part.path)
		if err != nil {
			return err
		}
		defer file.Close()
		return s.write(hash, file)
	})
}

// publish calls create for each source, and then syncs the folders that hold the new names.
func publish[Source any](s *Store, sources map[string]Source, create func(hash string, source Source) error) error {
	if len(sources) == 0 {
		return nil
	}
	folders := map[string]bool{filepath.Dir(s.dir): true, s.dir: true}
	var group errgroup.Group
	group.SetLimit(maxConcurrentSyncs)
	for hash, source := range sources {
		shard := filepath.Dir(s.path(hash))
		folders[shard] = true
		group.Go(func() error {
			if err := os.MkdirAll(shard, 0o700); err != nil {
				return err
			}
			return create(hash, source)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for folder := range folders {
		group.Go(func() error { return atomicfile.SyncDir(folder) })
	}
	return group.Wait()
}

func (s *Store) write(hash string, content io.Reader) error {
	temp, err := s.Scratch()
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // gone already unless a step failed

	_, err = io.Copy(temp, content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	err = os.Rename(temp.Name(), s.path(hash))
	// Windows cannot replace a blob that is being read, but that one has this content.
	if err != nil && os.Chtimes(s.path(hash), time.Time{}, time.Now()) == nil {
		return nil
	}
	return err
}

// Scratch creates a private temporary file, which the caller must remove. If the
// process dies first, Sweep removes it.
func (s *Store) Scratch() (*os.File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.dir, "incoming-")
}

// Open opens a blob for reading.
func (s *Store) Open(hash string) (*os.File, error) { return os.Open(s.path(hash)) }

// Check fails unless the blob is there.
func (s *Store) Check(hash string) error {
	_, err := os.Stat(s.path(hash))
	return err
}

func (s *Store) path(hash string) string { return filepath.Join(filepath.Dir(s.dir), Name(hash)) }

// Name is a blob's path in the data folder, with forward slashes.
func Name(hash string) string { return folder + "/" + hash[:2] + "/" + hash }
