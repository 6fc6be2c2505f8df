package app

import (
	"errors"
	"io"
	"os"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/disk/atomicfile"
)

// CopyToFile is WriteFile for content of any size. It returns how many bytes that was.
func (a *App) CopyToFile(name string, content io.Reader) (size int64, err error) {
	if name == "-" && output.IsTerminal(a.Stdout) {
		data, err := io.ReadAll(content)
		if err != nil {
			return 0, err
		}
		return int64(len(data)), a.WriteContent(data)
	} else if name == "-" {
		return io.Copy(a.Stdout, content)
	}
	path, err := atomicfile.Resolve(name)
	if err != nil {
		return 0, Unwritable(name, err)
	}
	// refused is a failure that is not the disk's.
	var refused error
	err = atomicfile.Stream(path, func(file *os.File) (err error) {
		var mode os.FileMode
		if size, err = io.Copy(file, content); err != nil {
			if _, onDisk := errors.AsType[*os.PathError](err); !onDisk {
				refused = err
			}
			return err
		}
		// The file may have appeared while the server was answering.
		if mode, refused = outputMode(name, a.Confirm); refused != nil {
			return refused
		}
		return file.Chmod(mode)
	}, func(temp, path string) error {
		return atomicfile.RetryInUse(path, func() error { return os.Rename(temp, path) })
	})
	if err != nil && refused == nil {
		return 0, Unwritable(name, err)
	}
	return size, refused
}
