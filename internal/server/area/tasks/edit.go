package tasks

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/service/todo"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// TaskPropertiesPatch names a Task and the fields to change.
type TaskPropertiesPatch struct {
	TaskID string     `json:"task_id" minLength:"1" doc:"The Task's ID" example:"t7c2kq4xw5hrb3zm"`
	Fields TaskFields `json:"fields" doc:"New values of title, notes, due, priority, tags, reminders, rrule, repeat or from_completion; null clears one"`
	TZ     string     `json:"tz,omitempty" doc:"The zone of times that have no offset; the Home's by default"`
}

// TaskFields holds new values. A nil one was not named, and stays as it is.
type TaskFields struct {
	Title          *string   `json:"title,omitempty" minLength:"1" maxLength:"1000" example:"Pay the rent"`
	Notes          *string   `json:"notes,omitempty" nullable:"true" maxLength:"65536"`
	Due            *string   `json:"due,omitempty" nullable:"true" maxLength:"100" doc:"A date or a time; null for none"`
	Priority       *int      `json:"priority,omitempty" nullable:"true" minimum:"0" maximum:"3" doc:"0 none, 1 low, 2 medium, 3 high"`
	Tags           *[]string `json:"tags,omitempty" nullable:"true" maxItems:"100" doc:"Replaces all of them"`
	Reminders      *[]string `json:"reminders,omitempty" nullable:"true" maxItems:"20" doc:"Replaces all of them"`
	Rule           *string   `json:"rrule,omitempty" nullable:"true" maxLength:"4096" doc:"A new schedule, which starts at due"`
	Repeat         *string   `json:"repeat,omitempty" nullable:"true" maxLength:"1000" doc:"The same in words; due moves to its first day"`
	FromCompletion *bool     `json:"from_completion,omitempty" nullable:"true" doc:"Count the repeat from the day on which it is done"`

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
		case "rrule":
			into = allocate(&f.Rule)
		case "repeat":
			into = allocate(&f.Repeat)
		case "from_completion":
			into = allocate(&f.FromCompletion)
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
		Title          string   `json:"title" minLength:"1" maxLength:"1000" doc:"What to do" example:"Pay the rent"`
		Notes          string   `json:"notes,omitempty" maxLength:"65536" doc:"More about it"`
		Due            *string  `json:"due,omitempty" nullable:"true" maxLength:"100" doc:"A date or a time: 2027-03-04, 2027-03-04T09:00 or tomorrow"`
		Priority       int      `json:"priority,omitempty" minimum:"0" maximum:"3" doc:"0 none, 1 low, 2 medium, 3 high"`
		Tags           []string `json:"tags,omitempty" maxItems:"100" doc:"Tag paths, such as home/garden"`
		Reminders      []string `json:"reminders,omitempty" maxItems:"20" doc:"Offsets before due, such as 15m or 1d, or times"`
		Rule           *string  `json:"rrule,omitempty" maxLength:"4096" doc:"How it repeats, such as FREQ=WEEKLY;BYDAY=TU"`
		Repeat         *string  `json:"repeat,omitempty" maxLength:"1000" doc:"The same in words, such as 'every tuesday' or 'every 3 days after completion'"`
		FromCompletion *bool    `json:"from_completion,omitempty" doc:"Count the repeat from the day on which it is done"`
		TZ             string   `json:"tz,omitempty" doc:"The zone of times that have no offset; the Home's by default"`
	}
}) (Task, error) {
	b := &in.Body
	return change(c, &todo.Task{}, TaskFields{
		Title: &b.Title, Notes: &b.Notes, Due: b.Due, Priority: &b.Priority, Tags: &b.Tags, Reminders: &b.Reminders,
		Rule: b.Rule, Repeat: b.Repeat, FromCompletion: b.FromCompletion,
	}, b.TZ)
}

func edit(c *api.Call, in *struct {
	api.IfMatch
	Body TaskPropertiesPatch
}) (Task, error) {
	t, err := todo.Get(c.Home, in.Body.TaskID)
	if err != nil {
		return Task{}, err
	}
	if t.TrashedAt != nil {
		return Task{}, errInTrash(&t)
	}
	if err := store.Match(t.Title, t.ETag(c.Tx), in.ETag); err != nil {
		return Task{}, err
	}
	return change(c, &t, in.Body.Fields, in.Body.TZ)
}

// change makes a new revision only if the fields differ from what is there.
func change(c *api.Call, t *todo.Task, fields TaskFields, tz string) (Task, error) {
	loc, err := preferences.Zone(c.Home, tz)
	if err != nil {
		return Task{}, err
	}
	before, repeat := show(c.Tx, t, loc), t.Repeat
	if err := fields.apply(t, c.Tx.Now(), loc); err != nil {
		return Task{}, err
	}
	if t.Key == 0 || !reflect.DeepEqual(before, show(c.Tx, t, loc)) || !reflect.DeepEqual(repeat, t.Repeat) {
		if err := todo.Save(c.Home, t); err != nil {
			return Task{}, err
		}
	}
	return reply(c, t, tz)
}

func (f TaskFields) apply(t *todo.Task, now time.Time, loc *time.Location) (err error) {
	if f.Title != nil {
		t.Title = *f.Title
	}
	if f.Notes != nil {
		t.Notes = *f.Notes
	}
	if f.Priority != nil {
		t.Priority = *f.Priority
	}
	if f.clearDue {
		t.Due = nil
	}
	if f.Due != nil {
		if t.Due, err = parseDue(*f.Due, now, loc); err != nil {
			return err
		}
	}
	if f.Tags != nil {
		if t.Tags, err = tagindex.ParseAll(*f.Tags); err != nil {
			return err
		}
	}
	if f.Reminders != nil {
		if t.Reminders, err = alarm.ParseAll(*f.Reminders, now, loc); err != nil {
			return err
		}
	}
	return f.applyRepeat(t, now, loc)
}

func parseDue(text string, now time.Time, loc *time.Location) (*dates.Moment, error) {
	if text == "" {
		return nil, fault.Invalidf("the due date is empty").Hint("give a date such as 2027-03-04, or null for none")
	}
	due, err := alarm.ParseMoment(text, now, loc)
	return &due, err
}
