package config

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/calternal/calternal/internal/failure"
)

// StateDir returns the folder for state that is not configuration, such as the
// offset of an interrupted upload.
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
		if base = getenv("XDG_STATE_HOME"); base == "" {
			base, err = os.UserHomeDir()
			base = filepath.Join(base, ".local", "state")
		}
	}
	if err != nil {
		return "", failure.New(failure.Usage, "there is no folder to keep state in: %w", err).WithHint("set CALTERNAL_STATE_DIR")
	}
	return filepath.Join(base, "calternal"), nil
}
