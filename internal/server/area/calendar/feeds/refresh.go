package feeds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	jobName      = "subscriptions"
	refreshAfter = time.Hour
	// refreshBatch is how many feeds are fetched at once, before other jobs get to run.
	refreshBatch = 4
)

// refresh fetches a subscription's feed and commits the outcome. If the fetch
// failed, it returns why as well. Each call of transact is one transaction.
func refresh(ctx context.Context, b *api.Backend, by BySubscription, transact func(func(*tree.Home) error) error) (s Subscription, failure, err error) {
	var dialer outbound.Dialer
	err = transact(func(home *tree.Home) error {
		return home.Peek(func(home *tree.Home) (err error) {
			if s, err = by.find(home); err == nil {
				dialer, err = outbound.Load(home.Tx)
			}
			return err
		})
	})
	if err != nil {
		return s, nil, err
	}
	if s.Status == paused {
		return s, fault.New(fault.Conflict, "subscription_paused", "the calendar %q is in the Trash", s.Calendar).Hint("restore it first"), nil
	}
	source, err := url.Parse(s.url)
	if err != nil {
		return s, nil, err
	}
	got, failure := fetch(ctx, b.Tree.Scratch, dialer, source, s.known)
	defer got.close()
	if ctx.Err() != nil {
		return s, nil, ctx.Err()
	}
	err = transact(func(home *tree.Home) (err error) {
		if err := got.stage(home, s); err != nil {
			return err
		}
		began := s.revision
		// A refresh that ended meanwhile may have mirrored a newer version.
		if s, err = (BySubscription{s.ID}).find(home); err == nil && s.revision == began && s.Status != paused {
			s, err = s.record(home, got, failure)
		}
		return err
	})
	got.staged.Discard(ctx, b.Store)
	return s, failure, err
}

// refreshNow is a Raw route so that it can commit a failure and also report it.
func refreshNow(x *api.Exchange, in *BySubscription) (Subscription, error) {
	s, failure, err := refresh(x.Request.Context(), x.Backend, *in, func(fn func(*tree.Home) error) error {
		return x.Transact(func(c *api.Call) error { return fn(c.Home) })
	})
	return s, cmp.Or(err, failure)
}

// refreshJob refreshes each subscription about hourly, while a server is running.
func refreshJob(backend *api.Backend) jobs.Kind {
	return jobs.Kind{Name: jobName, Every: 5 * time.Minute, Run: func(ctx context.Context, _ json.RawMessage) error {
		// A command on a data folder runs jobs as it ends, and must not wait for
		// other hosts.
		if backend.Stopping.Err() != nil {
			return nil
		}
		return refreshDue(ctx, backend)
	}}
}

func refreshDue(ctx context.Context, backend *api.Backend) error {
	var due []scopedID
	err := backend.Store.Read(ctx, func(tx *store.Tx) (err error) {
		due, err = store.All(tx, (*scopedID).fields, "SELECT c.user, s.id"+fromSubscriptions+
			" WHERE s.checked_at <= ? AND c.trashed_at IS NULL ORDER BY s.checked_at LIMIT ?", tx.Now().Add(-refreshAfter), refreshBatch)
		return err
	})
	if err != nil {
		return err
	}
	errs := make([]error, len(due))
	var fetching sync.WaitGroup
	for i, s := range due {
		fetching.Go(func() {
			// A failed fetch is recorded on the subscription, where its owner sees it.
			_, _, err := refresh(ctx, backend, BySubscription{s.id}, func(fn func(*tree.Home) error) error {
				return backend.Store.Write(ctx, func(tx *store.Tx) error { return fn(backend.Tree.Home(tx, tree.WholeHome(s.user))) })
			})
			if !fault.Is(err, fault.NotFound) {
				errs[i] = err
			}
		})
	}
	fetching.Wait()
	if err := errors.Join(errs...); err != nil || len(due) < refreshBatch {
		return err
	}
	return backend.Store.Write(ctx, func(tx *store.Tx) error { return jobs.Enqueue(tx, jobName, "more") })
}
