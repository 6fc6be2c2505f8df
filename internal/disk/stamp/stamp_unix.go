//go:build unix

package stamp

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Of returns the stamp of an open file.
func Of(file *os.File) (Stamp, error) {
	return read(file.Name(), func(stat *unix.Stat_t) error { return unix.Fstat(int(file.Fd()), stat) })
}

// At returns the stamp of what is at path. A symbolic link is not followed.
func At(path string) (Stamp, error) {
	return read(path, func(stat *unix.Stat_t) error { return unix.Lstat(path, stat) })
}

// In is At for a name in an open folder, and quicker.
func In(folder *os.File, name string) (Stamp, error) {
	var stat unix.Stat_t // Calling read would cost an allocation for each file.
	for {
		if err := unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return from(name, &stat, err)
		}
	}
}

func read(name string, call func(*unix.Stat_t) error) (Stamp, error) {
	var stat unix.Stat_t
	for {
		if err := call(&stat); !errors.Is(err, unix.EINTR) {
			return from(name, &stat, err)
		}
	}
}

func from(name string, stat *unix.Stat_t, err error) (Stamp, error) {
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return Stamp{Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, nil
}
