package main

import "testing"

func TestDeltaSuiteRunsAtASmallSize(t *testing.T) {
	b := builtBench(t, "rsync")
	rows, err := b.insertion(t.Context(), 4<<20)
	if err != nil {
		t.Fatal(err)
	}
	busy, err := b.busyDatabase(t.Context(), 2e6, 5)
	if err != nil {
		t.Fatal(err)
	}
	wantAllMeasured(t, append(rows, busy))
}
