package workflow_test

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"
)

// dyingWorker is the child of TestNoCrashRepeatsAStep. Every transaction reads
// the clock, so that is where the process is killed.
func dyingWorker(t *testing.T, dir string) {
	left, _ := strconv.Atoi(os.Getenv("WORKFLOW_TEST_READINGS"))
	ahead := time.Duration(left) * time.Minute
	var mu sync.Mutex
	drain(t, dir, func() time.Time {
		mu.Lock()
		defer mu.Unlock()
		if left--; left == 0 {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
		return time.Now().Add(ahead)
	})
}

func TestNoCrashRepeatsAStep(t *testing.T) {
	if dir := os.Getenv("WORKFLOW_TEST_DIR"); dir != "" {
		dyingWorker(t, dir)
		return
	}
	f := start(t)
	uri := run(f.Client, f.active(f.appendStep("a", 0), f.appendStep("b", 0), f.appendStep("c", 0), f.appendStep("d", 0), f.appendStep("e", 0), f.appendStep("f", 0)))
	midway := 0
	for readings := 1; f.Get(uri).Text("status") == "running" && readings < 40; readings++ {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNoCrashRepeatsAStep$")
		child.Env = append(os.Environ(), "WORKFLOW_TEST_DIR="+f.Dir, "WORKFLOW_TEST_READINGS="+strconv.Itoa(readings))
		if child.Run() != nil && f.Get(uri).Text("steps.0.status") == "succeeded" {
			midway++
		}
	}
	if midway == 0 {
		t.Error("no worker died in the middle of the run")
	}
	f.Get(uri).Has("status", "succeeded")
	f.wantLog("a b c d e f")
}
