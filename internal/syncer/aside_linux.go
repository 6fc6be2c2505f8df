package syncer

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting reports whether any process has the file open for writing, which is
// when Linux refuses a read lease with EAGAIN.
func openForWriting(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
		return false
	}
	// Network file systems also return EAGAIN whenever their server grants no lease.
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) == nil {
		switch uint32(system.Type) {
		case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
			return false
		}
	}
	return errors.Is(err, unix.EAGAIN)
}
