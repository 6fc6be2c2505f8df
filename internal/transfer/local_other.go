//go:build !linux

package transfer

import "os"

// RenameNew fails with fs.ErrExist rather than replace.
func RenameNew(root *os.Root, from, to string) error { return renameIfFree(root, from, to) }

func syncMany(root *os.Root, flag int, names ...string) error { return syncEach(root, flag, names...) }
