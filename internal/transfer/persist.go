package transfer

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// DefaultPatience outlasts a restart of the server.
const DefaultPatience = 30 * time.Second

const firstWait, longestWait = 50 * time.Millisecond, 5 * time.Second

// errAgain marks an error after which another attempt can do better.
var errAgain = errors.New("try again")

// persist runs attempt until it succeeds or fails for good. Each attempt must
// begin by finding out where things stand. It calls moved whenever it gets
// further, which renews the patience, so a bad link can delay a transfer but
// only a dead one ends it.
func (c *Client) persist(ctx context.Context, attempt func(moved func()) error) error {
	var failingSince time.Time
	wait := firstWait
	for {
		var moved atomic.Bool
		err := attempt(func() { moved.Store(true) })
		if !passing(err) || ctx.Err() != nil {
			return err
		}
		if moved.Load() || failingSince.IsZero() {
			failingSince, wait = time.Now(), firstWait
		}
		if time.Since(failingSince)+wait > c.Patience {
			return err
		}
		c.Observer.Waiting(err)
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
			wait = min(2*wait, longestWait)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// passing reports whether err may go away by itself.
func passing(err error) bool {
	if err == nil {
		return false
	}
	f := failure.From(err)
	full := f.HTTP != nil && f.HTTP.Code == "storage_full"
	return errors.Is(err, errAgain) || f.Code == failure.OutcomeUnknown || f.Code == failure.Unavailable && !full
}
