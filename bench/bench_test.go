package main

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

func testBench(t *testing.T) *bench {
	t.Helper()
	proctest.Require(t, "time", "sh")
	return &bench{options: options{runs: 3}, Sandbox: proctest.NewSandbox("", t.TempDir()), homes: t.TempDir()}
}

// builtBench is a testBench with a binary, for running a suite once.
func builtBench(t *testing.T, programs ...string) *bench {
	proctest.Require(t, programs...)
	b := testBench(t)
	// Without the release's flags, the build shares the tests' cache.
	binary, err := proctest.Build(t.Context(), b.Dir)
	proctest.Check(t, err)
	b.runs, b.Binary = 1, binary
	return b
}

func wantAllMeasured(t *testing.T, rows []row) {
	got := table(rows)
	if strings.Contains(got, "NaN") || strings.Contains(got, "Inf") || strings.Contains(got, " 0.0 ") {
		t.Error("a command in the table was never measured")
	}
	t.Log("\n" + got)
}

func shell(script, want string) *command {
	return &command{args: []string{"sh", "-c", script}, want: want}
}

func TestPeakMemoryIsTheChildsOwn(t *testing.T) {
	b := testBench(t)
	ballast := bytes.Repeat([]byte{1}, 64<<20)
	small, large := shell("true", ""), shell("dd if=/dev/zero of=/dev/null bs=32M count=1", "")
	if err := b.measure(t.Context(), small, large); err != nil {
		t.Fatal(err)
	}
	runtime.KeepAlive(ballast)
	if small.peakKiB > 16<<10 || large.peakKiB < 32<<10 {
		t.Errorf("an idle shell peaked at %s, and a 32 MiB copy at %s", small.memory(), large.memory())
	}
}

func TestOnlySuccessIsMeasured(t *testing.T) {
	b := testBench(t)
	for script, reason := range map[string]string{
		"echo done; exit 3": "exit status 3",
		"echo usage":        `output lacks "done"`,
		// Passes the five memory runs and fails in the timed ones.
		"echo >>runs; echo done; test $(wc -l <runs) -le 6": "exit status 1",
	} {
		if err := b.measure(t.Context(), shell(script, "done")); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %s", script, err, reason)
		}
	}
}

func TestMedian(t *testing.T) {
	for want, times := range map[time.Duration][]time.Duration{7: {7}, 2: {90, 1, 2}, 3: {90, 4, 1, 2}} {
		if got := median(times); got != want {
			t.Errorf("median(%v) = %v, want %v", times, got, want)
		}
	}
}

func TestTableJudgesEachTarget(t *testing.T) {
	ours := &command{median: 5 * time.Millisecond, peakKiB: 20 << 10}
	peer := &command{median: 50 * time.Millisecond, peakKiB: 40 << 10}
	got := table([]row{
		faster("A", ours, "peer", peer, 10),
		faster("B", ours, "peer", peer, 11),
		within("C", ours, "peer", peer, 1),
		within("D", peer, "peer", ours, 1.15),
		memoryWithin("E", ours, "peer", peer, 20),
		memoryWithin("F", ours, "peer", peer, 19),
	})
	want := `| A | 5.0 ms | peer: 50.0 ms | 10.0× faster | ≥ 10× faster | met |
| B | 5.0 ms | peer: 50.0 ms | 10.0× faster | ≥ 11× faster | **missed** |
| C | 5.0 ms | peer: 50.0 ms | 0.10× the time | ≤ 1× the time | met |
| D | 50.0 ms | peer: 5.0 ms | 10.00× the time | ≤ 1.15× the time | **missed** |
| E, peak memory | 20.0 MiB | peer: 40.0 MiB | 0.50× the memory | ≤ 20 MiB | met |
| F, peak memory | 20.0 MiB | peer: 40.0 MiB | 0.50× the memory | ≤ 19 MiB | **missed** |
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", got, want)
	}
}
