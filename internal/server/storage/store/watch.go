package store

import (
	"context"
	"sync"
	"time"
)

// pollEvery bounds how long another process's commit goes unnoticed.
const pollEvery = 50 * time.Millisecond

// watchers are the subscribers to commits. They share one poller, which runs
// only while there are any.
type watchers struct {
	// polling is held while the poller starts or stops. The poller never takes it.
	polling sync.Mutex
	stop    func()

	mu       sync.Mutex
	channels map[chan struct{}]struct{}
}

// Watch returns a channel that receives after any later commit, whichever
// process makes it. Commits that come together give one value, and a value may
// come with no commit behind it. The caller must call stop.
func (s *Store) Watch() (commits <-chan struct{}, stop func()) {
	w, wake := &s.watchers, make(chan struct{}, 1)
	w.polling.Lock()
	defer w.polling.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.channels) == 0 {
		w.channels = map[chan struct{}]struct{}{}
		ctx, cancel := context.WithCancel(context.Background())
		var poller sync.WaitGroup
		poller.Go(func() { s.poll(ctx) })
		w.stop = func() { cancel(); poller.Wait() }
	}
	w.channels[wake] = struct{}{}
	return wake, func() { w.unsubscribe(wake) }
}

func (w *watchers) unsubscribe(wake chan struct{}) {
	w.polling.Lock()
	defer w.polling.Unlock()
	w.mu.Lock()
	delete(w.channels, wake)
	last := len(w.channels) == 0
	w.mu.Unlock()
	if last {
		w.stop()
	}
}

func (w *watchers) close() {
	w.polling.Lock()
	defer w.polling.Unlock()
	if w.stop != nil {
		w.stop()
	}
}

func (w *watchers) wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for wake := range w.channels {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// poll uses one connection, since data_version cannot be compared across two. When
// it has no earlier version, at first and after a failure, it wakes every watcher.
func (s *Store) poll(ctx context.Context) {
	const unknown = -1
	own := newPool(s.db, 1, readerSetup)
	defer func() { _ = own.close() }()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for last := int64(unknown); ; {
		var version int64
		err := (&Tx{ctx: ctx, store: s, pool: own, begin: "BEGIN"}).run(func(tx *Tx) (err error) {
			version, err = Value[int64](tx, "PRAGMA data_version")
			return err
		})
		if err != nil {
			version = unknown
		}
		if version != last || last == unknown {
			s.watchers.wake()
		}
		last = version
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
