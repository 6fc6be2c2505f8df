package transfer

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// DefaultPatience outlasts a restart of the server.
const DefaultPatience = 30 * time.Second

const firstWait, longestWait = 50 * time.Millisecond, 5 * time.Second

// backoff paces the attempts to reach a server. Its zero value starts afresh.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration { return min(max(2*b.last, firstWait), longestWait) }

// wait pauses for longer each time, up to a few seconds, or until ctx ends. The
// pause is partly random, so that clients do not all return at once.
func (b *backoff) wait(ctx context.Context) error {
	b.last = b.next()
	select {
	case <-time.After(b.last/2 + rand.N(b.last/2)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// errAgain marks an error after which another attempt can do better.
var errAgain = errors.New("try again")

// persist runs attempt until it succeeds or fails for good. Each attempt must
// begin by finding out where things stand. It calls moved whenever it gets
// further, which renews the patience, so a bad link can delay a transfer but
// only a dead one ends it.
func (c *Client) persist(ctx context.Context, attempt func(moved func()) error) error {
	var failingSince time.Time
	var pace backoff
	for {
		var moved atomic.Bool
		err := attempt(func() { moved.Store(true) })
		if !passing(err) || ctx.Err() != nil {
			return err
		}
		if moved.Load() || failingSince.IsZero() {
			failingSince, pace = time.Now(), backoff{}
		}
		if time.Since(failingSince)+pace.next() > c.Patience {
			return err
		}
		c.Observer.Waiting(err)
		if err := pace.wait(ctx); err != nil {
			return err
		}
	}
}

// Persist repeats a read for as long as its failure may pass and patience lasts.
func (c *Client) Persist(ctx context.Context, read func() error) error {
	return c.persist(ctx, func(func()) error { return read() })
}

// Read runs an action that reads, with Persist, and decodes its result.
func Read[T any](ctx context.Context, c *Client, action string, values registry.Values) (value T, err error) {
	err = c.Persist(ctx, func() error {
		value, err = invoke.Get[T](ctx, c.Session, action, values)
		return err
	})
	return value, err
}

// passing reports whether err may go away by itself.
func passing(err error) bool {
	code := RefusalCode(err)
	needsOperator := code == "storage_full" || code == "storage_read_only"
	return errors.Is(err, errAgain) || failure.Is(err, failure.OutcomeUnknown) || failure.Is(err, failure.Unavailable) && !needsOperator
}
