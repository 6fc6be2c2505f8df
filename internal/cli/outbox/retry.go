package outbox

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
)

const (
	// Tries is how often one flush tries an entry.
	Tries = 5
	// firstPause doubles after each failure. Half of a pause is random, so that
	// clients do not all return at once.
	firstPause = 500 * time.Millisecond
	// longestAsked is the longest Retry-After, in seconds, that is waited for. A
	// longer one ends the flush, since coming back sooner would defy it.
	longestAsked = 60
)

// retry repeats try while its failure may pass.
func (s Sender) retry(ctx context.Context, try func() error) error {
	for tries := 1; ; tries++ {
		err := try()
		if err == nil {
			return nil
		}
		problem := failure.From(err)
		asked := envelope(problem, "error.retryAfter").Int()
		if problem.HTTP != nil && problem.HTTP.RetryAfter != nil {
			asked = max(asked, *problem.HTTP.RetryAfter)
		}
		if !passing(problem) || tries == Tries || asked > longestAsked {
			return err
		}
		half := firstPause << (tries - 1) / 2
		if err := s.Sleep(ctx, max(half, time.Duration(max(asked, 0))*time.Second)+s.Jitter(half)); err != nil {
			return err
		}
	}
}

// passing takes the server's word, and without one goes by the failure's class.
func passing(problem *failure.Error) bool {
	if said := envelope(problem, "error.retryable"); said.IsBool() {
		return said.Type == gjson.True
	}
	return problem.Code == failure.Unavailable || problem.Code == failure.OutcomeUnknown
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
