package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
)

const (
	defaultLease = 2 * time.Minute
	// firstRetry doubles with each attempt, up to maxAttempts of them. An attempt
	// counts from its start, so a job that kills its process is given up too.
	firstRetry  = time.Minute
	maxAttempts = 8
)

// job is a row as its holder claimed it.
type job struct {
	key      int64
	kind     string
	payload  string
	requests int64
	attempts int
	holder   string
}

func (j *job) fields() []any { return []any{&j.key, &j.kind, &j.payload, &j.requests, &j.attempts} }

func (r *Runner) runNext(ctx context.Context) (found bool, err error) {
	j, err := r.claim(ctx)
	if err != nil {
		return false, store.OrElse(err, nil)
	}
	failure := errors.New("its last attempt never ended")
	if j.attempts <= maxAttempts {
		failure = r.runLeased(ctx, j)
	}
	interrupted := failure != nil && ctx.Err() != nil
	if failure != nil && !interrupted {
		r.log.Error("job failed", "kind", j.kind, "attempt", j.attempts, "of", maxAttempts, "error", failure)
	}
	return true, r.data.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		switch every := r.kinds[j.kind].Every; {
		case interrupted:
			return j.release(tx, 0, j.attempts-1)
		case failure != nil && j.attempts < maxAttempts:
			return j.release(tx, firstRetry<<(j.attempts-1), j.attempts)
		case every > 0 && j.payload == noPayload:
			return j.release(tx, every, 0)
		}
		if err := tx.Exec("DELETE FROM jobs WHERE key = ? AND holder = ? AND requests = ?", j.key, j.holder, j.requests); err != nil {
			return err
		}
		return j.release(tx, 0, 0)
	})
}

// claim leases the job that has been due longest, or returns store.ErrNoRows. It
// takes the write lock only once a snapshot has shown one.
func (r *Runner) claim(ctx context.Context) (j job, err error) {
	kinds := slices.Collect(maps.Keys(r.kinds))
	find := func(tx *store.Tx) (err error) {
		j, err = store.One(tx, (*job).fields, `SELECT key, kind, payload, requests, attempts + 1 FROM jobs INDEXED BY jobs_by_due
			WHERE due_at <= ?1 AND leased_until <= ?1 AND kind IN (SELECT value FROM json_each(?2)) ORDER BY due_at, key LIMIT 1`,
			tx.Now(), store.JSON(&kinds))
		return err
	}
	if err := r.data.Read(ctx, find); err != nil {
		return j, err
	}
	err = r.data.Write(ctx, func(tx *store.Tx) error {
		if err := find(tx); err != nil {
			return err
		}
		j.holder = store.NewID()
		return tx.Exec("UPDATE jobs SET holder = ?, leased_until = ?, attempts = ? WHERE key = ?", j.holder, tx.Now().Add(r.kinds[j.kind].Lease), j.attempts, j.key)
	})
	return j, err
}

// runLeased runs the job for as long as its lease can be renewed.
func (r *Runner) runLeased(ctx context.Context, j job) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		defer cancel()
		r.renew(ctx, j)
	})
	defer func() {
		cancel()
		renewing.Wait()
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return r.kinds[j.kind].Run(ctx, json.RawMessage(j.payload))
}

// renew returns when ctx ends, or when j may have lost the lease.
func (r *Runner) renew(ctx context.Context, j job) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.kinds[j.kind].Lease / 4):
		}
		var held int64
		err := r.data.Write(ctx, func(tx *store.Tx) (err error) {
			held, err = tx.Count("UPDATE jobs SET leased_until = ? WHERE key = ? AND holder = ?", tx.Now().Add(r.kinds[j.kind].Lease), j.key, j.holder)
			return err
		})
		if err != nil || held == 0 {
			return
		}
	}
}

// release ends the lease, unless another holder has taken over. The job is due
// after wait, or stays due if it was asked for again meanwhile.
func (j *job) release(tx *store.Tx, wait time.Duration, attempts int) error {
	return tx.Exec(`UPDATE jobs SET holder = '', leased_until = 0,
		due_at = iif(requests = ?1, ?2, due_at), attempts = iif(requests = ?1, ?3, 0) WHERE key = ?4 AND holder = ?5`,
		j.requests, tx.Now().Add(wait), attempts, j.key, j.holder)
}
