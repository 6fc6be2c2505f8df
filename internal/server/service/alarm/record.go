package alarm

import (
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Record says that a reminder was fired, and when.
type Record struct {
	ID      string
	FiredAt time.Time
}

// RecordOf returns the record of a subject's reminder that was due to fire at a
// time, or nil if it has not fired.
func RecordOf(home *tree.Home, subjectID string, r Reminder, at time.Time) (*Record, error) {
	if at.After(home.Tx.Now()) {
		return nil, nil
	}
	record, err := store.One(home.Tx, func(r *Record) []any { return []any{&r.ID, &r.FiredAt} },
		"SELECT id, fired_at FROM fired_reminders WHERE subject = ? AND fires_at = ? AND reminder = ? AND user = ?", subjectID, at, r.Text, home.Reach.User)
	if err != nil {
		return nil, store.OrElse(err, nil)
	}
	return &record, nil
}
