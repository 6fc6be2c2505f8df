package events

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/preferences"
)

// The limits on one event.
const (
	maxLine        = 4096
	maxDescription = 128 << 10
	maxReminders   = 20
	maxDates       = 5000
	maxOverrides   = 2000
	// maxLength keeps sums of times and lengths far from overflow.
	maxLength = 200 * 365 * Day
)

// Normalize returns c in the form that is stored, or a fault that says why it
// cannot be. Contents that mean the same come out equal.
func Normalize(c Content) (_ Content, err error) {
	if c.Details, err = c.normalize(); err != nil {
		return c, err
	}
	if c.Rule != "" {
		rule, err := recurrence.Parse(c.Rule)
		if err != nil {
			return c, fault.Invalidf("%v", err)
		}
		c.Rule = rule.String()
	}
	if max(len(c.RDates), len(c.ExDates)) > maxDates || len(c.Overrides) > maxOverrides {
		return c, fault.Invalidf("a series holds at most %d added, %d cancelled and %d changed occurrences", maxDates, maxDates, maxOverrides).
			Hint("end this series, and start another")
	}
	c.RDates, c.ExDates = c.sorted(c.RDates), c.sorted(c.ExDates)
	var overrides []Override
	for _, o := range slices.Backward(c.Overrides) {
		if o.Details, err = o.normalize(); err != nil {
			return c, err
		}
		o.Original = c.round(o.Original)
		overrides = append(overrides, o)
	}
	// If two overrides name one occurrence, the later wins.
	slices.SortStableFunc(overrides, func(a, b Override) int { return a.Original.Compare(b.Original) })
	c.Overrides = slices.CompactFunc(overrides, func(a, b Override) bool { return a.Original.Equal(b.Original) })
	if slices.ContainsFunc(c.RDates, outOfRange) || slices.ContainsFunc(c.ExDates, outOfRange) ||
		slices.ContainsFunc(c.Overrides, func(o Override) bool { return outOfRange(o.Original) }) {
		return c, errOutOfRange()
	}
	if c.Rule == "" && len(c.RDates)+len(c.Overrides) == 0 && !containsTime(c.ExDates, c.Start) {
		c.ExDates = nil
	}
	return c, nil
}

func (d Details) normalize() (Details, error) {
	d.Start, d.Length, d.Status = d.round(d.Start), d.Length.Truncate(time.Second), cmp.Or(d.Status, Confirmed)
	switch {
	case d.Length < 0:
		return d, fault.Invalidf("the event ends before it starts")
	case d.Length > maxLength:
		return d, fault.Invalidf("the event lasts more than 200 years")
	case outOfRange(d.Start) || outOfRange(d.Start.Add(d.Length)):
		return d, errOutOfRange()
	case !slices.Contains([]Status{Confirmed, Tentative, Cancelled}, d.Status):
		return d, fault.Invalidf("the status is confirmed, tentative or cancelled, not %.40q", d.Status)
	case max(len(d.Title), len(d.Location)) > maxLine:
		return d, fault.Invalidf("a title or location holds at most %d bytes", maxLine)
	case len(d.Description) > maxDescription:
		return d, fault.Invalidf("a description holds at most %d KiB", maxDescription>>10).Hint("keep the rest in a Note")
	}
	if d.AllDay {
		d.Zone, d.Length = "", max(Day, (d.Length+Day-1).Truncate(Day))
	} else if d.Zone != "" {
		zone, err := preferences.Named(d.Zone)
		if err != nil {
			return d, err
		}
		d.Zone = zone.String()
	}
	for _, text := range []*string{&d.Title, &d.Location, &d.Description} {
		*text = strings.ToValidUTF8(*text, "\uFFFD")
	}
	if d.Reminders = slices.Compact(slices.Sorted(slices.Values(d.Reminders))); len(d.Reminders) > maxReminders {
		return d, fault.Invalidf("an event has at most %d reminders", maxReminders)
	}
	return d, nil
}

// round truncates wall to a date if t is all-day, and otherwise to a second.
func (t Timing) round(wall time.Time) time.Time {
	if t.AllDay {
		return dates.DateOf(wall).Wall()
	}
	return dates.Wall(wall).Truncate(time.Second)
}

func (t Timing) sorted(walls []time.Time) (set []time.Time) {
	for _, wall := range walls {
		set = append(set, t.round(wall))
	}
	slices.SortFunc(set, time.Time.Compare)
	return slices.CompactFunc(set, time.Time.Equal)
}

func containsTime(sorted []time.Time, wall time.Time) bool {
	_, found := slices.BinarySearchFunc(sorted, wall, time.Time.Compare)
	return found
}

// outOfRange reports whether wall is outside the years 1 to 9999. It leaves a day's
// margin at each end, so that a time can be formatted in any zone and is never the
// zero time.
func outOfRange(wall time.Time) bool { return wall.Add(-Day).Year() < 1 || wall.Add(Day).Year() > 9999 }

func errOutOfRange() error { return fault.Invalidf("the event lies outside the years 1 to 9999") }
