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
	// stdin is what the process reads.
	stdin string
	want  string // text that stdout must contain, so that a quick failure cannot pass for speed
	// stage, if set, prepares each run and fills in args and env. Its finish verifies the
	// result and clears it away. Neither is timed.
	stage func(context.Context, *command) (finish func() error, err error)

	runs    int
	median  time.Duration
	peakKiB int
}

// measure runs quick commands in turns and fills in their figures.
func (l *lab) measure(ctx context.Context, commands ...*command) error {
	progress("measuring %d commands", len(commands))
	for _, c := range commands {
		for range memoryRuns {
			if _, err := l.weigh(ctx, c); err != nil {
				return err
			}
		}
	}
	return inTurns(l.runs, commands, func(c *command) (time.Duration, error) {
		_, took, err := l.run(ctx, c)
		return took, err
	})
}

// measureSlow is measure for commands that take seconds. They get at most runs runs, and each
// of those also gives the peak memory, since the millisecond that this adds does not show.
func (l *lab) measureSlow(ctx context.Context, runs int, commands ...*command) error {
	progress("measuring %d commands", len(commands))
	return inTurns(min(runs, l.runs), commands, func(c *command) (time.Duration, error) { return l.weigh(ctx, c) })
}

// inTurns gives each round a new order, so that no command always inherits the caches of the
// same neighbour.
func inTurns(runs int, commands []*command, run func(*command) (time.Duration, error)) error {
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
func (l *lab) run(ctx context.Context, c *command, wrapper ...string) (out string, took time.Duration, err error) {
	if c.stage != nil {
		var finish func() error
		if finish, err = c.stage(ctx, c); err != nil {
			return "", 0, err
		}
		defer func() {
			if wrong := finish(); wrong != nil && err == nil {
				err = fmt.Errorf("%s: %w", strings.Join(c.args, " "), wrong)
			}
		}()
	}
	var stdout, stderr strings.Builder
	cmd := l.process(ctx, c.env, slices.Concat(wrapper, c.args))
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

// weigh runs the command under GNU time, and raises its peak memory to this run's. Linux starts
// a child's ru_maxrss at its parent's peak, so asking for it here would report this large
// process; time's own is about 1 MiB.
func (l *lab) weigh(ctx context.Context, c *command) (time.Duration, error) {
	report := filepath.Join(l.scratch, "peak")
	_, took, err := l.run(ctx, c, "time", "--format=%M", "--output="+report)
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	peak, err := strconv.Atoi(strings.TrimSpace(string(text)))
	c.peakKiB = max(c.peakKiB, peak)
	return took, err
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
