package occurrences

import (
	"errors"
	"slices"

	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const feedBinding = "calendar-changes"

type changesInput struct {
	Cursor string `query:"cursor" required:"true" minLength:"1" maxLength:"4096" doc:"A query's anchor, or the position of the page before"`
	Limit  int    `query:"limit" doc:"Most changes in one page, up to 200"`
}

// CalendarChanges is a page of the feed.
type CalendarChanges struct {
	automation.Envelope
	api.Page[CalendarChange]
	Position   string `json:"position" doc:"The cursor to go on from, on the last page too"`
	Projection int    `json:"projectionVersion" doc:"When it changes, cursors expire"`
}

// CalendarChange is one step from what a query returned to what it would return now.
type CalendarChange struct {
	Type       string        `json:"type" enum:"reset,upsert,cancellation,tombstone,truncated" doc:"reset: it has changed, and its occurrences follow. tombstone: it is deleted or out of reach, with all its occurrences. truncated: its rule takes too much work to expand"`
	EventID    string        `json:"eventId"`
	InstanceID string        `json:"instanceId,omitempty" doc:"With upsert and cancellation"`
	Version    string        `json:"version"`
	Occurrence *CalendarItem `json:"occurrence,omitempty" doc:"With upsert"`

	// reached is a reader's position after it has applied this change.
	reached progress
}

// progress is a position in the feed. A series can fill many pages, so it may lie
// within the change at Seq: past its reset, and past the occurrence at After.
// If the series changes again meanwhile, it starts over with another reset.
type progress struct {
	Seq    int64           `json:"q"`
	Within bool            `json:"w"`
	After  *events.SortKey `json:"p"`
}

// position is what a cursor of the feed holds.
type position struct {
	Selection selection `json:"s"`
	progress
}

func (v view) seal(c *api.Call, at progress) (string, error) {
	return automation.Seal(c, feedBinding, position{v.selection, at})
}

func listChanges(c *api.Call, in *changesInput) (reply CalendarChanges, err error) {
	from, err := automation.Unseal[position](c, feedBinding, in.Cursor)
	if err != nil {
		return reply, err
	}
	v, err := open(c, from.Selection, true)
	if err != nil {
		return reply, err
	}
	limit := automation.Clamp(in.Limit, defaultPage, maxPage)
	f := feedReader{view: v, at: from.progress, limit: limit + 1, instances: events.NewInstances(), changes: []CalendarChange{}}
	more, err := f.follow()
	if err != nil {
		return reply, err
	}
	count, err := fit(c, f.changes, limit)
	if err != nil {
		return reply, err
	}
	if count < len(f.changes) {
		f.at, more = f.changes[count-1].reached, true
	}
	reply = CalendarChanges{Envelope: automation.Stamp(c), Projection: projection}
	reply.Items = f.changes[:count]
	if reply.Position, err = v.seal(c, f.at); more {
		reply.NextCursor = new(reply.Position)
	}
	return reply, err
}

// feedReader turns the log into changes, until it has limit of them.
type feedReader struct {
	view
	at        progress
	limit     int
	instances events.Instances
	changes   []CalendarChange
}

// follow reports whether it stopped before the end of the log.
func (f *feedReader) follow() (more bool, err error) {
	after := f.at.Seq
	if f.at.Within {
		after--
	}
	first, last, err := f.home.LogSpan()
	if err != nil {
		return false, err
	}
	if after < first || f.at.Seq > last {
		return false, automation.Expired()
	}
	// Each row gives a change, but for one that a page has already begun.
	rows, err := f.home.CollectionChanges(f.collections, after, f.limit+1)
	if err != nil {
		return false, err
	}
	for i, row := range rows {
		if row.Kind == events.Kind {
			err = f.addEvent(row)
		} else {
			err = f.addTask(row)
		}
		switch overBudget := errors.Is(err, recurrence.ErrBudget); {
		case overBudget && i > 0:
			// It gets a whole budget on the next page.
			return true, nil
		case overBudget:
			f.begin(row)
			f.end(row, "truncated")
		case err != nil:
			return false, err
		}
		if f.at = (progress{Seq: row.Seq}); len(f.changes) >= f.limit {
			return true, nil
		}
	}
	// Passing what the token cannot see keeps a quiet calendar's cursor from being pruned.
	f.at = progress{Seq: last}
	return false, nil
}

func (f *feedReader) addEvent(row tree.Logged) error {
	e, err := events.Get(f.home, row.ID)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if err != nil || e.TrashedAt != nil || !slices.Contains(f.home.Reach.Calendars, e.Calendar.Key) {
		f.end(row, "tombstone")
		return nil
	}
	var found []events.Occurrence
	if !e.Calendar.Archived || f.Archived {
		var after *events.SortKey
		if f.at.Seq == row.Seq {
			after = f.at.After
		}
		if found, err = f.instances.Of(e, f.interval(after, f.limit-len(f.changes))); err != nil {
			return err
		}
	}
	f.begin(row)
	for _, o := range found {
		item, err := f.showEvent(o)
		if err != nil {
			return err
		}
		f.add(item, progress{Seq: row.Seq, Within: true, After: &o.SortKey})
	}
	return nil
}

func (f *feedReader) addTask(row tree.Logged) error {
	t, err := f.task(row.ID)
	if errors.Is(err, store.ErrNoRows) {
		f.end(row, "tombstone")
		return nil
	} else if err != nil {
		return err
	}
	if f.begin(row); f.matches(t) {
		item, err := f.showTask(t)
		if err != nil {
			return err
		}
		f.add(item, progress{Seq: row.Seq})
	}
	return nil
}

// begin adds the reset of a row, unless an earlier page has.
func (f *feedReader) begin(row tree.Logged) {
	if f.at.Seq != row.Seq {
		f.changes = append(f.changes, f.rowChange(row, "reset", progress{Seq: row.Seq, Within: true}))
	}
}

// end adds the last change of a row.
func (f *feedReader) end(row tree.Logged, kind string) {
	f.changes = append(f.changes, f.rowChange(row, kind, progress{Seq: row.Seq}))
}

// rowChange returns a change of a whole event or Task. It has the version that was
// logged, which reveals nothing of later edits outside the grant.
func (f *feedReader) rowChange(row tree.Logged, kind string, reached progress) CalendarChange {
	return CalendarChange{Type: kind, EventID: row.ID, Version: f.version(row.ID, row.Revision), reached: reached}
}

func (f *feedReader) add(item CalendarItem, reached progress) {
	change := CalendarChange{Type: "upsert", EventID: item.EventID, InstanceID: item.InstanceID, Version: item.Version, Occurrence: &item, reached: reached}
	if item.Status == cancelled {
		change.Type, change.Occurrence = "cancellation", nil
	}
	f.changes = append(f.changes, change)
}
