package calendar

import (
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
)

// applyRepeat sets r's rule. A repeat in words also moves the start to its first day,
// and a start on another day takes along a rule that named only the old one.
func (f EventFields) applyRepeat(c *api.Call, r *events.Revision, was events.Content, zone *time.Location) error {
	switch {
	case f.Rule != nil && f.Repeat != nil:
		return fault.Invalidf("rrule and repeat both say how the event repeats").Hint("leave out one of them")
	case f.Rule != nil:
		r.Rule = *f.Rule
		return nil
	case f.Repeat == nil:
		r.Rule = was.Rule
		if rule, err := recurrence.Parse(was.Rule); err == nil {
			r.Rule = rule.Moved(was.Start, r.Start).String()
		}
		return nil
	case *f.Repeat == "":
		return nil
	}
	start := dates.At(dates.Resolve(r.Start, zone))
	if r.AllDay {
		start = dates.On(dates.DateOf(r.Start), zone)
	}
	s, err := when.Parse(*f.Repeat, start, c.Tx.Now().In(zone), false)
	if err != nil {
		return fault.Invalidf("%v", err)
	}
	r.Start, r.Rule = s.Start.Wall(), s.Rule
	return nil
}

// describeRepeat says in words how e repeats, if it has a rule.
func describeRepeat(e events.Event) string {
	if e.Rule == "" {
		return ""
	}
	rule, badRule := recurrence.Parse(e.Rule)
	zone, badZone := e.Clock(nil)
	if badRule != nil || badZone != nil {
		return e.Rule
	}
	return recurrence.Series{Rule: rule, Start: e.Start, Zone: zone}.Describe(false)
}

// splitAt ends e before an occurrence, and returns a new series of that one and the
// following, which the caller must save. From its first occurrence, that is e itself.
func splitAt(c *api.Call, e events.Event, original time.Time) (events.Event, error) {
	if !original.After(e.Start) {
		return e, nil
	}
	before, following, err := e.Split(original)
	if err == nil {
		_, err = events.Save(c.Home, before)
	}
	return following, err
}
