package events

import (
	"slices"
	"time"
)

// A stretch is a run of a series' occurrences that share their details: those from
// the start, or from an Override that is Following, up to the next such override.
type stretch struct {
	// like has the details, and the timing of the first occurrence.
	like *Content
	// shift is how far each occurrence is moved from its original start.
	shift time.Duration
	// from and to bound the original starts. Zero leaves that side open.
	from, to time.Time
}

// stretches appends c's stretches to all, in order.
func (c *Content) stretches(all []stretch) []stretch {
	all = append(all, stretch{like: c})
	for i := range c.Overrides {
		if o := &c.Overrides[i]; o.Following {
			all[len(all)-1].to = o.Original
			all = append(all, stretch{like: &Content{Details: o.Details}, shift: o.Start.Sub(o.Original), from: o.Original})
		}
	}
	return all
}

// timing returns that of the occurrence that the series starts at original.
func (s stretch) timing(original time.Time) Timing {
	if s.from.IsZero() {
		return s.like.Planned(original)
	}
	return s.like.Planned(s.like.round(original.Add(s.shift)))
}

// originals returns bounds on the original starts of the occurrences that start in
// [from, to).
func (s stretch) originals(from, to time.Time) (time.Time, time.Time) {
	if !s.from.IsZero() {
		// Rounding to a date moves a start back by less than a day.
		from, to = latest(from.Add(-s.shift), s.from), to.Add(Day-s.shift)
	}
	if !s.to.IsZero() && s.to.Before(to) {
		to = s.to
	}
	return from, to
}

// Unchanged returns the details that the occurrence at original has unless it has an
// override of its own.
func (c *Content) Unchanged(original time.Time) Details {
	var room [2]stretch
	all := c.stretches(room[:0])
	s := all[slices.IndexFunc(all, func(s stretch) bool { return s.to.IsZero() || original.Before(s.to) })]
	details := s.like.Details
	details.Timing = s.timing(original)
	return details
}

// passOn hands the later occurrences of the override at index i to the next one that
// has no override, so that the first can change alone.
func (e *Event) passOn(i int) error {
	s, err := newExpander(workBudget).series(&e.Content)
	if err != nil {
		return err
	}
	from, next := e.Overrides[i].Original.Add(time.Second), time.Unix(endOfTime, 0).UTC()
	if later := slices.IndexFunc(e.Overrides[i+1:], func(o Override) bool { return o.Following }); later >= 0 {
		next = e.Overrides[i+1+later].Original
	}
	found := false
	take := func(wall time.Time) bool {
		_, changed := e.override(wall)
		if changed || e.IsCancelled(wall) {
			return false
		}
		next, found = wall, true
		return true
	}
	for wall := range s.explicitStarts(from, next) {
		if take(wall) {
			break
		}
	}
	for wall, err := range s.ruleStarts(from, next) {
		if err != nil {
			return e.budgetFault(err)
		} else if take(wall) {
			break
		}
	}
	if found {
		at, _ := e.override(next)
		e.Overrides = slices.Insert(e.Overrides, at, Override{Original: next, Details: e.Unchanged(next), Following: true})
	}
	return nil
}
