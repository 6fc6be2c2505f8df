// Package blob keeps large content in files named by their SHA-256.
//
// A file has its name only once its bytes are on disk, and the name is on disk
// before Put returns, so a row that is committed afterwards never points at
// missing content.
package blob

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/atomicfile"
)

// Store is a folder of blobs, made on first use.
type Store struct{ dir string }

// New returns the blobs of the data folder dataDir.
func New(dataDir string) *Store { return &Store{dir: filepath.Join(dataDir, "blobs")} }

// Put stores what r yields.
func (s *Store) Put(r io.Reader) (Info, error) {
	if err := mkdir(s.dir); err != nil {
		return Info{}, err
	}
	temp, err := os.CreateTemp(s.dir, "incoming-")
	if err != nil {
		return Info{}, err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // gone already unless Put failed

	digest := NewDigest()
	_, err = io.Copy(io.MultiWriter(temp, digest), r)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return Info{}, err
	}
	hash := digest.Info().Hash
	shard := filepath.Dir(s.path(hash))
	if err := mkdir(shard); err != nil {
		return Info{}, err
	}
	if err := os.Rename(temp.Name(), s.path(hash)); err != nil {
		return Info{}, err
	}
	return digest.Info(), atomicfile.SyncDir(shard)
}

// Open opens a blob for reading.
func (s *Store) Open(hash string) (*os.File, error) { return os.Open(s.path(hash)) }

func (s *Store) path(hash string) string { return filepath.Join(s.dir, hash[:2], hash) }

func mkdir(dir string) error {
	if err := os.Mkdir(dir, 0o700); errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(dir))
}
