package events

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
)

// Change overrides the details of one occurrence. If they equal those of the
// series, the override is removed.
func (e *Event) Change(original time.Time, details Details) (err error) {
	if details, err = details.normalize(); err != nil {
		return err
	}
	if i, changed := e.override(original); changed {
		if e.Overrides[i].Following {
			if err := e.passOn(i); err != nil {
				return err
			}
		}
		e.Overrides = slices.Delete(e.Overrides, i, i+1)
	}
	walls, err := e.Originals(original, original.Add(time.Second))
	if len(walls) == 0 || !details.equal(e.At(original)) {
		e.Overrides = append(e.Overrides, Override{Original: original, Details: details})
	}
	return err
}

func (d Details) equal(o Details) bool {
	return d.Timing.equal(o.Timing) && d.Title == o.Title && d.Location == o.Location && d.Description == o.Description &&
		d.Status == o.Status && slices.Equal(d.Reminders, o.Reminders) && d.Source == o.Source
}

func (t Timing) equal(o Timing) bool {
	return t.Start.Equal(o.Start) && t.Length == o.Length && t.AllDay == o.AllDay && t.Zone == o.Zone
}

// IsCancelled reports whether the occurrence is among the ExDates.
func (c *Content) IsCancelled(original time.Time) bool { return containsTime(c.ExDates, original) }

// Revision is an edit of a whole series.
type Revision struct {
	Details
	Rule string
	// RDates and ExDates, unless nil, replace the series' own.
	RDates, ExDates []time.Time
}

// Revise returns e's content after the edit r. Exceptions move with the series:
// each keeps its date and takes the new time of day or, if the series has moved to
// other days, moves as far as the start did. An override takes the series' new
// value in each field where it had the old one.
//
// Exceptions that then match no occurrence are dropped, and returned as their old
// wall clocks.
func (e Event) Revise(r Revision) (next Content, orphans []time.Time, err error) {
	if next, err = Normalize(Content{Details: r.Details, Rule: r.Rule}); err != nil {
		return next, nil, err
	}
	x := newExpander(workBudget)
	old, err := x.series(&e.Content)
	if err != nil {
		return next, nil, err
	}
	m := move{old: old, byClock: timeOfDay(next.Start) - timeOfDay(e.Start)}
	if next.RDates = next.sorted(r.RDates); r.RDates == nil {
		for _, wall := range e.RDates {
			next.RDates = append(next.RDates, wall.Add(m.byClock))
		}
		next.RDates = next.sorted(next.RDates)
	}
	if m.next, err = x.series(&next); err != nil {
		return next, nil, err
	}
	if next.Rule != "" && next.Rule == e.Rule {
		m.keepLastDay()
	}

	exDates := e.ExDates
	if r.ExDates != nil {
		exDates = nil
	}
	carried, orphans, err := m.moveExceptions(exDates)
	if err == nil && len(orphans) > 0 && carried.count() == 0 {
		var sameDays bool
		if sameDays, err = old.has(e.round(next.Start.Add(-m.byClock))); err == nil && !sameDays {
			m.byDays = int((next.Start.Truncate(Day).Unix() - e.Start.Truncate(Day).Unix()) / int64(Day/time.Second))
			carried, orphans, err = m.moveExceptions(exDates)
		}
	}
	next.ExDates, next.Overrides = append(carried.ExDates, r.ExDates...), carried.Overrides
	return next, e.sorted(orphans), e.budgetFault(err)
}

func timeOfDay(wall time.Time) time.Duration { return wall.Sub(wall.Truncate(Day)) }

// move maps the occurrences of a series to those of its next revision.
type move struct {
	old, next series
	byClock   time.Duration
	byDays    int
}

// keepLastDay moves an UNTIL along with the time of day. Left as it was, it
// would drop the last occurrence or let in one more.
func (m *move) keepLastDay() {
	until := &m.next.rule.Rule.Until
	if until.Form < recurrence.UntilFloating || m.byClock == 0 && m.old.Zone == m.next.Zone && m.old.AllDay == m.next.AllDay {
		return
	}
	wall := until.Time
	if until.Form == recurrence.UntilUTC && m.old.rule.Zone != nil {
		wall = dates.Wall(wall.In(m.old.rule.Zone))
	}
	switch wall = m.next.round(wall.Add(m.byClock)); {
	case outOfRange(wall):
		return
	case m.next.AllDay:
		*until = recurrence.Until{Form: recurrence.UntilDate, Time: wall}
	case m.next.Floating():
		*until = recurrence.Until{Form: recurrence.UntilFloating, Time: wall}
	default:
		*until = recurrence.Until{Form: recurrence.UntilUTC, Time: dates.Resolve(wall, m.next.rule.Zone).UTC()}
	}
	m.next.Rule = m.next.rule.Rule.String()
}

func (m *move) moveExceptions(exDates []time.Time) (carried Exceptions, orphans []time.Time, err error) {
	for _, wall := range exDates {
		to, fits, err := m.moveTime(wall)
		if err != nil {
			return carried, nil, err
		} else if fits {
			carried.ExDates = append(carried.ExDates, to)
		} else {
			orphans = append(orphans, wall)
		}
	}
	for _, o := range m.old.Overrides {
		to, fits, err := m.moveTime(o.Original)
		if err != nil {
			return carried, nil, err
		}
		// Several times of one day become the same date when a series turns all-day.
		if n := len(carried.Overrides); fits && (n == 0 || !carried.Overrides[n-1].Original.Equal(to)) {
			carried.Overrides = append(carried.Overrides, m.inherit(o, to))
		} else {
			orphans = append(orphans, o.Original)
		}
	}
	return carried, orphans, nil
}

// moveTime returns an exception's new time, and whether the new series has an
// occurrence then. An exception that matched no occurrence before, as imported ones
// may, always fits.
func (m *move) moveTime(wall time.Time) (to time.Time, fits bool, err error) {
	if to = m.next.round(wall.Add(m.byClock)); !containsTime(m.old.RDates, wall) {
		to = to.AddDate(0, 0, m.byDays)
	}
	if fits, err = m.next.has(to); fits || err != nil {
		return to, fits, err
	}
	belonged, err := m.old.has(wall)
	return to, !belonged, err
}

func (m *move) inherit(o Override, original time.Time) Override {
	was, now := m.old.Details, m.next.Details
	if o.AllDay == was.AllDay && o.Zone == was.Zone {
		if o.Start.Equal(o.Original) {
			o.Start, o.AllDay, o.Zone = original, now.AllDay, now.Zone
		}
		if o.AllDay == now.AllDay && (o.Length == was.Length || was.AllDay != now.AllDay) {
			o.Length = now.Length
		}
	}
	o.Original = original
	inherit(&o.Title, was.Title, now.Title)
	inherit(&o.Location, was.Location, now.Location)
	inherit(&o.Description, was.Description, now.Description)
	inherit(&o.Status, was.Status, now.Status)
	if slices.Equal(o.Reminders, was.Reminders) {
		o.Reminders = now.Reminders
	}
	return o
}

func inherit[T comparable](own *T, was, now T) {
	if *own == was {
		*own = now
	}
}
