//go:build unix

package transfer

import (
	"os"

	"golang.org/x/sys/unix"
)

// changeTime is when the file was last written to, in nanoseconds. Unlike the
// modification time, a program cannot set it back.
func changeTime(file *os.File) int64 {
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return 0
	}
	return stat.Ctim.Nano()
}
