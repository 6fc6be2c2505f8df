package tasks

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/lookup"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/service/todo"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Filter chooses the Tasks of a list.
type Filter struct {
	State    string `query:"state" enum:"open,done,all" doc:"Open by default, and all in the Trash"`
	DueFrom  string `query:"due_from" maxLength:"100" doc:"Only Tasks due at or after this date or time"`
	DueTo    string `query:"due_to" maxLength:"100" doc:"Only Tasks due before this date or time, which is exclusive"`
	Overdue  bool   `query:"overdue" doc:"Only open Tasks that are past their time or the end of their date"`
	Priority int    `query:"priority" minimum:"-1" maximum:"3" default:"-1" doc:"Only this priority: 0 none, 1 low, 2 medium, 3 high; -1 is any"`
	Tag      string `query:"tag" doc:"Only Tasks with this Tag, or one below it"`
	Title    string `query:"title" maxLength:"1000" doc:"Only Tasks with this whole title, in any case"`
	Trashed  bool   `query:"trashed" doc:"List the Tasks in the Trash instead"`
	TZ       string `query:"tz" doc:"The zone in which days begin; the Home's by default"`
}

// sortKey is a Task's sort key within its run. The zero value sorts first.
type sortKey struct {
	Due  int64 `json:"d"`
	Rank int   `json:"r"`
	Key  int64 `json:"k"`
}

func (p sortKey) compare(o sortKey) int {
	return cmp.Or(cmp.Compare(p.Due, o.Due), cmp.Compare(p.Rank, o.Rank), cmp.Compare(p.Key, o.Key))
}

// position is a list's cursor. It has a key for each run, so that changing the
// Home's zone between two pages neither repeats nor skips a Task.
type position struct {
	Dates sortKey `json:"d,omitzero"`
	Times sortKey `json:"t,omitzero"`
}

func (p *position) in(timed bool) *sortKey {
	if timed {
		return &p.Times
	}
	return &p.Dates
}

// entry is a Task in a list.
type entry struct {
	task  todo.Task
	timed bool
	// stored is its key within its run, and merged is its key across both runs.
	stored, merged sortKey
	after          position
}

// listing is a validated Filter.
type listing struct {
	Filter
	*api.Call
	loc      *time.Location
	tag      tagindex.Tag
	from, to *dates.Moment
}

func list(c *api.Call, in *struct {
	Filter
	api.Paging
}) (api.Page[Task], error) {
	l := &listing{Filter: in.Filter, Call: c}
	if err := l.check(); err != nil {
		return api.Page[Task]{}, err
	}
	return api.List(c, in.Paging, api.Keyset[entry, position, Task]{
		Fetch: l.fetch,
		Key:   func(e entry) position { return e.after },
		Item:  func(e entry) Task { return show(c.Tx, &e.task, l.loc) },
	})
}

func (l *listing) check() (err error) {
	if l.loc, err = preferences.Zone(l.Home, l.TZ); err != nil {
		return err
	}
	if l.Tag != "" {
		if l.tag, err = tagindex.Parse(l.Tag); err != nil {
			return err
		}
	}
	if l.DueFrom != "" {
		if l.from, err = parseDue(l.DueFrom, l.Tx.Now(), l.loc); err != nil {
			return err
		}
	}
	if l.DueTo != "" {
		if l.to, err = parseDue(l.DueTo, l.Tx.Now(), l.loc); err != nil {
			return err
		}
	}
	switch {
	case l.from != nil && l.to != nil && todo.FirstFrom(true, *l.to, l.loc) <= todo.FirstFrom(true, *l.from, l.loc):
		return fault.Invalidf("the due range ends no later than it starts").Hint("its end is exclusive: for one day, end it on the next")
	case l.Overdue && (l.State == "done" || l.Trashed):
		return fault.Invalidf("only an open Task can be overdue").Hint("leave out one of the filters")
	}
	return nil
}

// states returns the values of done that the list takes.
func (l *listing) states() []bool {
	switch {
	case l.State == "done":
		return []bool{true}
	case l.State == "open", l.Overdue, l.State == "" && !l.Trashed:
		return []bool{false}
	}
	return []bool{false, true}
}

// fetch merges the first entries of at most four runs, and loads only the Tasks
// that make the page.
func (l *listing) fetch(after position, limit int) ([]entry, error) {
	var entries []entry
	for _, done := range l.states() {
		for _, timed := range []bool{false, true} {
			sortKeys, err := l.readRun(done, timed, *after.in(timed), limit)
			if err != nil {
				return nil, err
			}
			for _, p := range sortKeys {
				entries = append(entries, entry{timed: timed, stored: p, merged: l.merged(timed, p)})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.merged.compare(b.merged) })
	entries = entries[:min(len(entries), limit)]
	keys := make([]int64, len(entries))
	for i, e := range entries {
		*after.in(e.timed) = e.stored
		keys[i], entries[i].after = e.stored.Key, after
	}
	rows, err := todo.WithKeys(l.Home, keys)
	for i := range rows {
		entries[i].task = rows[i]
	}
	return entries, err
}

// merged returns the key by which p sorts across runs: a date becomes its midnight in
// the list's zone.
func (l *listing) merged(timed bool, p sortKey) sortKey {
	if !timed && p.Due != todo.NoDueDate {
		p.Due = dates.DateOf(time.Unix(p.Due, 0).UTC()).Start(l.loc).Unix()
	}
	return p
}

// readRun reads the next sort keys of one run, as a single index range.
func (l *listing) readRun(done, timed bool, after sortKey, limit int) ([]sortKey, error) {
	first, last := int64(math.MinInt64), int64(todo.NoDueDate)
	if l.from != nil {
		first, last = todo.FirstFrom(timed, *l.from, l.loc), todo.NoDueDate-1
	}
	if l.to != nil {
		last = todo.FirstFrom(timed, *l.to, l.loc) - 1
	}
	if l.Overdue {
		last = min(last, todo.OverdueBelow(timed, l.Tx.Now(), l.loc)-1)
	}
	if after.Key == 0 || after.Due < first {
		after = sortKey{Due: first, Rank: math.MinInt8}
	}
	where := store.Cond("p.user = ? AND p.tag = ? AND p.trashed = ? AND p.done = ? AND p.timed = ? AND p.due <= ?",
		l.Home.Reach.User, l.tag, l.Trashed, done, timed, last)
	source := "task_places p INDEXED BY task_places_by_due"
	if l.Priority < 0 {
		where = where.And("(p.due, p.rank, p.task) > (?, ?, ?)", after.Due, after.Rank, after.Key)
	} else {
		source = "task_places p INDEXED BY task_places_by_rank"
		where = where.And("p.rank = ? AND (p.due, p.task) > (?, ?)", -l.Priority, after.Due, after.Key)
	}
	if l.Title != "" {
		source = "tasks t INDEXED BY tasks_by_title CROSS JOIN task_places p ON p.task = t.key"
		where = where.And("t.user = ? AND t.folded = ?", l.Home.Reach.User, lookup.Fold(l.Title))
	}
	return store.All(l.Tx, func(p *sortKey) []any { return []any{&p.Due, &p.Rank, &p.Key} },
		"SELECT p.due, p.rank, p.task FROM "+source+" WHERE "+where.SQL+" ORDER BY p.due, p.rank, p.task LIMIT ?", where.With(limit)...)
}
