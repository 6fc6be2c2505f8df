package output

import "testing"

func TestMarksCountCodePointsAndLoseNoText(t *testing.T) {
	got := screen{colour: true}.marked(Marked{"é東京\x1b", []Mark{{1, 3}}}, bold)
	if want := "\x1b[1mé\x1b[0m\x1b[1;33m東京\x1b[0m\x1b[1m\\x1b\x1b[0m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (screen{}).marked(Marked{"plain", []Mark{{3, 1}, {-2, 4}, {4, 99}}}, bold); got != "plain" {
		t.Errorf("with ranges that make no sense: %q", got)
	}
}
