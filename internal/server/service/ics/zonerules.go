package ics

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/format/recurrence"
)

// onset is a change of a zone's offset, which is in seconds.
type onset struct {
	at     time.Time
	offset int
}

// horizon is how many years of a definition are compared with the IANA zones.
const horizon = 10

// matchZone returns the zone whose clocks agree longest with onsets, and when they stop
// agreeing. Of those that last the year, it prefers one whose city id names.
func matchZone(id string, onsets []onset) (best *time.Location, until time.Time) {
	from := onsets[0].at
	end, bestNamed := from.AddDate(horizon, 0, 0), false
	names := dates.CommonZones()
	if hours := onsets[0].offset / 3600; hours != 0 {
		// The sign in these names is that of POSIX.
		names = slices.Insert(names, 0, fmt.Sprintf("Etc/GMT%+d", -hours))
	}
	until = from
	for _, name := range slices.Insert(names, 0, "UTC") {
		zone, err := dates.Zone(name)
		if err != nil {
			continue
		}
		mismatch := firstMismatch(zone, onsets)
		if mismatch.After(end) {
			mismatch = end
		}
		named := mismatch.Year() > from.Year() && strings.Contains(name, "/") && strings.Contains(id, cityOf(name))
		if named && !bestNamed || named == bestNamed && mismatch.After(until) {
			best, until, bestNamed = zone, mismatch, named
		}
	}
	return best, until
}

func cityOf(zone string) string {
	return strings.ReplaceAll(zone[strings.LastIndexByte(zone, '/')+1:], "_", " ")
}

// since returns the onsets from a wall clock on, the first of them at that time.
func since(onsets []onset, wall time.Time) []onset {
	instant := func(o onset) time.Time { return wall.Add(-time.Duration(o.offset) * time.Second) }
	i := 0
	for i+1 < len(onsets) && !instant(onsets[i]).Before(onsets[i+1].at) && !instant(onsets[i+1]).Before(onsets[i+1].at) {
		i++
	}
	return append([]onset{{instant(onsets[i]), onsets[i].offset}}, onsets[i+1:]...)
}

// firstMismatch returns when zone first disagrees with onsets, or a time far in the
// future.
func firstMismatch(zone *time.Location, onsets []onset) time.Time {
	never := onsets[0].at.AddDate(100, 0, 0)
	for i, o := range onsets {
		next := never
		if i+1 < len(onsets) {
			next = onsets[i+1].at
		}
		for at := o.at; at.Before(next); at = nextChange(at.In(zone)) {
			if _, offset := at.In(zone).Zone(); offset != o.offset {
				return at.UTC()
			}
		}
	}
	return never
}

// nextChange returns a later time, before which at's offset stays the same.
func nextChange(at time.Time) time.Time {
	switch _, end := at.ZoneBounds(); {
	case end.IsZero():
		return at.AddDate(1000, 0, 0)
	case end.After(at):
		return end
	}
	// On the last day of a leap year, ZoneBounds can return an end that has passed.
	return at.Add(time.Hour)
}

// onsetsOf returns the offset at from, and each change until to. It returns
// none for a definition that cannot be read.
func onsetsOf(definition *icalendar.Component, from, to time.Time) []onset {
	var all []onset
	// Until the first onset, the offset is the one that it changes from.
	var earliest onset
	budget := recurrence.NewBudget(200_000)
	for _, observance := range definition.Children {
		before, err1 := parseOffset(observance.Value("TZOFFSETFROM"))
		after, err2 := parseOffset(observance.Value("TZOFFSETTO"))
		walls, err3 := startsOf(observance, from.AddDate(-30, 0, 0), to, budget)
		if err1 != nil || err2 != nil || err3 != nil {
			return nil
		}
		for _, wall := range walls {
			all = append(all, onset{wall.Add(-time.Duration(before) * time.Second), after})
			if len(all) == 1 || wall.Before(earliest.at) {
				earliest = onset{wall, before}
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b onset) int { return a.at.Compare(b.at) })
	first, _ := slices.BinarySearchFunc(all, from, func(o onset, t time.Time) int { return o.at.Compare(t) })
	if first == 0 {
		return append([]onset{{from, earliest.offset}}, all...)
	}
	all[first-1].at = from
	return all[first-1:]
}

func startsOf(observance *icalendar.Component, from, to time.Time, budget *recurrence.Budget) (walls []time.Time, err error) {
	for _, prop := range append(splitValues(observance, "DTSTART"), splitValues(observance, "RDATE")...) {
		start, err := parseWall(prop.Value)
		if err != nil {
			return nil, err
		}
		walls = append(walls, start.wall)
	}
	if observance.Value("RRULE") == "" || len(walls) == 0 {
		return walls, nil
	}
	rule, err := recurrence.Parse(observance.Value("RRULE"))
	if err != nil {
		return nil, err
	}
	for wall, err := range (recurrence.Series{Rule: rule, Start: walls[0]}).Between(from, to, budget) {
		if err != nil {
			return nil, err
		}
		walls = append(walls, wall)
	}
	return walls, nil
}

func parseOffset(text string) (int, error) {
	parsed, err := time.Parse("-070000", (text + "00")[:min(7, len(text)+2)])
	_, offset := parsed.Zone()
	return offset, err
}

// describeZone lists a zone's changes from one year until well after another,
// for programs that do not go by its name.
func describeZone(zone *time.Location, first, last int) *icalendar.Component {
	const yearsAhead = 30
	definition := &icalendar.Component{Name: "VTIMEZONE"}
	definition.Add("TZID", zone.String())
	observances := map[string]*icalendar.Component{}
	for at := time.Date(first-1, time.January, 1, 0, 0, 0, 0, zone); at.Year() <= last+yearsAhead; at = nextChange(at) {
		before := at.Add(-time.Second)
		from, to, wall := before.Format("-0700"), at.Format("-0700"), dates.Wall(before).Add(time.Second).Format(timeLayout)
		if len(observances) > 0 && from == to {
			continue
		}
		observance := observances[from+to]
		if observance == nil {
			if observance = (&icalendar.Component{Name: "STANDARD"}); at.IsDST() {
				observance.Name = "DAYLIGHT"
			}
			observance.Add("DTSTART", wall)
			observance.Add("TZOFFSETFROM", from)
			observance.Add("TZOFFSETTO", to)
			observances[from+to], definition.Children = observance, append(definition.Children, observance)
		}
		observance.Add("RDATE", wall)
	}
	return definition
}
