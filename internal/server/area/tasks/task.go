package tasks

import (
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/fulltext"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const kind = "task"

// Task is something to do.
type Task struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"`
	State     string         `json:"state" enum:"open,done"`
	Due       *string        `json:"due" doc:"A date, or a time with its offset in tz"`
	TZ        string         `json:"tz" doc:"The zone in which due and overdue are told"`
	Overdue   bool           `json:"overdue" doc:"Open, and past its time or the end of its date"`
	Priority  int            `json:"priority" doc:"0 none, 1 low, 2 medium, 3 high"`
	Tags      []tagindex.Tag `json:"tags"`
	Reminders []string       `json:"reminders" doc:"Offsets before due, and times in UTC"`
	Notes     string         `json:"notes"`
	ETag      string         `json:"etag" doc:"For If-Match"`
	Revision  int64          `json:"revision"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
	DoneAt    *time.Time     `json:"done_at,omitempty"`
	TrashedAt *time.Time     `json:"trashed_at,omitempty"`
}

// row is a Task as it is stored.
type row struct {
	key                  int64
	id, title, notes     string
	due                  *dates.Moment
	priority             int
	reminders            []alarm.Reminder
	revision             int64
	createdAt, updatedAt time.Time
	doneAt, trashedAt    *time.Time
	// tags are stored by package tagindex.
	tags []tagindex.Tag
}

const columns = "t.key, t.id, t.title, t.notes, t.due, t.priority, t.reminders, t.revision, t.created_at, t.updated_at, t.done_at, t.trashed_at"

func (r *row) fields() []any {
	return []any{&r.key, &r.id, &r.title, &r.notes, store.JSON(&r.due), &r.priority, store.JSON(&r.reminders),
		&r.revision, &r.createdAt, &r.updatedAt, &r.doneAt, &r.trashedAt, store.JSON(&r.tags)}
}

func load[T string | int64](home *tree.Home, column string, value T) (row, error) {
	return store.One(home.Tx, (*row).fields,
		"SELECT "+columns+", "+tagindex.Column(kind, "t.key")+" FROM tasks t WHERE t."+column+" = ? AND t.user = ?", value, home.Reach.User)
}

// loadAll returns the Tasks with these keys, in their order.
func loadAll(home *tree.Home, keys []int64) ([]row, error) {
	return store.All(home.Tx, (*row).fields, "SELECT "+columns+", "+tagindex.Column(kind, "t.key")+
		" FROM json_each(?) j CROSS JOIN tasks t ON t.key = j.value WHERE t.user = ? ORDER BY j.key", store.JSON(&keys), home.Reach.User)
}

func find(home *tree.Home, id string) (row, error) {
	r, err := load(home, "id", id)
	return r, store.OrElse(err, fault.Missing("no Task has the ID %q", id).Hint("find IDs with 'calternal task list'"))
}

// fold gives the form in which titles are compared.
func fold(title string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(title))) }

// save stores r as its next revision, with all that is derived from it.
func (r *row) save(home *tree.Home) (err error) {
	r.revision, r.updatedAt = r.revision+1, home.Tx.Now()
	const names, marks = "title, folded, notes, due, priority, reminders, revision, updated_at, done_at, trashed_at", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
	values := []any{r.title, fold(r.title), r.notes, store.JSON(&r.due), r.priority, store.JSON(&r.reminders), r.revision, r.updatedAt, r.doneAt, r.trashedAt}
	if r.key == 0 {
		r.key, err = home.Tx.Insert("INSERT INTO tasks ("+names+", id, user, created_at) VALUES ("+marks+", ?, ?, ?)",
			append(values, r.id, home.Reach.User, r.createdAt)...)
	} else {
		err = home.Tx.Exec("UPDATE tasks SET ("+names+") = ("+marks+") WHERE key = ?", append(values, r.key)...)
	}
	if err != nil {
		return err
	}
	if err := r.updateIndexes(home); err != nil {
		return err
	}
	return home.LogIn(tree.Change{Kind: kind, ID: r.id, Revision: r.revision, Deleted: r.trashedAt != nil}, "tasks")
}

func (r *row) updateIndexes(home *tree.Home) error {
	if err := r.indexLists(home); err != nil {
		return err
	}
	var pending []alarm.Reminder
	if r.isOpen() {
		pending = r.reminders
	}
	if err := alarm.Schedule(home, alarm.Subject{Kind: kind, ID: r.id, Title: r.title, Anchor: r.due}, pending); err != nil {
		return err
	}
	if r.trashedAt != nil {
		return fulltext.Delete(home, kind, r.key)
	}
	return fulltext.Put(home, fulltext.Doc{Kind: kind, Key: r.key, ID: r.id, Title: r.title, Text: r.notes})
}

func (r *row) isOpen() bool { return r.doneAt == nil && r.trashedAt == nil }

// etag includes the time of the last change, because a restored copy of the data
// folder can reach the same revision through different edits.
func (r *row) etag(tx *store.Tx) string {
	return tx.ETag(r.id+r.updatedAt.UTC().Format(time.RFC3339Nano), r.revision)
}

func (r *row) show(tx *store.Tx, loc *time.Location) Task {
	task := Task{
		ID: r.id, Title: r.title, State: "open", TZ: loc.String(), Priority: r.priority, Notes: r.notes,
		Tags: append([]tagindex.Tag{}, r.tags...), Reminders: []string{},
		ETag: r.etag(tx), Revision: r.revision, CreatedAt: r.createdAt, UpdatedAt: r.updatedAt, DoneAt: r.doneAt, TrashedAt: r.trashedAt,
	}
	if r.doneAt != nil {
		task.State = "done"
	}
	if r.due != nil {
		task.Due = new(alarm.Format(*r.due, loc))
		timed, due := r.order()
		task.Overdue = r.isOpen() && due < overdueBelow(timed, tx.Now(), loc)
	}
	for _, reminder := range r.reminders {
		task.Reminders = append(task.Reminders, reminder.Text)
	}
	return task
}

// reply shows r in the zone called tz, or in the Home's.
func reply(c *api.Call, r row, tz string) (Task, error) {
	loc, err := preferences.Zone(c.Home, tz)
	if err != nil {
		return Task{}, err
	}
	c.Header.Set("ETag", r.etag(c.Tx))
	return r.show(c.Tx, loc), nil
}

func get(c *api.Call, in *ByID) (Task, error) {
	r, err := find(c.Home, in.ID)
	if err != nil {
		return Task{}, err
	}
	return reply(c, r, "")
}

// TagOwner describes Tasks to the tags area, so that renaming a tag updates them.
func TagOwner() tagindex.Owner {
	return tagindex.Owner{
		Kind: kind, Table: "tasks",
		Describe: func(home *tree.Home, key int64) (id, title string, revision int64, live bool, err error) {
			r, err := load(home, "key", key)
			return r.id, r.title, r.revision, r.trashedAt == nil, err
		},
		Touch: func(home *tree.Home, key int64) error {
			r, err := load(home, "key", key)
			if err != nil {
				return err
			}
			return r.save(home)
		},
	}
}
