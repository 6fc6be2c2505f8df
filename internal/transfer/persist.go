package transfer

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// DefaultPatience is long enough for a server to restart.
const DefaultPatience = 30 * time.Second

// newBackoff returns the delays between attempts to reach a server.
func newBackoff() httpx.Backoff {
	return httpx.Backoff{First: 50 * time.Millisecond, Max: 5 * time.Second, Jitter: rand.N[time.Duration]}
}

// errAgain marks an error after which another attempt can do better.
var errAgain = errors.New("try again")

// persist runs attempt until it succeeds, fails permanently, or has made no
// progress for c.Patience. Each attempt must first find out what the earlier ones
// achieved, and must call moved whenever it makes progress. A bad connection can
// therefore delay a transfer, but only a dead one ends it.
func (c *Client) persist(ctx context.Context, attempt func(moved func()) error) error {
	var failingSince time.Time
	backoff := newBackoff()
	for {
		var moved atomic.Bool
		err := attempt(func() { moved.Store(true) })
		if !passing(err) || ctx.Err() != nil {
			return err
		}
		if moved.Load() || failingSince.IsZero() {
			failingSince = time.Now()
			backoff.Reset()
		}
		delay := backoff.Next(0)
		if time.Since(failingSince)+delay > c.Patience {
			return err
		}
		c.Observer.Waiting(err)
		if err := httpx.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// Persist retries a read that fails transiently, for up to c.Patience.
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

// passing reports whether err is transient.
func passing(err error) bool {
	code := RefusalCode(err)
	needsOperator := code == "storage_full" || code == "storage_read_only" || code == "content_damaged"
	return errors.Is(err, errAgain) || failure.Is(err, failure.OutcomeUnknown) || failure.Is(err, failure.Unavailable) && !needsOperator
}
