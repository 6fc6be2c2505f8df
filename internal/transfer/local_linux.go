package transfer

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// RenameNew fails with fs.ErrExist rather than replace.
func RenameNew(root *os.Root, from, to string) error {
	folder, err := root.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer folder.Close()
	source := folder
	if filepath.Dir(from) != filepath.Dir(to) {
		if source, err = root.Open(filepath.Dir(from)); err != nil {
			return err
		}
		defer source.Close()
	}
	err = unix.Renameat2(int(source.Fd()), filepath.Base(from), int(folder.Fd()), filepath.Base(to), unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // as on NFS
		return renameIfFree(root, from, to)
	}
	return os.NewSyscallError("rename", err)
}

// syncMany does the work of syncEach with one syncfs call. That call also waits for
// other programs' writes, so it is not used for only a few names.
func syncMany(root *os.Root, flag int, names ...string) error {
	if len(names) <= 8 {
		return syncEach(root, flag, names...)
	}
	folder, err := root.Open(filepath.Dir(names[0]))
	if err != nil {
		return syncEach(root, flag, names...)
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}

// startWriteback has the system begin to write a range to disk, and does not wait. The
// sync that follows reports any failure.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
