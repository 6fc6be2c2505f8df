//go:build unix

package transfer

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lockedElsewhere tries to lock file until it is closed or this process dies.
// It locks the open file, since a path would lead outside the os.Root.
func lockedElsewhere(file *os.File) bool {
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func diskFull(err error) bool {
	return errors.Is(err, errNoRoom) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

func diskReadOnly(err error) bool { return errors.Is(err, unix.EROFS) }
