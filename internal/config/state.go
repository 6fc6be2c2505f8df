package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// StateDir is the folder for what outlives a command without being
// configuration, such as the place that an upload has reached.
func StateDir(getenv func(string) string) (string, error) {
	if dir := getenv("CALTERNAL_STATE_DIR"); dir != "" {
		return dir, nil
	}
	var base string
	var err error
	switch runtime.GOOS {
	case "windows":
		base, err = os.UserCacheDir()
	case "darwin":
		base, err = os.UserConfigDir()
	default:
		base, err = os.UserHomeDir()
		base = cmp.Or(getenv("XDG_STATE_HOME"), filepath.Join(base, ".local", "state"))
	}
	return filepath.Join(base, "calternal"), err
}
