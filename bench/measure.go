package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// memoryRuns is how often each command runs for its peak memory. These runs come first,
// so they also warm the page cache for the timed ones.
const memoryRuns = 5

// A command is one process to measure and, after bench.measure, its figures.
type command struct {
	args []string
	env  []string
	// stdin is what the process reads.
	stdin string
	want  string // text that stdout must contain, so that a quick failure cannot pass for speed
	// setUp, if set, prepares each run and fills in args and env. Its finish verifies the
	// result and clears it away. Neither is timed.
	setUp func(context.Context, *command) (finish func() error, err error)

	runs    int
	median  time.Duration
	peakKiB int
	// out is the stdout of the last run that measured memory.
	out string
}

// measure runs quick commands in turns and fills in their figures.
func (b *bench) measure(ctx context.Context, commands ...*command) error {
	progress("measuring %d commands", len(commands))
	for _, c := range commands {
		for range memoryRuns {
			if _, err := b.measureMemory(ctx, c); err != nil {
				return err
			}
		}
	}
	return interleave(b.runs, commands, func(c *command) (time.Duration, error) {
		_, took, err := b.run(ctx, c)
		return took, err
	})
}

// measureSlow is measure for commands that take seconds. They get at most runs runs, and each
// of those also gives the peak memory, since the millisecond that this adds does not show.
func (b *bench) measureSlow(ctx context.Context, runs int, commands ...*command) error {
	progress("measuring %d commands", len(commands))
	return interleave(min(runs, b.runs), commands, func(c *command) (time.Duration, error) { return b.measureMemory(ctx, c) })
}

// interleave runs the commands in turns and records their median times. Each round has a new
// order, so that no command always inherits the caches of the same neighbour.
func interleave(runs int, commands []*command, run func(*command) (time.Duration, error)) error {
	times := make([][]time.Duration, len(commands))
	order := rand.New(rand.NewPCG(1, 1))
	for range runs {
		for _, i := range order.Perm(len(commands)) {
			took, err := run(commands[i])
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	for i, c := range commands {
		c.runs, c.median = runs, median(times[i])
	}
	return nil
}

// run executes the command once, as the arguments of wrapper if there is one, and returns its
// stdout and the time from start to exit.
func (b *bench) run(ctx context.Context, c *command, wrapper ...string) (out string, took time.Duration, err error) {
	if c.setUp != nil {
		var finish func() error
		if finish, err = c.setUp(ctx, c); err != nil {
			return "", 0, err
		}
		defer func() {
			if wrong := finish(); wrong != nil && err == nil {
				err = fmt.Errorf("%s: %w", strings.Join(c.args, " "), wrong)
			}
		}()
	}
	var stdout, stderr strings.Builder
	cmd := b.process(ctx, c.env, slices.Concat(wrapper, c.args))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	start := time.Now()
	err = cmd.Run()
	took = time.Since(start)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", cmd, cmp.Or(ctx.Err(), err), &stderr)
	}
	if !strings.Contains(stdout.String(), c.want) {
		return "", 0, fmt.Errorf("%s: output lacks %q:\n%s", cmd, c.want, &stdout)
	}
	return stdout.String(), took, nil
}

// measureMemory runs the command under GNU time, and raises its peak memory to this run's. Linux starts
// a child's ru_maxrss at its parent's peak, so asking for it here would report this large
// process; time's own is about 1 MiB.
func (b *bench) measureMemory(ctx context.Context, c *command) (time.Duration, error) {
	report := b.Path("peak")
	out, took, err := b.run(ctx, c, "time", "--format=%M", "--output="+report)
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	peak, err := strconv.Atoi(strings.TrimSpace(string(text)))
	c.peakKiB, c.out = max(c.peakKiB, peak), out
	return took, err
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
