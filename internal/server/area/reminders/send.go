package reminders

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	sendTimeout = 15 * time.Second
	// sendLease keeps other senders away from a receiver, until its own has died.
	sendLease = 4 * sendTimeout
	// The wait after a failure doubles from firstRetry to maxRetry.
	firstRetry, maxRetry = 2 * time.Second, 15 * time.Minute
	// giveUpAfter is the age at which a reminder that fails is dropped, so that one which
	// the receiver will never take does not hold up the rest for ever.
	giveUpAfter = 24 * time.Hour
)

// readyReceivers selects those that have something to get and may be tried now.
func readyReceivers(now time.Time) store.Where {
	return store.Cond(`busy_until <= ? AND EXISTS (SELECT 1 FROM fired_reminders f WHERE f.user = r.user AND f.key > r.sent)
		AND user IN (SELECT key FROM users WHERE NOT disabled)`, now)
}

// startSenders leases the receivers that are ready, and serves each in its own
// goroutine, so that a slow one delays nobody else.
func (s *scheduler) startSenders(ctx context.Context) error {
	var ready []Receiver
	find := func(tx *store.Tx) (err error) {
		ready, err = receivers(tx, readyReceivers(tx.Now()), firePage)
		return err
	}
	if err := s.Store.Read(ctx, find); err != nil || len(ready) == 0 {
		return err
	}
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		err := find(tx)
		for i := 0; err == nil && i < len(ready); i++ {
			err = ready[i].save(tx, sendLease)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, r := range ready {
		s.senders.Go(func() {
			if err := s.sendAll(ctx, r); err != nil && ctx.Err() == nil {
				s.Log.Error("cannot send reminders", "receiver", r.ID, "error", err)
			}
		})
	}
	return nil
}

// sendAll sends a receiver its reminders in order, until none is left or one fails.
func (s *scheduler) sendAll(ctx context.Context, r Receiver) error {
	// A stop lets the attempt under way finish and be recorded, so that it is not repeated.
	finishing := context.WithoutCancel(ctx)
	wait := sendLease
	for wait == sendLease {
		var next []FiredReminder
		var dialer outbound.Dialer
		var last int64
		err := s.inHome(finishing, s.Store.Read, r.user)(func(home *tree.Home) (err error) {
			where := store.Cond("key > ? AND EXISTS (SELECT 1 FROM reminder_receivers WHERE id = ?)", r.sent, r.ID)
			if next, err = firedReminders(home, where, "key", 1); err != nil {
				return err
			}
			if last, err = store.Value[int64](home.Tx, "SELECT coalesce(max(key), 0) FROM fired_reminders"); err != nil {
				return err
			}
			dialer, err = outbound.Load(home.Tx)
			return err
		})
		switch {
		case err != nil:
			return err
		case len(next) == 0:
			r.sent, wait = max(r.sent, last), 0
		case ctx.Err() != nil:
			wait = 0
		default:
			wait = r.conclude(next[0], r.post(finishing, dialer, next[0]), s.Store.Now())
		}
		if err := s.Store.Write(finishing, func(tx *store.Tx) error { return r.save(tx, wait) }); err != nil {
			return err
		}
	}
	return nil
}

// conclude notes the outcome of an attempt, and returns how long the receiver is
// then busy: sendLease to go on, or the wait before a retry.
func (r *Receiver) conclude(fired FiredReminder, failure error, now time.Time) time.Duration {
	if failure == nil {
		r.sent, r.failures, r.Error, r.DeliveredAt = fired.key, 0, "", &now
		return sendLease
	}
	if r.Error = failure.Error(); now.Sub(fired.FiredAt) > giveUpAfter && r.failures > 0 {
		r.sent = fired.key
		return sendLease
	}
	r.failures++
	return min(firstRetry<<min(r.failures-1, 16), maxRetry)
}

func (r *Receiver) save(tx *store.Tx, busyFor time.Duration) error {
	return tx.Exec("UPDATE reminder_receivers SET sent = ?, failures = ?, error = ?, delivered_at = ?, busy_until = ? WHERE id = ?",
		r.sent, r.failures, r.Error, r.DeliveredAt, tx.Now().Add(busyFor), r.ID)
}

// post sends one reminder. Its ID lets the receiver recognise an attempt that is
// repeated because the reply to the last was lost.
func (r *Receiver) post(ctx context.Context, dialer outbound.Dialer, fired FiredReminder) error {
	if r.Kind == kindNtfy {
		// ntfy replaces a message that has the same sequence ID.
		header := http.Header{"Title": {"Reminder"}, "Tags": {"alarm_clock"}, "X-Sequence-Id": {fired.ID}}
		return dialer.Post(ctx, r.url, header, []byte(fired.Text), sendTimeout)
	}
	body, err := json.Marshal(fired)
	if err != nil {
		return err
	}
	return dialer.Post(ctx, r.url, http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {fired.ID}}, body, sendTimeout)
}
