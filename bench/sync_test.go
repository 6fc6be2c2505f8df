package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestSyncSuiteRunsAtASmallSize(t *testing.T) {
	l := testLab(t)
	l.runs, l.homes = 1, t.TempDir()
	if err := need("rclone"); err != nil {
		t.Skip(err)
	}
	// Without the release's flags, the build shares the tests' cache.
	if out, err := exec.Command("go", "build", "-o", l.binary(), "../cmd/calternal").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	rows, err := l.syncFiles(t.Context(), 200)
	if err != nil {
		t.Fatal(err)
	}
	got := table(rows)
	if strings.Contains(got, "NaN") || strings.Contains(got, "Inf") || strings.Contains(got, " 0.0 ") {
		t.Error("a command in the table was never measured")
	}
	t.Log("\n" + got)
}
