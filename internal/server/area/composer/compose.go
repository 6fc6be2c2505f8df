package composer

import (
	"cmp"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
)

const day = 24 * time.Hour

// ParsedTask is a body for create_task.
type ParsedTask struct {
	Title     string         `json:"title"`
	Due       string         `json:"due,omitempty" doc:"A date, or a time with its offset in tz"`
	TZ        string         `json:"tz" doc:"The zone that the text was read in"`
	Priority  int            `json:"priority,omitempty" doc:"1 low, 2 medium, 3 high"`
	Tags      []tagindex.Tag `json:"tags"`
	Reminders []string       `json:"reminders" doc:"Offsets before due, or times"`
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

func (l *line) compose(asEvent bool) (c Composed, err error) {
	var start dates.Moment
	if l.timing != nil {
		if start, err = l.timing.start(l.now); err != nil {
			return c, fault.Invalidf("%v", err)
		}
		c.When, asEvent = start.Describe(), asEvent || l.timing.needsEvent()
	}
	if l.join(titleWord, titleWord) == "" {
		return c, errAmbiguous("the text has details but no title")
	}
	if asEvent {
		c.Kind = "event"
		c.Event, err = l.event(start)
	} else {
		c.Kind = "task"
		c.Task, err = l.task(start)
	}
	return c, err
}

func (l *line) task(due dates.Moment) (*ParsedTask, error) {
	task := &ParsedTask{
		Title: l.join(titleWord, locationWord), TZ: l.now.Location().String(), Priority: l.priority, Tags: l.tags, Reminders: []string{},
	}
	if l.timing != nil {
		task.Due = due.String()
	}
	for _, r := range l.reminders {
		text := dates.FormatOffset(r.before)
		if r.at != nil {
			at, err := l.remindAt(*r.at, due)
			if err != nil {
				return nil, err
			}
			text = at.String()
		} else if l.timing == nil {
			return nil, fault.Invalidf("a reminder %s before needs a due date", text).Hint("add one, as in 'tomorrow 5pm remind %s'", text)
		}
		task.Reminders = append(task.Reminders, text)
	}
	return task, nil
}

// remindAt resolves a reminder's time. If it names no day, it takes the day of
// start.
func (l *line) remindAt(at timing, start dates.Moment) (dates.Moment, error) {
	at.date = cmp.Or(at.date, start.Date)
	moment, err := at.start(l.now)
	if err != nil {
		return moment, fault.Invalidf("%v", err)
	}
	return moment, nil
}

func (l *line) event(start dates.Moment) (*ParsedEvent, error) {
	if l.timing == nil {
		return nil, fault.Invalidf("an event needs a day or a time").Hint("add one, as in 'friday 10:00-11:00'")
	}
	if until := l.timing.repeat.until; !until.IsZero() && until.Compare(start.Date) < 0 {
		return nil, fault.Invalidf("the series would end on %s, before it starts on %s", until, start.Date).Hint("give a later day after 'until'")
	}
	end, err := l.timing.finish(start)
	if err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	_, place, _ := strings.Cut(l.join(locationWord, locationWord), " ")
	event := &ParsedEvent{
		Title: l.join(titleWord, labelWord), Start: start.String(), End: end.String(), TZ: l.now.Location().String(),
		Location: place, Rule: l.timing.repeat.rule(start), Reminders: []string{},
	}
	for _, r := range l.reminders {
		if r.at != nil {
			at, err := l.remindAt(*r.at, start)
			if err != nil {
				return nil, err
			}
			if r.before = start.Time.Sub(at.Time); r.before < 0 {
				return nil, fault.Invalidf("the reminder at %s is after the event starts", at.Describe()).Hint("give an earlier time, or a span such as 15m")
			}
		}
		event.Reminders = append(event.Reminders, dates.FormatOffset(r.before))
	}
	return event, nil
}
