package httpx

import (
	"context"
	"time"
)

// Backoff is the exponential backoff of every retry in the client. The delay
// starts at First and doubles up to Max. Each caller decides when to give up.
type Backoff struct {
	First, Max time.Duration
	// Jitter, if set, returns a random duration below its argument. It replaces
	// half of each delay, so that clients do not all return at once.
	Jitter func(time.Duration) time.Duration

	last time.Duration
}

// Next returns the delay before the next attempt. It is never shorter than
// retryAfter, the wait that the server asked for.
func (b *Backoff) Next(retryAfter time.Duration) time.Duration {
	b.last = min(max(2*b.last, b.First), b.Max)
	if b.Jitter == nil {
		return max(b.last, retryAfter)
	}
	return max(b.last/2, retryAfter) + b.Jitter(b.last/2)
}

// Reset makes the next delay First again. Callers use it after progress.
func (b *Backoff) Reset() { b.last = 0 }

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
