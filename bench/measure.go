package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// memoryRuns is how often each command runs for its peak memory. These runs come first,
// so they also warm the page cache for the timed ones.
const memoryRuns = 5

// A command is one process to measure and, after lab.measure, its figures.
type command struct {
	args []string
	env  []string
	want string // text that stdout must contain, so that a quick failure cannot pass for speed

	median  time.Duration
	peakKiB int
}

// measure runs the commands in turns and fills in their figures. Each round has a new order,
// so that no command always inherits the caches of the same neighbour.
func (l *lab) measure(ctx context.Context, commands ...*command) error {
	progress("measuring %d commands", len(commands))
	for _, c := range commands {
		for range memoryRuns {
			peak, err := l.peakKiB(ctx, c)
			if err != nil {
				return err
			}
			c.peakKiB = max(c.peakKiB, peak)
		}
	}

	times := make([][]time.Duration, len(commands))
	order := rand.New(rand.NewPCG(1, 1))
	for range l.runs {
		for _, i := range order.Perm(len(commands)) {
			_, took, err := l.run(ctx, commands[i])
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	for i, c := range commands {
		c.median = median(times[i])
	}
	return nil
}

// run executes the command once, and returns its stdout and the time from start to exit.
func (l *lab) run(ctx context.Context, c *command) (string, time.Duration, error) {
	var stdout, stderr strings.Builder
	cmd := l.process(ctx, c.env, c.args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", cmd, cmp.Or(ctx.Err(), err), &stderr)
	}
	if !strings.Contains(stdout.String(), c.want) {
		return "", 0, fmt.Errorf("%s: output lacks %q:\n%s", cmd, c.want, &stdout)
	}
	return stdout.String(), took, nil
}

// peakKiB runs the command under GNU time. Linux starts a child's ru_maxrss at its parent's
// peak, so asking for it here would report this large process; time's own is about 1 MiB.
func (l *lab) peakKiB(ctx context.Context, c *command) (int, error) {
	report := filepath.Join(l.scratch, "peak")
	wrapped := *c
	wrapped.args = append([]string{"time", "--format=%M", "--output=" + report}, c.args...)
	if _, _, err := l.run(ctx, &wrapped); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
