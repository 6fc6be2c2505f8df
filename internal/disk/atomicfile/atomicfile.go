// Package atomicfile replaces files so that a reader, or the machine after a
// crash, finds all of the old content or all of the new.
//
// The order is always: write a temporary file beside the target, sync it,
// rename it, sync the directory. A failure before the rename leaves the old
// file as it was and no temporary file.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write replaces the file at path with data. The result has exactly the mode
// perm, and nobody but its owner can read it until it is complete. When path is
// a symbolic link to a file, that file is replaced and the link stays.
func Write(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, (*os.File).Sync)
}

// write takes sync so that tests can observe the order and fail each step.
func write(path string, data []byte, perm fs.FileMode, sync func(*os.File) error) error {
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	return stream(path, func(file *os.File) error {
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Chmod(perm)
	}, func(temp, path string) error {
		return RetryInUse(path, func() error { return os.Rename(temp, path) })
	}, sync)
}

// Resolve returns the file that path leads to, or path itself if there is none.
func Resolve(path string) (string, error) {
	linked, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	return linked, err
}

// Stream makes a private file of what fill writes, and follows no link at path.
// Once it is whole and on disk, place renames or links it to path, or refuses to.
func Stream(path string, fill func(*os.File) error, place func(temp, path string) error) error {
	return stream(path, fill, place, (*os.File).Sync)
}

func stream(path string, fill func(*os.File) error, place func(temp, path string) error, sync func(*os.File) error) error {
	dir := filepath.Dir(path)
	// The name is short and fixed in length: the target's may be at the limit.
	temp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	if err = fill(temp); err == nil {
		err = sync(temp)
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = place(temp.Name(), path)
	}
	_ = os.Remove(temp.Name()) // After a rename it is gone already.
	if err != nil {
		return err
	}
	return syncDir(dir, sync)
}

// SyncDir puts on disk the names that were created in, or renamed into, a directory.
func SyncDir(path string) error { return syncDir(path, (*os.File).Sync) }

func syncDir(path string, sync func(*os.File) error) error {
	if runtime.GOOS == "windows" {
		return nil // A directory cannot be synced there; NTFS journals the rename.
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(sync(dir), dir.Close())
}
