package store

import (
	"strings"
	"syscall"
	"testing"
)

// The limit holds for the whole process, so this test must not be parallel.
func TestUpgradeIsRefusedWithoutRoomForTheSnapshot(t *testing.T) {
	dir := oldFolder(t)
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: usual.Max}))
	_, err := Open(t.Context(), dir, withStep(rebuildTokens))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if err == nil || !strings.Contains(err.Error(), "no room for a copy of its database") {
		t.Errorf("got %v", err)
	}
	wantUntouched(t, dir)
	upgradeWhole(t, dir)
}
