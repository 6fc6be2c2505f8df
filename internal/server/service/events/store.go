package events

import (
	"cmp"
	"errors"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const selectEvents = `SELECT e.key, e.id, e.uid, e.revision, e.start, e.length, e.all_day, e.zone, e.rule, e.exceptions, e.status,
	e.title, e.location, e.description, e.reminders, e.created_at, e.updated_at, e.trashed_at, ` + calendarColumns + `
	FROM events e CROSS JOIN calendars c ON c.key = e.calendar WHERE `

func eventFields(e *Event) []any {
	return append([]any{&e.Key, &e.ID, &e.UID, &e.Revision, &e.Start, &e.Length, &e.AllDay, &e.Zone, &e.Rule, store.JSON(&e.Exceptions), &e.Status,
		&e.Title, &e.Location, &e.Description, store.JSON(&e.Reminders), &e.CreatedAt, &e.UpdatedAt, &e.TrashedAt}, calendarFields(&e.Calendar)...)
}

// Get returns an event, which may be in the Trash.
func Get(home *tree.Home, id string) (Event, error) {
	e, err := store.One(home.Tx, eventFields, selectEvents+"e.user = ? AND e.id = ? AND c.trashed_at IS NULL", home.Reach.User, id)
	return e, store.OrElse(err, NoEvent(id))
}

// NoEvent returns the error for an event that is missing or hidden from the caller.
func NoEvent(id string) error { return fault.Missing("no event has the ID %q", id) }

// In returns all of a calendar's events that are not in the Trash, by UID.
func In(home *tree.Home, c Calendar) ([]Event, error) {
	return store.All(home.Tx, eventFields, selectEvents+"e.calendar = ? AND +e.user = ? AND e.trashed_at IS NULL ORDER BY e.uid", c.Key, home.Reach.User)
}

// ListKey is an event's sort key in a List.
type ListKey struct {
	Start time.Time `json:"s"`
	Key   int64     `json:"k"`
}

// List returns events ordered by the wall clock of their first start. The condition
// selects their calendars, and refers to that table as c.
func List(home *tree.Home, calendars store.Where, trashed bool, after ListKey, limit int) ([]Event, error) {
	where := calendars.And("e.user = ? AND (e.trashed_at IS NULL) = ? AND c.trashed_at IS NULL AND (e.start, e.key) > (?, ?)",
		home.Reach.User, !trashed, after.Start, after.Key)
	return store.All(home.Tx, eventFields, selectEvents+where.SQL+" ORDER BY e.start, e.key LIMIT ?", where.With(limit)...)
}

// WithUID returns the event in c that has a UID, which may be in the Trash. If
// there is none, it returns a new one, with no Key.
func WithUID(home *tree.Home, c Calendar, uid string) (Event, error) {
	e, err := store.One(home.Tx, eventFields, selectEvents+"e.calendar = ? AND e.uid = ? AND +e.user = ?", c.Key, uid, home.Reach.User)
	if errors.Is(err, store.ErrNoRows) {
		return Event{UID: uid, Calendar: c}, nil
	}
	return e, err
}

// Upsert makes the event in c that has e's UID hold e's Content, taking it out
// of the Trash if it is there. Bad content is a fault, and writes nothing.
func Upsert(home *tree.Home, c Calendar, e Event) error {
	known, err := WithUID(home, c, e.UID)
	if err != nil {
		return err
	}
	known.Content, known.TrashedAt = e.Content, nil
	_, err = Save(home, known)
	return err
}

// Save creates e in e.Calendar if it has no Key, and otherwise stores its next
// revision. Setting or clearing TrashedAt moves it into or out of the Trash.
func Save(home *tree.Home, e Event) (_ Event, err error) {
	if e.Content, err = Normalize(e.Content); err != nil {
		return e, err
	}
	if len(e.UID) > maxLine {
		return e, fault.Invalidf("the UID is longer than %d bytes", maxLine)
	}
	if e.Key == 0 {
		e.ID, e.CreatedAt = store.NewID(), home.Tx.Now()
		e.UID = cmp.Or(e.UID, e.ID+"@calternal")
	} else if err := refuseTakenUID(home, e); err != nil {
		return e, err
	}
	e.Revision, e.UpdatedAt = e.Revision+1, home.Tx.Now()
	// Storing NULL for these saves a range query from decoding JSON for most events.
	var exceptions, reminders any
	if e.count() > 0 {
		exceptions = store.JSON(&e.Exceptions)
	}
	if len(e.Reminders) > 0 {
		reminders = store.JSON(&e.Reminders)
	}
	const columns = "calendar, revision, start, length, all_day, zone, rule, exceptions, status, title, location, description, reminders, updated_at, trashed_at"
	const values = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
	args := []any{e.Calendar.Key, e.Revision, e.Start, e.Length, e.AllDay, e.Zone, e.Rule, exceptions, e.Status,
		e.Title, e.Location, e.Description, reminders, e.UpdatedAt, e.TrashedAt, home.Reach.User, e.ID}
	left, err := store.All(home.Tx, store.Column[string],
		"SELECT c.id FROM events e CROSS JOIN calendars c ON c.key = e.calendar WHERE e.key = ? AND c.key != ?", e.Key, e.Calendar.Key)
	if err != nil {
		return e, err
	}
	if e.Key == 0 {
		e.Key, err = home.Tx.Insert("INSERT INTO events ("+columns+", user, id, uid, created_at) VALUES ("+values+", ?, ?, ?, ?)", append(args, e.UID, e.CreatedAt)...)
	} else {
		err = home.Tx.Exec("UPDATE events SET ("+columns+") = ("+values+") WHERE user = ? AND id = ?", args...)
	}
	if err != nil {
		return e, err
	}
	return e, reindex(home, e, e.TrashedAt == nil, left...)
}

func refuseTakenUID(home *tree.Home, e Event) error {
	other, err := store.Value[string](home.Tx, "SELECT id FROM events WHERE calendar = ? AND uid = ? AND key != ?", e.Calendar.Key, e.UID, e.Key)
	if err != nil {
		return store.OrElse(err, nil)
	}
	return fault.New(fault.Conflict, "uid_taken", "the calendar %q already holds a copy of this event, perhaps in the Trash", e.Calendar.Name).
		With("id", other).Hint("use that one: its ID is %s", other)
}

// Delete removes an event for good.
func Delete(home *tree.Home, e Event) error {
	e.Revision++
	if err := reindex(home, e, false); err != nil {
		return err
	}
	return home.Tx.Exec("DELETE FROM events WHERE user = ? AND key = ?", home.Reach.User, e.Key)
}
