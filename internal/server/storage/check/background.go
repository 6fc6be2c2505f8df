package check

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// A check in the background reads this many bytes a second, which is a terabyte in a day
// and a half. A read counts as at least minRead, for its seek and its query.
const (
	pace    = 8 << 20
	minRead = 64 << 10
)

// Job is the slow, weekly check of a running server. A restart loses little of it.
func (c Checker) Job(log *slog.Logger) jobs.Kind {
	run := func(ctx context.Context, _ json.RawMessage) error {
		limiter := rate.NewLimiter(pace, pace)
		if err := c.resume(ctx, func(bytes int) error { return limiter.WaitN(ctx, min(max(bytes, minRead), pace)) }); err != nil {
			return err
		}
		damaged, err := c.damaged(ctx)
		if len(damaged) > 0 {
			log.Error("stored files are damaged; 'calternal check' names them", "count", len(damaged))
		}
		return err
	}
	return jobs.Kind{Name: "check", First: 10 * time.Minute, Every: 7 * 24 * time.Hour, ServerOnly: true, Run: run}
}

func (c Checker) resume(ctx context.Context, wait func(bytes int) error) error {
	var reached string
	err := c.Data.Read(ctx, func(tx *store.Tx) (err error) {
		reached, err = store.Value[string](tx, "SELECT reached FROM checks")
		return err
	})
	if reached == "" {
		_, err = c.Database(ctx)
	}
	if err != nil {
		return err
	}
	saved := time.Now()
	err = c.pages(ctx, reached, func(page []tree.Content) error {
		verifier := c.Tree.Verifier(c.Data, wait)
		for _, content := range page {
			if _, err := verifier.Verify(ctx, content); err != nil {
				return err
			}
			if time.Since(saved) < time.Minute {
				continue
			}
			saved = time.Now()
			if err := c.Data.GroupCommit(ctx, func(tx *store.Tx) error { return tx.Exec("UPDATE checks SET reached = ?", content.Hash) }); err != nil {
				return err
			}
		}
		return nil
	})
	if store.IsDamaged(err) {
		_, _ = c.Database(ctx) // so that the next attempt gets further
	}
	if err != nil {
		return err
	}
	return c.finish(ctx)
}
