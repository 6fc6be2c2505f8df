package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	watchSaves  = 5
	watchTarget = time.Second
	// watchRest lets the runs that a save sets off come to an end before the next save.
	watchRest = 1500 * time.Millisecond
)

// secondComputer measures the first run of an empty folder, and then, with both
// folders watched, how long a file saved in the first takes to reach it.
func (b *bench) secondComputer(ctx context.Context, first *syncTool) (download, arrival *command, err error) {
	dir, err := os.MkdirTemp(b.homes, "second-")
	if err != nil {
		return nil, nil, err
	}
	run, err := b.pair(ctx, first.server, filepath.Join(dir, payloadName))
	if err != nil {
		return nil, nil, err
	}
	download = run()
	if err := b.measureSlow(ctx, 1, download); err != nil {
		return nil, nil, err
	}
	if err := first.isIn(dir); err != nil {
		return nil, nil, err
	}

	for _, c := range []*command{first.run(), run()} {
		watcher := b.process(ctx, c.env, append(c.args, "--watch"))
		if err := watcher.Start(); err != nil {
			return nil, nil, err
		}
		defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }() // Wait reports the kill.
	}
	save := func(*command) (time.Duration, error) {
		defer time.Sleep(watchRest)
		name, content, err := first.edit(filepath.Dir(first.path))
		if err != nil {
			return 0, err
		}
		return awaitContent(ctx, filepath.Join(dir, name), content)
	}
	// The first save also waits for the watchers to start, and does not count.
	if _, err := save(nil); err != nil {
		return nil, nil, err
	}
	arrival = &command{}
	return download, arrival, interleave(min(watchSaves, b.runs), []*command{arrival}, save)
}

func awaitContent(ctx context.Context, path string, want []byte) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for start := time.Now(); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if got, err := os.ReadFile(path); err == nil && bytes.Equal(got, want) {
			return time.Since(start), nil
		}
	}
	return 0, fmt.Errorf("the saved file never reached %s: %w", path, ctx.Err())
}
