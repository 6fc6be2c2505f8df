package store

import (
	"context"
	"sync"
	"time"
)

// pollEvery bounds how long another process's commit goes unnoticed.
const pollEvery = 50 * time.Millisecond

// watchers are those who wait for commits. They share one poller, which runs
// only while there are any.
type watchers struct {
	// polling is held while the poller starts or stops. The poller never takes it.
	polling sync.Mutex
	stop    func()

	mu    sync.Mutex
	wakes map[chan struct{}]struct{}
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
	if len(w.wakes) == 0 {
		w.wakes = map[chan struct{}]struct{}{}
		ctx, cancel := context.WithCancel(context.Background())
		var poller sync.WaitGroup
		poller.Go(func() { s.poll(ctx) })
		w.stop = func() { cancel(); poller.Wait() }
	}
	w.wakes[wake] = struct{}{}
	return wake, func() { w.leave(wake) }
}

func (w *watchers) leave(wake chan struct{}) {
	w.polling.Lock()
	defer w.polling.Unlock()
	w.mu.Lock()
	delete(w.wakes, wake)
	last := len(w.wakes) == 0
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
	for wake := range w.wakes {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// poll keeps to one connection, since data_version means nothing across two.
// With no earlier version to compare, at first and after a failure, it wakes
// everyone to look for themselves.
func (s *Store) poll(ctx context.Context) {
	const unknown = -1
	own := newPool(s.db, 1, "PRAGMA query_only=ON")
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
