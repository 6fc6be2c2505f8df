package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
)

// CheckFile returns the error that WriteFile would for name, so that a command can
// fail before it sends anything.
func (a *App) CheckFile(name string) error {
	_, err := outputMode(name, a.Confirm)
	return err
}

// WriteFile writes a result whole or not at all; "-" is stdout. It replaces a
// file only with --confirm.
func (a *App) WriteFile(name string, data []byte) error {
	if name == "-" {
		return a.WriteContent(data)
	}
	// The file may have appeared while the server was answering.
	mode, err := outputMode(name, a.Confirm)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(name, data, mode); err != nil {
		return Unwritable(name, err)
	}
	return nil
}

// Unwritable returns the failure for a result that cannot be written to disk.
func Unwritable(name string, err error) error {
	return failure.New(failure.Failed, "cannot write %s: %w", name, err).WithHint("check the folder's permissions and free space")
}

// outputMode is the mode for the file: private, or that of the one it replaces.
func outputMode(name string, confirmed bool) (fs.FileMode, error) {
	_, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(name)); err == nil {
			return 0o600, nil
		}
	}
	var old fs.FileInfo
	if err == nil {
		old, err = os.Stat(name)
	}
	switch {
	case err != nil:
		return 0, failure.New(failure.Usage, "cannot write %s: %w", name, err).WithHint("name a file in a folder that exists")
	case !old.Mode().IsRegular():
		return 0, failure.New(failure.Usage, "%s is not a regular file", name).WithHint("name a file, or - for stdout")
	case !confirmed:
		return 0, failure.New(failure.ConfirmationRequired, "%s exists", name).WithHint("add --confirm to replace it, or name another file")
	}
	return old.Mode().Perm(), nil
}
