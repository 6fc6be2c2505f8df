package tasks

import (
	"cmp"
	"math"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Tasks due on a date and Tasks due at a time are indexed as two separate sorted
// runs, because how they interleave depends on the viewer's zone. A time is indexed
// by its Unix second, and a date by that of its midnight in UTC.

// noDueDate is the due value of a Task with no due date, which sorts it last.
const noDueDate = math.MaxInt64

// sortKey is a Task's sort key within its run. The zero value sorts first.
type sortKey struct {
	Due  int64 `json:"d"`
	Rank int   `json:"r"`
	Key  int64 `json:"k"`
}

func (p sortKey) compare(o sortKey) int {
	return cmp.Or(cmp.Compare(p.Due, o.Due), cmp.Compare(p.Rank, o.Rank), cmp.Compare(p.Key, o.Key))
}

func dayOf(date dates.Date) int64 { return date.Wall().Unix() }

func (r *row) order() (timed bool, due int64) {
	switch {
	case r.due == nil:
		return false, noDueDate
	case r.due.AllDay:
		return false, dayOf(r.due.Date)
	}
	return true, r.due.Time.Unix()
}

// overdueBelow is the first due value of a run that is not yet overdue.
func overdueBelow(timed bool, now time.Time, loc *time.Location) int64 {
	if timed {
		return now.Unix()
	}
	return dayOf(dates.DateOf(now.In(loc)))
}

// firstFrom is the first due value of a run that is not before moment. A date
// counts as the midnight that starts it.
func firstFrom(timed bool, moment dates.Moment, loc *time.Location) int64 {
	switch {
	case timed && moment.AllDay:
		return moment.Date.Start(loc).Unix()
	case timed:
		return moment.Time.Unix()
	case moment.AllDay:
		return dayOf(moment.Date)
	}
	date := dates.DateOf(moment.Time.In(loc))
	if date.Start(loc).Before(moment.Time) {
		date = date.AddDays(1)
	}
	return dayOf(date)
}

// indexLists rewrites r's rows in the list index: one for all Tasks, and one for each of
// its tags and their parents.
func (r *row) indexLists(home *tree.Home) error {
	if err := home.Tx.Exec("DELETE FROM task_places WHERE task = ?", r.key); err != nil {
		return err
	}
	lists := map[tagindex.Tag]bool{"": true}
	for _, tag := range r.tags {
		for ; !lists[tag]; tag = tag.Parent() {
			lists[tag] = true
		}
	}
	timed, due := r.order()
	for tag := range lists {
		err := home.Tx.Exec("INSERT INTO task_places (task, tag, user, trashed, done, timed, due, rank, id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			r.key, tag, home.Reach.User, r.trashedAt != nil, r.doneAt != nil, timed, due, -r.priority, r.id)
		if err != nil {
			return err
		}
	}
	return nil
}
