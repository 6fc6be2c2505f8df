// Package zonetest makes a test independent of the machine's time zone and zone
// data. Importing it selects UTC, and the zone rules that come with Go.
package zonetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func init() { //nolint:gochecknoinits // It must run before any test loads a zone.
	// A test binary that runs under the name calternal keeps what it was given.
	if !testing.Testing() || !strings.Contains(filepath.Base(os.Args[0]), ".test") {
		return
	}
	// Setenv fails only for an invalid name.
	_ = os.Setenv("TZ", "UTC")
	if root, err := exec.Command("go", "env", "GOROOT").Output(); err == nil {
		_ = os.Setenv("ZONEINFO", filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	}
}
