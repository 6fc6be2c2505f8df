//go:build !unix

package transfer

import "os"

// changeTime is unknown here, so size and modification time must tell.
func changeTime(*os.File) int64 { return 0 }
