//go:build !windows

package output

import "os"

func enableColour(*os.File) bool { return true }
