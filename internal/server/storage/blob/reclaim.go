package blob

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Sweep removes the incoming files that nothing has written to since cutoff, and
// calls visit with the hashes of all blobs, one folder of them at a time. It
// skips files with other names.
func (s *Store) Sweep(cutoff time.Time, visit func(hashes []string) error) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return ignoreNotExist(err)
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, incoming):
			err = removeOlder(filepath.Join(s.dir, name), cutoff)
		case entry.IsDir() && len(name) == 2:
			err = s.visitShard(name, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) visitShard(shard string, visit func(hashes []string) error) error {
	entries, err := os.ReadDir(filepath.Join(s.dir, shard))
	if err != nil {
		return err
	}
	var hashes []string
	for _, entry := range entries {
		if name := entry.Name(); len(name) == 2*sha256.Size && strings.HasPrefix(name, shard) {
			hashes = append(hashes, name)
		}
	}
	if len(hashes) == 0 {
		return nil
	}
	return visit(hashes)
}

// Remove unlinks those of the blobs that were last written before cutoff. During
// a Hold it leaves them all to a later call.
func (s *Store) Remove(hashes []string, cutoff time.Time) error {
	lock := s.holdLock()
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil || !free {
		return err
	}
	for _, hash := range hashes {
		if err := removeOlder(s.path(hash), cutoff); err != nil {
			return err
		}
	}
	return nil
}

func removeOlder(name string, cutoff time.Time) error {
	info, err := os.Stat(name)
	if err == nil && info.ModTime().Before(cutoff) {
		err = os.Remove(name)
	}
	return ignoreNotExist(err)
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
