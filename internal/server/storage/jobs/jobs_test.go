package jobs_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// folder is a data folder that several stores open, as processes would.
type folder struct {
	t           *testing.T
	dir         string
	data        *store.Store
	clockOffset atomic.Int64

	mu  sync.Mutex
	ran []string
}

func newFolder(t *testing.T) *folder {
	f := &folder{t: t, dir: t.TempDir()}
	f.data = f.open()
	return f
}

func (f *folder) open() *store.Store {
	data, err := store.Open(f.t.Context(), f.dir, store.Options{Create: true,
		Now: func() time.Time { return time.Now().Add(time.Duration(f.clockOffset.Load())) }})
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = data.Close() })
	return data
}

// runner knows the kind "work", whose jobs it records before it calls then.
func (f *folder) runner(every time.Duration, then func(context.Context) error) *jobs.Runner {
	return jobs.New(f.open(), slog.New(slog.DiscardHandler), jobs.Kind{Name: "work", Every: every,
		Run: func(ctx context.Context, payload json.RawMessage) error {
			f.mu.Lock()
			f.ran = append(f.ran, string(payload))
			f.mu.Unlock()
			return then(ctx)
		}})
}

func succeed(context.Context) error { return nil }

func (f *folder) enqueue(kind string, payload any) {
	if err := f.data.Write(f.t.Context(), func(tx *store.Tx) error { return jobs.Enqueue(tx, kind, payload) }); err != nil {
		f.t.Error(err)
	}
}

// expect lets some time pass, drains, and checks which payloads ran since the last check.
func (f *folder) expect(r *jobs.Runner, after time.Duration, want ...string) {
	f.t.Helper()
	f.clockOffset.Add(int64(after))
	r.Drain(f.t.Context())
	if !slices.Equal(f.ran, want) {
		f.t.Errorf("ran %q, want %q", f.ran, want)
	}
	f.ran = nil
}

func TestAJobExistsOnlyIfItsTransactionCommits(t *testing.T) {
	f := newFolder(t)
	_ = f.data.Write(t.Context(), func(tx *store.Tx) error { return errors.Join(jobs.Enqueue(tx, "work", 1), errors.New("roll back")) })
	f.enqueue("work", 2)
	f.enqueue("work", 2)
	f.enqueue("unknown", 3)
	r := f.runner(0, succeed)
	f.expect(r, 0, "2")
	f.expect(r, time.Hour)
}

func TestEachJobRunsOnceAmongSeveralProcesses(t *testing.T) {
	f := newFolder(t)
	const count = 30
	for i := range count {
		f.enqueue("work", i)
	}
	var running sync.WaitGroup
	for range 3 {
		r := f.runner(0, succeed)
		running.Go(func() { r.Drain(t.Context()) })
	}
	running.Wait()
	slices.Sort(f.ran)
	if len(f.ran) != count || len(slices.Compact(f.ran)) != count {
		t.Errorf("ran %q", f.ran)
	}
}

func TestARequestDuringARunIsNotLost(t *testing.T) {
	for _, every := range []time.Duration{0, time.Hour} {
		f := newFolder(t)
		f.enqueue("work", nil)
		again := sync.OnceFunc(func() { f.enqueue("work", nil) })
		f.expect(f.runner(every, func(context.Context) error { again(); return nil }), 0, "null", "null")
	}
}

func TestADeadHoldersJobIsTakenOverAfterItsLease(t *testing.T) {
	f := newFolder(t)
	f.enqueue("work", 1)
	dying := f.runner(0, func(context.Context) error { runtime.Goexit(); return nil })
	var running sync.WaitGroup
	running.Go(func() { dying.Drain(t.Context()) })
	running.Wait()
	f.ran = nil

	r := f.runner(0, succeed)
	f.expect(r, time.Minute)
	f.expect(r, 2*time.Minute, "1")
}

func TestShutdownReleasesTheLease(t *testing.T) {
	f := newFolder(t)
	f.enqueue("work", 1)
	ctx, stop := context.WithCancel(t.Context())
	f.runner(0, func(ctx context.Context) error { stop(); return ctx.Err() }).Work(ctx)
	f.expect(f.runner(0, succeed), 0, "1", "1")
}

func TestAFailingJobWaitsAndIsGivenUp(t *testing.T) {
	f := newFolder(t)
	f.enqueue("work", 1)
	r := f.runner(0, func(context.Context) error { panic("broken") })
	for range 8 {
		f.expect(r, 2*time.Hour, "1")
		f.expect(r, 0)
	}
	f.expect(r, 24*time.Hour)
}

func TestAPeriodicJobRunsByItself(t *testing.T) {
	f := newFolder(t)
	r := f.runner(time.Hour, succeed)
	f.expect(r, 0)
	for range 2 {
		f.expect(r, 40*time.Minute)
		f.expect(r, 40*time.Minute, "null")
	}
}

func TestALongJobDelaysNoOtherKind(t *testing.T) {
	f := newFolder(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	// Each waits for the other, so neither ends unless both run at once.
	meeting := make(chan struct{})
	var met atomic.Bool
	meet := func(ctx context.Context, _ json.RawMessage) error {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
			met.Store(true)
			stop()
		case <-ctx.Done():
		}
		return nil
	}
	f.enqueue("video", nil)
	f.enqueue("feeds", nil)
	jobs.New(f.data, slog.New(slog.DiscardHandler), jobs.Kind{Name: "video", Run: meet}, jobs.Kind{Name: "feeds", Run: meet}).Work(ctx)
	if !met.Load() {
		t.Error("one kind waited for the other to end")
	}
}
