package composer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
)

// ParsedTask is a body for create_task.
type ParsedTask struct {
	Title          string         `json:"title"`
	Due            string         `json:"due,omitempty" doc:"A date, or a time with its offset in tz"`
	TZ             string         `json:"tz" doc:"The zone that the text was read in"`
	Rule           string         `json:"rrule,omitempty"`
	FromCompletion bool           `json:"from_completion,omitempty" doc:"The rule counts from when it is done"`
	Priority       int            `json:"priority,omitempty" doc:"1 low, 2 medium, 3 high"`
	Tags           []tagindex.Tag `json:"tags"`
	Reminders      []string       `json:"reminders" doc:"Offsets before due, or times"`
}

// ParsedEvent is a body for create_event.
type ParsedEvent struct {
	Title     string   `json:"title"`
	Start     string   `json:"start" doc:"A date, or a time with its offset in tz"`
	End       string   `json:"end" doc:"Exclusive"`
	TZ        string   `json:"tz" doc:"The zone that the text was read in"`
	Location  string   `json:"location,omitempty"`
	Rule      string   `json:"rrule,omitempty"`
	Reminders []string `json:"reminders" doc:"Offsets before the start"`
}

// compose reads text as the kind that is asked for. With none, a line is an event if it
// has an end, a length or a repeat that does not count from completion.
func compose(text, kind string, given when.Timing) (c Composed, err error) {
	given.Task = kind == "task"
	l, err := readLine(text, given)
	if err != nil {
		return c, err
	}
	t := &l.timing
	if c.Kind = cmp.Or(kind, "task"); kind == "" && !t.Has(when.Completion) && (t.Repeats() || t.Has(when.EndTime|when.LastDay|when.Length|when.Period)) {
		c.Kind = "event"
	}
	t.Task = c.Kind == "task"
	if err := l.checkLeftovers(!t.Task); err != nil {
		return c, err
	}
	var s when.Schedule
	if l.saysWhen() {
		if s, err = t.Resolve(l.habit()); err != nil {
			return c, errAmbiguous("%v", err)
		}
		c.When = s.Start.Describe()
	}
	if l.join(titleWord) == "" {
		return c, errAmbiguous("the text has details but no title")
	}
	if t.Task {
		c.Task, err = l.task(s)
	} else {
		c.Event, err = l.event(s)
	}
	return c, err
}

func (l *line) saysWhen() bool { return l.timing.Has(anchors) || slices.Contains(l.roles, timingWord) }

func (l *line) task(s when.Schedule) (*ParsedTask, error) {
	task := &ParsedTask{
		Title: l.join(titleWord, locationWord), TZ: l.timing.Now.Location().String(), Rule: s.Rule, FromCompletion: s.FromCompletion,
		Priority: l.priority, Tags: l.tags, Reminders: []string{},
	}
	if l.saysWhen() {
		task.Due = s.Start.String()
	}
	for _, r := range l.reminders {
		text := dates.FormatOffset(r.before)
		if r.at != nil {
			at, err := r.at.On(s.Start.Date)
			if err != nil {
				return nil, fault.Invalidf("%v", err)
			}
			text = at.String()
		} else if !l.saysWhen() {
			return nil, fault.Invalidf("a reminder %s before needs a due date", text).Hint("add one, as in 'tomorrow 5pm remind %s'", text)
		}
		task.Reminders = append(task.Reminders, text)
	}
	return task, nil
}

func (l *line) event(s when.Schedule) (*ParsedEvent, error) {
	if !l.saysWhen() {
		return nil, fault.Invalidf("an event needs a day or a time").Hint("add one, as in 'friday 10:00-11:00'")
	}
	_, place, _ := strings.Cut(l.join(locationWord), " ")
	event := &ParsedEvent{
		Title: l.join(titleWord, labelWord), Start: s.Start.String(), End: s.End.String(), TZ: l.timing.Now.Location().String(),
		Location: place, Rule: s.Rule, Reminders: []string{},
	}
	for _, r := range l.reminders {
		if r.at != nil {
			at, err := r.at.On(s.Start.Date)
			if err != nil {
				return nil, fault.Invalidf("%v", err)
			}
			// A reminder on the day of an all-day event comes after its midnight.
			if r.before = s.Start.Time.Sub(at.Time); r.before < 0 && (!s.Start.AllDay || !at.Time.Before(s.End.Time)) {
				return nil, fault.Invalidf("the reminder at %s is after the event starts", at.Describe()).Hint("give an earlier time, or a span such as 15m")
			}
		}
		event.Reminders = append(event.Reminders, dates.FormatOffset(r.before))
	}
	return event, nil
}
