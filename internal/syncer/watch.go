package syncer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/syncer/scan"
	"github.com/calternal/calternal/internal/transfer"
)

const (
	// A run starts once changes have paused for quietTime, so that an editor's
	// save is seen whole, or after longestDelay if they never do.
	quietTime, longestDelay = 60 * time.Millisecond, 2 * time.Second
	// rescanEvery catches changes for which no event arrived.
	rescanEvery = 5 * time.Minute
	// pollEvery takes its place while one side sends no events.
	pollEvery = 15 * time.Second
	// A run that failed is repeated after firstRetry, and then with exponential backoff.
	firstRetry = time.Second
	// watchPatience is short because the next run goes on where one gave up.
	watchPatience = 2 * time.Second
)

// WatchLog receives the results of a watched pair. Its methods may be called from
// several goroutines.
type WatchLog interface {
	// Ran gets the outcome of each run. Its error ends the watch.
	Ran(Report, error) error
	// Notice reports a change in how the pair is watched.
	Notice(message string)
}

// Watch runs a pair now and whenever either side changes, until ctx ends or the
// pair is removed. It waits out guards and outages, and fails only on what a
// person must mend, such as a refused credential.
//
// Events only say when to look: each run compares everything, so a lost event
// delays a change and never loses it. The pair is locked only during a run,
// which lets another process resume or remove it.
func Watch(ctx context.Context, stateDir string, pair Pair, client *transfer.Client, log WatchLog) error {
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	client.Patience = min(client.Patience, watchPatience)

	changed := make(changeSignal, 1)
	disk := &diskWatch{root: pair.Local, changed: changed, log: log}
	defer disk.close()
	stream := &streamWatch{ChangeStream: transfer.ChangeStream{Session: client.Session, Folder: pair.Remote}, changed: changed, log: log}
	follow := sync.OnceFunc(func() { followers.Go(func() { stream.follow(ctx) }) })

	backoff := httpx.Backoff{First: firstRetry, Max: rescanEvery}
	pace := newPacer(time.Now)
	for {
		report, err := runIfUnchanged(ctx, stateDir, pair, client, pace.hold)
		turn, held := pace.endRun()
		if held && report.Guard.is(MassDeletion) {
			// The guard counts only the files that it sees.
			report, err = runIfUnchanged(ctx, stateDir, pair, client, nil)
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errRemoved):
			log.Notice("the pair was removed, so it is no longer watched")
			return nil
		case failure.Is(err, failure.Unauthenticated), failure.Is(err, failure.Forbidden), failure.Is(err, failure.Usage):
			return err
		}
		if err := log.Ran(report, err); err != nil {
			return err
		}
		// A failed run is retried anyway. Starting the watchers now would only query a locked
		// keyring more often.
		if err == nil {
			follow()
			disk.refresh(func() scan.Ignore { return rulesOf(ctx, pair) })
		}

		wait := rescanEvery
		if disk.inactive() || stream.lost.Load() || report.Guard.is(MarkerMissing) {
			wait = pollEvery
		}
		if err != nil || slices.ContainsFunc(report.Items, func(i Item) bool { return i.Err != nil && i.Action != Skip }) {
			wait = min(wait, backoff.Next(0))
		} else {
			backoff.Reset()
		}
		if held {
			wait = min(wait, turn)
		}
		select {
		case <-changed:
			changed.debounce(ctx)
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

var errRemoved = errors.New("the pair was removed")

// runIfUnchanged runs the pair unless it was removed or replaced, in which case client
// may be for the wrong server.
func runIfUnchanged(ctx context.Context, stateDir string, pair Pair, client *transfer.Client, hold scan.Hold) (Report, error) {
	now, err := Find(stateDir, pair.Name)
	if failure.Is(err, failure.NotFound) || err == nil && now != pair {
		return Report{}, errRemoved
	}
	return RunOnce(ctx, stateDir, pair.Name, client, Options{hold: hold})
}

// rulesOf reads the pair's ignore files again, since a run may have downloaded new
// ones. On failure it returns no rules, so ignored folders are watched too.
func rulesOf(ctx context.Context, pair Pair) scan.Ignore {
	found, err := scan.Scan(ctx, pair.Local, pair.Remote, nil, func(string, stamp.Stamp) bool { return true })
	if err != nil {
		return nil
	}
	return found.Ignore
}

// changeSignal coalesces change notifications. It has a buffer of one.
type changeSignal chan struct{}

func (b changeSignal) notify() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func (b changeSignal) debounce(ctx context.Context) {
	limit := time.After(longestDelay)
	for {
		select {
		case <-b:
			continue
		case <-time.After(quietTime):
		case <-limit:
		case <-ctx.Done():
		}
		return
	}
}
