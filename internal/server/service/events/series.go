package events

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/fault"
)

// workBudget is how many steps of expansion one request may take.
const workBudget = 3_000_000

// Clock returns the zone that t's wall clocks are read in by someone in viewer.
func (t Timing) Clock(viewer *time.Location) (*time.Location, error) {
	if t.Zone == "" {
		return viewer, nil
	}
	return dates.Zone(t.Zone)
}

// Instants returns when t starts and ends, given its Clock.
func (t Timing) Instants(clock *time.Location) (start, end time.Time) {
	start = dates.Resolve(t.Start, clock)
	if t.Zone != "" {
		return start, start.Add(t.Length)
	}
	// A start that clocks skip moves forward, perhaps past the end.
	return start, latest(start, dates.Resolve(t.Start.Add(t.Length), clock))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// series is a Content that is ready to expand.
type series struct {
	*Content
	rule   recurrence.Series
	budget *recurrence.Budget
}

// expander shares parsed rules and one budget among the series of a request.
type expander struct {
	rules  map[string]recurrence.Rule
	budget *recurrence.Budget
}

func newExpander(steps int) expander {
	return expander{map[string]recurrence.Rule{}, recurrence.NewBudget(steps)}
}

func (x expander) series(c *Content) (s series, err error) {
	s = series{Content: c, budget: x.budget}
	if c.Rule == "" {
		return s, nil
	}
	rule, known := x.rules[c.Rule]
	if !known {
		if rule, err = recurrence.Parse(c.Rule); err != nil {
			return s, err
		}
		x.rules[c.Rule] = rule
	}
	s.rule = recurrence.Series{Rule: rule, Start: c.Start, AllDay: c.AllDay}
	s.rule.Zone, err = c.Clock(nil)
	return s, err
}

// explicitStarts yields the starts in [from, to) that are given explicitly: the first start
// and the RDates.
func (s series) explicitStarts(from, to time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		if !s.Start.Before(from) && s.Start.Before(to) && !yield(s.Start) {
			return
		}
		first, _ := slices.BinarySearchFunc(s.RDates, from, time.Time.Compare)
		for _, wall := range s.RDates[first:] {
			if !wall.Before(to) || !wall.Equal(s.Start) && !yield(wall) {
				return
			}
		}
	}
}

// ruleStarts yields, in order, the starts in [from, to) that only the rule gives.
func (s series) ruleStarts(from, to time.Time) iter.Seq2[time.Time, error] {
	return func(yield func(time.Time, error) bool) {
		if s.Rule == "" {
			return
		}
		for wall, err := range s.rule.Between(from, to, s.budget) {
			if (err != nil || !wall.Equal(s.Start) && !containsTime(s.RDates, wall)) && !yield(wall, err) {
				return
			}
		}
	}
}

// originals returns the starts in [from, to), cancelled and changed ones too.
func (s series) originals(from, to time.Time) ([]time.Time, error) {
	walls := slices.Collect(s.explicitStarts(from, to))
	for wall, err := range s.ruleStarts(from, to) {
		if err != nil {
			return nil, err
		}
		walls = append(walls, wall)
	}
	return walls, nil
}

func (s series) has(wall time.Time) (bool, error) {
	walls, err := s.originals(wall, wall.Add(time.Second))
	return len(walls) > 0, err
}

func (c *Content) override(original time.Time) (int, bool) {
	return slices.BinarySearchFunc(c.Overrides, original, func(o Override, at time.Time) int { return o.Original.Compare(at) })
}

// At returns the details of the occurrence that the series starts at original.
func (c *Content) At(original time.Time) Details {
	if i, changed := c.override(original); changed {
		return c.Overrides[i].Details
	}
	return c.Unchanged(original)
}

// Planned returns the timing that the series gives the occurrence at original.
// One that lasts whole days by its zone's clocks, such as a week on call, ends
// at its usual time of day even when the clocks change meanwhile.
func (c *Content) Planned(original time.Time) Timing {
	t := c.Timing
	t.Start = original
	if days, zone := c.wholeDays(); days > 0 {
		t.Length = dates.Resolve(original.Add(days), zone).Sub(dates.Resolve(original, zone))
	}
	return t
}

// wholeDays returns the event's length in calendar days, with its zone. The length
// is zero unless the first occurrence has a zone and ends on a later day at the
// time of day that it starts.
func (c *Content) wholeDays() (time.Duration, *time.Location) {
	if c.Zone == "" || c.Length < Day/2 {
		return 0, nil
	}
	zone, err := c.Clock(nil)
	if err != nil {
		return 0, nil
	}
	_, end := c.Instants(zone)
	if days := dates.Wall(end).Sub(c.Start); days%Day == 0 {
		return days, zone
	}
	return 0, nil
}

// Originals returns the wall clocks in [from, to) that name an occurrence of e,
// be it cancelled or changed.
func (e Event) Originals(from, to time.Time) ([]time.Time, error) {
	s, err := newExpander(workBudget).series(&e.Content)
	if err != nil {
		return nil, err
	}
	walls, err := s.originals(from, to)
	for _, o := range e.Overrides {
		if !o.Original.Before(from) && o.Original.Before(to) {
			walls = append(walls, o.Original)
		}
	}
	return e.sorted(walls), e.budgetFault(err)
}

// CheckStart refuses a series whose rule does not give its own start. Other
// programs disagree on what that means, and it is nearly always a mistake.
func (e Event) CheckStart() error {
	s, err := newExpander(workBudget).series(&e.Content)
	if err != nil || e.Rule == "" {
		return err
	}
	for _, err := range s.rule.Between(e.Start, e.Start.Add(time.Second), s.budget) {
		return e.budgetFault(err)
	}
	return fault.Invalidf("the rule %s has no occurrence at the event's start, %s", e.Rule, e.Start.Format("Mon 2006-01-02 15:04")).
		Hint("start on the first occurrence, or change the rule too")
}

// budgetFault converts recurrence.ErrBudget into a fault that names the event.
func (e Event) budgetFault(err error) error {
	if !errors.Is(err, recurrence.ErrBudget) {
		return err
	}
	return fault.New(fault.Invalid, "expansion_limit", "the rule of event %s takes too much work to expand", cmp.Or(e.ID, e.Title)).
		With("event_id", e.ID).Hint("ask for a shorter range or another calendar, or give that event a simpler rule")
}

// TooCostly returns the ID of the event whose rule err could not expand, or "" for any
// other error.
func TooCostly(err error) (id string) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == "expansion_limit" {
		id, _ = refusal.Details["event_id"].(string)
	}
	return id
}
