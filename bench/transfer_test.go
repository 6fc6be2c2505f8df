package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTransferSuitesRunAtASmallSize(t *testing.T) {
	l := testLab(t)
	l.runs, l.homes = 1, t.TempDir()
	if err := need("rclone"); err != nil {
		t.Skip(err)
	}
	if err := l.needLargePeers(t.Context()); err != nil {
		t.Skip("needs curl, and node with tus-js-client on NODE_PATH")
	}
	// Without the release's flags, the build shares the tests' cache.
	if out, err := exec.Command("go", "build", "-o", l.binary(), "../cmd/calternal").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	large, err := l.largeFile(t.Context(), 2<<20)
	if err != nil {
		t.Fatal(err)
	}
	small, err := l.manyFiles(t.Context(), 20)
	if err != nil {
		t.Fatal(err)
	}
	got := table(append(large, small...))
	if strings.Contains(got, "NaN") || strings.Contains(got, "Inf") || strings.Contains(got, " 0.0 ") {
		t.Error("a command in the table was never measured")
	}
	t.Log("\n" + got)
}

func TestAWrongCopyIsNotMeasured(t *testing.T) {
	l := testLab(t)
	l.homes = t.TempDir()
	p, err := l.newPayload(3, 100)
	if err != nil {
		t.Fatal(err)
	}
	for damage, reason := range map[string]string{
		"true":                    "",
		"rm 000/00001.bin":        "00001.bin",
		"echo x >> 000/00002.bin": "00002.bin",
		"touch .part":             "4 files",
	} {
		err := l.measureSlow(t.Context(), 1, intoFolder(p, l.homes, func(path string) *command {
			return &command{args: []string{"sh", "-c", `cp -r "$0" "$1" && cd "$1" && ` + damage, p.path, path}}
		}))
		if (err == nil) != (reason == "") || err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", damage, err, reason)
		}
	}
	if left, _ := os.ReadDir(l.homes); len(left) != 1 || left[0].Name() != filepath.Base(filepath.Dir(p.path)) {
		t.Errorf("the runs left %v", left)
	}
}
