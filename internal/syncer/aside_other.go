//go:build !linux

package syncer

import "os"

// openForWriting always reports false here. Windows usually refuses to rename such a
// file anyway.
func openForWriting(*os.File) bool { return false }
