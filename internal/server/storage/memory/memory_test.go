package memory

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// Each worker asks several times, for more and for less, which must neither deadlock nor leak.
func TestSharesNeverExceedTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget()
		var mu sync.Mutex
		var used int64
		use := func(n int64) {
			mu.Lock()
			defer mu.Unlock()
			if used += n; used > Most {
				t.Errorf("%d bytes are in use", used)
			}
		}
		var workers sync.WaitGroup
		for seed := range uint64(40) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				ctx, release := budget.Open(t.Context())
				defer release()
				for range 5 {
					n := free + 1 + random.Int64N(Most>>random.IntN(6)-free)
					if err := Need(ctx, n); err != nil {
						t.Error(err)
					}
					use(n)
					time.Sleep(time.Millisecond)
					use(-n)
				}
			})
		}
		workers.Wait()
		if !budget.work.TryAcquire(Most) {
			t.Error("some of the budget was not given back")
		}
	})
}

func TestWaitingEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget()
		open := func() context.Context {
			ctx, release := budget.Open(t.Context())
			t.Cleanup(release)
			return ctx
		}
		holder, other := open(), open()
		if !Try(holder, 2*Most) || !Try(other, free) || Need(other, 2*free) != error(ErrBusy) { //nolint:errorlint // it is not wrapped
			t.Error("a full budget must grant what is free, and in the end refuse the rest")
		}
		if Keep(holder, Most/2); Need(other, Most/2) != nil {
			t.Error("what was given back was not granted")
		}
	})
}
