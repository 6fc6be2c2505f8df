package config

import (
	"runtime"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func TestStateNeedsAHomeOnlyWhenNothingNamesItsFolder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("XDG_STATE_HOME is not read on every system")
	}
	t.Setenv("HOME", "")
	variables := map[string]string{}
	getenv := func(name string) string { return variables[name] }
	if _, err := StateDir(getenv); err == nil || !strings.Contains(failure.From(err).Hint, "CALTERNAL_STATE_DIR") {
		t.Errorf("with no home: %v", err)
	}
	variables["XDG_STATE_HOME"] = "/state"
	if dir, err := StateDir(getenv); dir != "/state/calternal" || err != nil {
		t.Errorf("got %q, %v", dir, err)
	}
}
