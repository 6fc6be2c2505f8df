//go:build !linux

package syncer

import "os"

// openForWriting cannot tell here. Windows as a rule refuses to rename such a file.
func openForWriting(*os.File) bool { return false }
