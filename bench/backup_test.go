package main

import "testing"

func TestBackupSuiteRunsAtASmallSize(t *testing.T) {
	b := builtBench(t, "restic")
	rows, err := b.backUp(t.Context(), 2, 20)
	if err != nil {
		t.Fatal(err)
	}
	wantAllMeasured(t, rows)
}
