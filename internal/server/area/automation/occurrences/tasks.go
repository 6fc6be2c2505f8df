package occurrences

import (
	"math"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// noDueTime is the due time of a Task that has none, in task_places and in a SortKey.
// So the unscheduled come after all that is scheduled, in the order of their IDs.
const noDueTime = math.MaxInt64

// task is as much of a Task as a token may learn.
type task struct {
	id, title string
	due       *dates.Moment
	reminders []alarm.Reminder
	revision  int64
	done      bool
}

const taskColumns = "t.id, t.title, t.due, t.reminders, t.revision, t.done_at IS NOT NULL"

func (t *task) fields() []any {
	return []any{&t.id, &t.title, store.JSON(&t.due), store.JSON(&t.reminders), &t.revision, &t.done}
}

// place treats a due date as a whole day, and a due time as an instant.
func (t task) place(zone *time.Location) events.SortKey {
	switch {
	case t.due == nil:
		return events.SortKey{Start: noDueTime, End: noDueTime, Event: t.id}
	case t.due.AllDay:
		return events.SortKey{Start: t.due.Date.Start(zone).Unix(), End: t.due.Date.AddDays(1).Start(zone).Unix(), Event: t.id}
	}
	return events.SortKey{Start: t.due.Time.Unix(), End: t.due.Time.Unix(), Event: t.id}
}

// task returns one Task, or store.ErrNoRows if it is in the Trash.
func (v view) task(id string) (task, error) {
	return store.One(v.home.Tx, (*task).fields, "SELECT "+taskColumns+" FROM tasks t WHERE t.id = ? AND t.user = ? AND t.trashed_at IS NULL", id, v.home.Reach.User)
}

// matches reports whether a Task passes the filters and overlaps the interval.
func (v view) matches(t task) bool {
	if t.done && !v.Done {
		return false
	}
	at := t.place(v.zone)
	return t.due == nil && v.Unscheduled || at.Start < v.To && (at.End > v.From || at.Start >= v.From)
}

// tasks returns, in no order, Tasks of the view that include the first limit after a place.
func (v view) tasks(after *events.SortKey, limit int) (all []task, err error) {
	if !v.home.Reach.Tasks {
		return nil, nil
	}
	states := []bool{false}
	if v.Done {
		states = append(states, true)
	}
	for _, r := range v.indexRanges(after) {
		for _, done := range states {
			some, err := store.All(v.home.Tx, (*task).fields, "SELECT "+taskColumns+`
				FROM task_places p INDEXED BY task_places_on_calendar CROSS JOIN tasks t ON t.key = p.task
				WHERE p.tag = '' AND p.trashed = 0 AND p.user = ? AND p.done = ? AND p.timed = ? AND (p.due, p.id) > (?, ?) AND p.due <= ?
				ORDER BY p.due, p.id LIMIT ?`, v.home.Reach.User, done, r.timed, r.first, r.afterID, r.last, limit)
			if err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
	}
	return all, nil
}

// indexRange is a range of task_places within which the index's order is a page's order.
type indexRange struct {
	timed       bool
	first, last int64
	afterID     string
}

// indexRanges returns the ranges that hold the view's Tasks. A due time is indexed by
// its Unix second, and a due date by that of its midnight in UTC.
func (v view) indexRanges(after *events.SortKey) (indexRanges []indexRange) {
	// add appends a range that starts at due, skipping the Tasks that do not sort later than after.
	add := func(r indexRange, due *dates.Moment) {
		if after != nil {
			at := task{id: after.Event, due: due}.place(v.zone)
			if at.Start == after.Start && at.End == after.End {
				r.afterID = after.Event
			} else if at.Compare(*after) < 0 {
				r.first++
			}
		}
		indexRanges = append(indexRanges, r)
	}
	from := v.From
	if after != nil {
		from = max(from, after.Start)
	}
	if from < v.To {
		first, last := dates.At(time.Unix(from, 0).In(v.zone)), dates.At(time.Unix(v.To-1, 0).In(v.zone))
		add(indexRange{timed: true, first: from, last: v.To - 1}, &first)
		add(indexRange{first: first.Date.Wall().Unix(), last: last.Date.Wall().Unix()}, new(dates.On(first.Date, v.zone)))
	}
	if v.Unscheduled {
		add(indexRange{first: noDueTime, last: noDueTime}, nil)
	}
	return indexRanges
}

func (v view) showTask(t task) (CalendarItem, error) {
	item := CalendarItem{EventID: t.id, InstanceID: t.id, Version: v.version(t.id, t.revision), Label: label(t.title), Status: "open",
		Provenance: CalendarProvenance{Source: "task", Schedule: "task_due"}}
	if t.done {
		item.Status = done
	}
	var due dates.Moment
	switch {
	case t.due == nil:
		item.Timing.Kind, item.Provenance.Schedule = "unscheduled", "none"
	case t.due.AllDay:
		due, item.Timing = *t.due, allDay(t.due.Date, t.due.Date.AddDays(1), v.zone)
	default:
		due, item.Timing = *t.due, timed(t.due.Time, t.due.Time, v.zone)
	}
	for _, r := range t.reminders {
		if err := item.remind(v.home, r, "task", r.Fires(due, v.zone)); err != nil {
			return item, err
		}
	}
	return item, nil
}
