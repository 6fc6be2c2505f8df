package tasks

import (
	"cmp"
	"math"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Dates and times are filed in separate runs, because how they interleave
// depends on the zone that they are seen from. A time is filed under its Unix
// second, and a date under that of its midnight in UTC.

// never files the Tasks with no due date after every date.
const never = math.MaxInt64

// place is where a Task stands in its run. The zero place is before them all.
type place struct {
	Due  int64 `json:"d"`
	Rank int   `json:"r"`
	Key  int64 `json:"k"`
}

func (p place) compare(o place) int {
	return cmp.Or(cmp.Compare(p.Due, o.Due), cmp.Compare(p.Rank, o.Rank), cmp.Compare(p.Key, o.Key))
}

func dayOf(date dates.Date) int64 { return date.Wall().Unix() }

func (r *row) order() (timed bool, due int64) {
	switch {
	case r.due == nil:
		return false, never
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

// file puts r in its place in every list that holds it.
func (r *row) file(home *tree.Home) error {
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
