package main

import (
	"testing"
)

func TestSyncSuiteRunsAtASmallSize(t *testing.T) {
	b := builtBench(t, "rclone")
	rows, err := b.syncFiles(t.Context(), 200)
	if err != nil {
		t.Fatal(err)
	}
	wantAllMeasured(t, rows)
}
