package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

func TestTransferSuitesRunAtASmallSize(t *testing.T) {
	t.Setenv("NODE_PATH", proctest.NodeModules(t))
	b := builtBench(t, "rclone", "curl")
	large, err := b.largeFile(t.Context(), 2<<20)
	if err != nil {
		t.Fatal(err)
	}
	small, err := b.manyFiles(t.Context(), 20)
	if err != nil {
		t.Fatal(err)
	}
	wantAllMeasured(t, append(large, small...))
}

func TestAWrongCopyIsNotMeasured(t *testing.T) {
	b := testBench(t)
	p, err := b.newPayload(3, 100)
	if err != nil {
		t.Fatal(err)
	}
	for damage, reason := range map[string]string{
		"true":                    "",
		"rm 000/00001.bin":        "00001.bin",
		"echo x >> 000/00002.bin": "00002.bin",
		"touch .part":             "4 files",
	} {
		err := b.measureSlow(t.Context(), 1, intoFolder(p, b.homes, func(path string) *command {
			return &command{args: []string{"sh", "-c", `cp -r "$0" "$1" && cd "$1" && ` + damage, p.path, path}}
		}))
		if (err == nil) != (reason == "") || err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", damage, err, reason)
		}
	}
	if left, _ := os.ReadDir(b.homes); len(left) != 1 || left[0].Name() != filepath.Base(filepath.Dir(p.path)) {
		t.Errorf("the runs left %v", left)
	}
}
