package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"
)

const (
	reminderRuns = 5
	idlePeriod   = 10 * time.Second
)

// reminders measures how late a reminder reaches 'remind watch', and how much
// processor time the server uses while its only reminders are far ahead.
func reminders(ctx context.Context, b *bench) ([]row, error) {
	r, _, err := b.serveNotes(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer r.stop()
	remindAt := func(at time.Time) error {
		_, _, err := b.run(ctx, r.signIn(b.calternal("", "action", "tasks", "create", "--title", "Tea", "--reminders", at.Format(time.RFC3339), "--confirm")))
		return err
	}
	if err := remindAt(time.Now().Add(24 * time.Hour)); err != nil {
		return nil, err
	}
	idle := -processorTime(r.pid)
	time.Sleep(idlePeriod)
	idle += processorTime(r.pid)

	watch := r.signIn(b.calternal("", "remind", "watch"))
	watcher := b.process(ctx, watch.env, watch.args)
	stdout, err := watcher.StdoutPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }() // Wait reports the kill.
	lines, late := bufio.NewReader(stdout), &command{}
	err = interleave(reminderRuns, []*command{late}, func(*command) (time.Duration, error) {
		at := time.Now().Add(2 * time.Second).Truncate(time.Second)
		if err := remindAt(at); err != nil {
			return 0, err
		}
		_, err := lines.ReadString('\n')
		return time.Since(at), err
	})
	share := 100 * idle.Seconds() / idlePeriod.Seconds()
	return []row{
		{job: "From a reminder's time to its line in `remind watch`", figure: late.time(), target: "≤ 1 s", met: late.median <= time.Second, runs: late.runs},
		{job: "Idle server, share of one core", figure: fmt.Sprintf("%.1f%%", share), target: "≤ 1%", met: share <= 1, runs: late.runs},
	}, err
}

// processorTime returns what a running process has used so far, over all its threads.
func processorTime(pid int) (total time.Duration) {
	tasks := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(tasks) // A thread that has ended counts as nothing.
	for _, thread := range threads {
		stat, _ := os.ReadFile(tasks + thread.Name() + "/schedstat")
		var running time.Duration
		_, _ = fmt.Sscan(string(stat), &running)
		total += running
	}
	return total
}
