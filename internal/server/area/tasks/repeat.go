package tasks

import (
	"cmp"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/todo"
)

// applyRepeat sets the repeat that f names. Its schedule starts at the due date, or
// today if there is none.
func (f TaskFields) applyRepeat(t *todo.Task, now time.Time, loc *time.Location) (err error) {
	if f.Rule != nil && f.Repeat != nil {
		return fault.Invalidf("rrule and repeat both say how the Task repeats").Hint("leave out one of them")
	}
	switch text := cmp.Or(f.Rule, f.Repeat); {
	case text == nil:
	case *text == "":
		t.Repeat = nil
	default:
		start := dates.On(dates.DateOf(now.In(loc)), loc)
		if t.Due != nil && t.Due.AllDay {
			start = dates.On(t.Due.Date, loc)
		} else if t.Due != nil {
			start = dates.At(t.Due.Time.In(loc))
		}
		s := when.Schedule{Start: start, Rule: *text, FromCompletion: t.Repeat != nil && t.Repeat.FromCompletion}
		if f.Repeat != nil {
			s, err = when.Parse(*text, start, now.In(loc), true)
		} else if t.Due == nil {
			s, err = when.FromRule(*text, start)
		}
		if err != nil {
			return fault.Invalidf("%v", err)
		}
		s.Start.Time = s.Start.Time.UTC()
		t.Due = &s.Start
		if t.Repeat, err = todo.NewRepeat(s.Rule, t.Due, loc); err != nil {
			return err
		}
		t.Repeat.FromCompletion = s.FromCompletion
	}
	if f.FromCompletion == nil {
		return nil
	}
	if t.Repeat != nil {
		repeat := *t.Repeat
		repeat.FromCompletion, t.Repeat = *f.FromCompletion, &repeat
	} else if *f.FromCompletion {
		return fault.Invalidf("the Task has no repeat to count from completion").Hint("give one, such as 'every 3 days'")
	}
	return nil
}

// describe says in words how a Task repeats.
func describe(r *todo.Repeat) string {
	rule, err := recurrence.Parse(r.Rule)
	if err != nil {
		return r.Rule
	}
	series := recurrence.Series{Rule: rule, Start: r.Start}
	if rule.Until.Form == recurrence.UntilUTC && r.Zone != "" {
		series.Zone, _ = dates.Zone(r.Zone) // In a zone that is no longer known, the end is told in UTC.
	}
	return series.Describe(r.FromCompletion)
}
