package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	loadClients = 200
	loadWindow  = 5 * time.Second
	loadRuns    = 3
	// loadGrace bounds the setup, the last replies and the audit of one run.
	loadGrace = 2 * time.Minute
)

// A loadResult is the figures of one run.
type loadResult struct {
	requests, writes, failed, lost int
	took, readP99, writeP99        time.Duration
}

func (r loadResult) rate() float64 { return float64(r.requests) / r.took.Seconds() }

// load has 200 clients read and write as fast as they can, beside one client alone. It does
// so in the -data folder and in the temporary folder, where each commit waits for the disk.
func load(ctx context.Context, b *bench) ([]row, error) {
	runs := min(loadRuns, b.runs)
	var rows []row
	for _, place := range []struct{ name, dir string }{{"in memory", b.homes}, {"on disk", b.Dir}} {
		progress("loading a server %s", place.name)
		var loadedRuns, singles []loadResult
		var all loadResult
		for range runs {
			group, err := b.loadOnce(ctx, place.dir, loadClients, loadWindow)
			if err != nil {
				return nil, err
			}
			single, err := b.loadOnce(ctx, place.dir, 1, loadWindow/5)
			if err != nil {
				return nil, err
			}
			loadedRuns, singles = append(loadedRuns, group), append(singles, single)
			all.requests, all.writes = all.requests+group.requests, all.writes+group.writes
			all.failed, all.lost = all.failed+group.failed+single.failed, all.lost+group.lost+single.lost
		}
		job, group, single := fmt.Sprintf("%d clients %s", loadClients, place.name), middle(loadedRuns), middle(singles)
		p99 := func(of string, ours, alone time.Duration) row {
			return noTarget(job+", p99 of "+of, &command{median: ours}, "one client", &command{median: alone})
		}
		rows = append(rows,
			row{job: job, figure: fmt.Sprintf("%.0f requests/s", group.rate()), peer: fmt.Sprintf("one client: %.0f requests/s", single.rate()),
				ratio: fmt.Sprintf("%.2f× the rate", group.rate()/single.rate()), runs: runs},
			p99("reads", group.readP99, single.readP99),
			p99("writes", group.writeP99, single.writeP99),
			row{job: job + ", errors", figure: fmt.Sprintf("%d of %d", all.failed, all.requests), target: "0", met: all.failed == 0},
			row{job: job + ", lost writes", figure: fmt.Sprintf("%d of %d", all.lost, all.writes), target: "0", met: all.lost == 0})
	}
	return rows, nil
}

// middle is the run with the median rate.
func middle(results []loadResult) loadResult {
	slices.SortFunc(results, func(a, b loadResult) int { return cmp.Compare(a.rate(), b.rate()) })
	return results[len(results)/2]
}

// loadOnce serves a new Home below parent to clients for the window. It then kills the server
// and starts another, so that the audit sees only what reached the data folder.
func (b *bench) loadOnce(ctx context.Context, parent string, clients int, window time.Duration) (r loadResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, window+loadGrace)
	defer cancel()
	dir, err := os.MkdirTemp(parent, "load-")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	loaded, err := b.serve(ctx, dir)
	if err != nil {
		return r, err
	}
	group, err := newLoadClients(ctx, loaded, clients)
	if err != nil {
		loaded.stop()
		return r, err
	}
	var running sync.WaitGroup
	start := time.Now()
	for _, c := range group {
		running.Go(func() { c.work(ctx, start.Add(window)) })
	}
	running.Wait()
	r.took = time.Since(start)
	loaded.stop()

	var reads, writes []time.Duration
	var acknowledged []string
	var failures []error
	for _, c := range group {
		c.http.CloseIdleConnections()
		reads, writes = append(reads, c.reads...), append(writes, c.writes...)
		acknowledged, failures = append(acknowledged, c.acknowledged...), append(failures, c.failures...)
	}
	if len(reads) == 0 || len(acknowledged) == 0 {
		return r, errors.Join(errors.New("no read or no write succeeded"), cmp.Or(failures...))
	}
	if len(failures) > 0 {
		progress("the first of %d errors: %v", len(failures), failures[0])
	}
	r.requests, r.writes, r.failed = len(reads)+len(writes), len(acknowledged), len(failures)
	r.readP99, r.writeP99 = percentile99(reads), percentile99(writes)

	restarted, err := b.serve(ctx, dir)
	if err != nil {
		return r, err
	}
	defer restarted.stop()
	stored, err := audit(ctx, restarted, group)
	for _, marker := range acknowledged {
		if stored[marker] != 1 {
			r.lost++
		}
	}
	return r, err
}

func percentile99(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[(len(times)*99+99)/100-1]
}
