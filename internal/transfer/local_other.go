//go:build !linux

package transfer

import (
	"os"

	"github.com/calternal/calternal/internal/disk/atomicfile"
)

// RenameNew fails with fs.ErrExist rather than replace.
func RenameNew(root *os.Root, from, to string) error {
	return atomicfile.RetryInUse(from, func() error { return renameIfFree(root, from, to) })
}

func syncMany(root *os.Root, flag int, names ...string) error { return syncEach(root, flag, names...) }

func startWriteback(*os.File, int64, int64) {}
