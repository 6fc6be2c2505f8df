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
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	// The name is short and fixed in length: the target's may be at the limit.
	temp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	err = errors.Join(fill(temp, data, perm, sync), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return syncDir(dir, sync)
}

func fill(file *os.File, data []byte, perm fs.FileMode, sync func(*os.File) error) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Chmod(perm); err != nil {
		return err
	}
	return sync(file)
}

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
