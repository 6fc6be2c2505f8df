package tasks

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// TaskPropertiesPatch names a Task and the fields to change.
type TaskPropertiesPatch struct {
	TaskID string     `json:"task_id" minLength:"1" doc:"The Task's ID" example:"t7c2kq4xw5hrb3zm"`
	Fields TaskFields `json:"fields" doc:"New values of title, notes, due, priority, tags or reminders; null clears one"`
	TZ     string     `json:"tz,omitempty" doc:"The zone of times that have no offset; the Home's by default"`
}

// TaskFields holds new values. A nil one was not named, and stays as it is.
type TaskFields struct {
	Title     *string   `json:"title,omitempty" minLength:"1" maxLength:"1000" example:"Pay the rent"`
	Notes     *string   `json:"notes,omitempty" nullable:"true" maxLength:"65536"`
	Due       *string   `json:"due,omitempty" nullable:"true" maxLength:"100" doc:"A date or a time; null for none"`
	Priority  *int      `json:"priority,omitempty" nullable:"true" minimum:"0" maximum:"3" doc:"0 none, 1 low, 2 medium, 3 high"`
	Tags      *[]string `json:"tags,omitempty" nullable:"true" maxItems:"100" doc:"Replaces all of them"`
	Reminders *[]string `json:"reminders,omitempty" nullable:"true" maxItems:"20" doc:"Replaces all of them"`

	clearDue bool
}

// UnmarshalJSON tells null from absent, which a pointer alone cannot: each
// named field starts out empty, and only a value that is not null fills it.
func (f *TaskFields) UnmarshalJSON(data []byte) error {
	var named map[string]json.RawMessage
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	for name, value := range named {
		var into any
		switch strings.ToLower(name) {
		case "title":
			into = allocate(&f.Title)
		case "notes":
			into = allocate(&f.Notes)
		case "due":
			into, f.clearDue = &f.Due, string(value) == "null"
		case "priority":
			into = allocate(&f.Priority)
		case "tags":
			into = allocate(&f.Tags)
		case "reminders":
			into = allocate(&f.Reminders)
		}
		if err := json.Unmarshal(value, into); err != nil {
			return err
		}
	}
	return nil
}

func allocate[T any](field **T) *T {
	*field = new(T)
	return *field
}

func create(c *api.Call, in *struct {
	Body struct {
		Title     string   `json:"title" minLength:"1" maxLength:"1000" doc:"What to do" example:"Pay the rent"`
		Notes     string   `json:"notes,omitempty" maxLength:"65536" doc:"More about it"`
		Due       *string  `json:"due,omitempty" nullable:"true" maxLength:"100" doc:"A date or a time: 2027-03-04, 2027-03-04T09:00 or tomorrow"`
		Priority  int      `json:"priority,omitempty" minimum:"0" maximum:"3" doc:"0 none, 1 low, 2 medium, 3 high"`
		Tags      []string `json:"tags,omitempty" maxItems:"100" doc:"Tag paths, such as home/garden"`
		Reminders []string `json:"reminders,omitempty" maxItems:"20" doc:"Offsets before due, such as 15m or 1d, or times"`
		TZ        string   `json:"tz,omitempty" doc:"The zone of times that have no offset; the Home's by default"`
	}
}) (Task, error) {
	b := &in.Body
	return change(c, row{id: store.NewID(), createdAt: c.Tx.Now()},
		TaskFields{Title: &b.Title, Notes: &b.Notes, Due: b.Due, Priority: &b.Priority, Tags: &b.Tags, Reminders: &b.Reminders}, b.TZ)
}

func edit(c *api.Call, in *struct {
	api.IfMatch
	Body TaskPropertiesPatch
}) (Task, error) {
	r, err := find(c.Home, in.Body.TaskID)
	if err != nil {
		return Task{}, err
	}
	if r.trashedAt != nil {
		return Task{}, r.errInTrash()
	}
	if err := store.Match(r.title, r.etag(c.Tx), in.ETag); err != nil {
		return Task{}, err
	}
	return change(c, r, in.Body.Fields, in.Body.TZ)
}

// change makes a new revision only if the fields differ from what is there.
func change(c *api.Call, r row, fields TaskFields, tz string) (Task, error) {
	loc, err := preferences.Zone(c.Home, tz)
	if err != nil {
		return Task{}, err
	}
	before := r.show(c.Tx, loc)
	if err := r.apply(fields, c.Tx.Now(), loc); err != nil {
		return Task{}, err
	}
	if reflect.DeepEqual(before, r.show(c.Tx, loc)) {
		return reply(c, r, tz)
	}
	if err := r.save(c.Home); err != nil {
		return Task{}, err
	}
	if !slices.Equal(before.Tags, r.tags) {
		if err := tagindex.Set(c.Home, kind, r.key, r.tags); err != nil {
			return Task{}, err
		}
	}
	return reply(c, r, tz)
}

func (r *row) apply(f TaskFields, now time.Time, loc *time.Location) (err error) {
	if f.Title != nil {
		if r.title = *f.Title; strings.TrimSpace(r.title) == "" {
			return fault.Invalidf("a Task needs a title").Hint("say what there is to do")
		}
	}
	if f.Notes != nil {
		r.notes = *f.Notes
	}
	if f.Priority != nil {
		r.priority = *f.Priority
	}
	if f.clearDue {
		r.due = nil
	}
	if f.Due != nil {
		if r.due, err = parseDue(*f.Due, now, loc); err != nil {
			return err
		}
	}
	if f.Tags != nil {
		if r.tags, err = tagindex.ParseAll(*f.Tags); err != nil {
			return err
		}
	}
	if f.Reminders != nil {
		if r.reminders, err = alarm.ParseAll(*f.Reminders, now, loc); err != nil {
			return err
		}
	}
	if at := slices.IndexFunc(r.reminders, alarm.Reminder.IsOffset); at >= 0 && r.due == nil {
		return fault.Invalidf("the reminder %q counts back from a due date, and the Task would have none", r.reminders[at].Text).
			Hint("give a due date, give the reminder as a time, or remove it")
	}
	return nil
}

func parseDue(text string, now time.Time, loc *time.Location) (*dates.Moment, error) {
	if text == "" {
		return nil, fault.Invalidf("the due date is empty").Hint("give a date such as 2027-03-04, or null for none")
	}
	due, err := alarm.ParseMoment(text, now, loc)
	return &due, err
}
