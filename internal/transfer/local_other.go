//go:build !linux

package transfer

import "os"

func renameNew(root *os.Root, from, to string) error { return renameIfFree(root, from, to) }

func syncMany(root *os.Root, flag int, names ...string) error { return syncEach(root, flag, names...) }
