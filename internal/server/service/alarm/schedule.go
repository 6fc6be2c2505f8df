package alarm

import (
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxZoneShift bounds how far a reminder moves when it is seen from a zone other than UTC.
// Rows are indexed by their time in UTC, so a Home can change its zone without
// rewriting them.
const maxZoneShift = 26 * time.Hour

// Subject is an item that happens once, such as a Task.
type Subject struct {
	Kind, ID, Title string
	// Anchor is nil for an item with no time of its own.
	Anchor *dates.Moment
}

// Firing is one reminder of a Subject, with its time.
type Firing struct {
	Subject
	Reminder Reminder
	At       time.Time
}

// Schedule replaces a subject's pending reminders. Offsets need an Anchor.
func Schedule(home *tree.Home, s Subject, reminders []Reminder) error {
	if err := home.Tx.Exec("DELETE FROM scheduled_reminders WHERE id = ? AND user = ?", s.ID, home.Reach.User); err != nil {
		return err
	}
	for _, r := range reminders {
		err := home.Tx.Exec("INSERT INTO scheduled_reminders (user, kind, id, title, anchor, reminder, near) VALUES (?, ?, ?, ?, ?, ?, ?)",
			home.Reach.User, s.Kind, s.ID, s.Title, store.JSON(&s.Anchor), store.JSON(&r), s.fires(r, time.UTC))
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Subject) fires(r Reminder, loc *time.Location) time.Time {
	if s.Anchor == nil {
		return r.At.In(loc)
	}
	return r.Fires(*s.Anchor, loc)
}

// Between returns the scheduled reminders that fire in [from, to), in no order. It
// may end the range early, once that holds more than enough reminders.
func Between(home *tree.Home, from, to time.Time, enough int, loc *time.Location) ([]Firing, error) {
	last, err := store.All(home.Tx, store.Column[time.Time],
		"SELECT near FROM scheduled_reminders WHERE user = ? AND near > ? ORDER BY near LIMIT 1 OFFSET ?", home.Reach.User, from.Add(maxZoneShift), enough)
	if err != nil {
		return nil, err
	}
	if len(last) > 0 && last[0].Add(maxZoneShift).Before(to) {
		to = last[0].Add(maxZoneShift)
	}
	near, err := store.All(home.Tx, func(f *Firing) []any {
		return []any{&f.Kind, &f.ID, &f.Title, store.JSON(&f.Anchor), store.JSON(&f.Reminder)}
	}, "SELECT kind, id, title, anchor, reminder FROM scheduled_reminders WHERE user = ? AND near >= ? AND near < ?",
		home.Reach.User, from.Add(-maxZoneShift), to.Add(maxZoneShift))
	var found []Firing
	for _, f := range near {
		if f.At = f.fires(f.Reminder, loc); !f.At.Before(from) && f.At.Before(to) {
			found = append(found, f)
		}
	}
	return found, err
}
