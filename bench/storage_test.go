package main

import "testing"

func TestStorageSuiteRunsAtASmallSize(t *testing.T) {
	b := builtBench(t)
	t.Setenv(releasedVariable, b.Binary)
	rows, err := b.storage(t.Context(), 20, 20)
	if err != nil {
		t.Fatal(err)
	}
	wantAllMeasured(t, rows)
}
