package outbox

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

const (
	// Tries is how often one flush tries an entry.
	Tries = 5
	// maxRetryAfter is the longest Retry-After, in seconds, that is waited for. A
	// longer one ends the flush, since retrying sooner would ignore it.
	maxRetryAfter = 60
)

// retry repeats try while it fails transiently.
func (s Sender) retry(ctx context.Context, try func() error) error {
	backoff := httpx.Backoff{First: 500 * time.Millisecond, Max: 4 * time.Second, Jitter: s.Jitter}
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
		if !isTransient(problem) || tries == Tries || asked > maxRetryAfter {
			return err
		}
		if err := s.Sleep(ctx, backoff.Next(time.Duration(max(asked, 0))*time.Second)); err != nil {
			return err
		}
	}
}

// isTransient uses the server's retryable flag if there is one, and otherwise the
// failure's code.
func isTransient(problem *failure.Error) bool {
	if said := envelope(problem, "error.retryable"); said.IsBool() {
		return said.Type == gjson.True
	}
	return problem.Code == failure.Unavailable || problem.Code == failure.OutcomeUnknown
}
