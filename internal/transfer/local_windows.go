package transfer

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lockedElsewhere tries to lock file until it is closed or this process dies.
// The locked byte lies past any content, since a lock here also bars readers.
func lockedElsewhere(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

func diskFull(err error) bool {
	return errors.Is(err, errNoRoom) || errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

func diskReadOnly(err error) bool { return errors.Is(err, windows.ERROR_WRITE_PROTECT) }
