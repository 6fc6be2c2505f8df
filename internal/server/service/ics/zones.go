package ics

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
)

// maxMatches bounds the work that a file's own zone definitions can ask for.
const maxMatches = 500

// zones finds the IANA zone that a file's TZID stands for.
type zones struct {
	defined map[string]*ical.Component
	found   map[zoneYear]*time.Location
	matches int
}

type zoneYear struct {
	id   string
	year int
}

func newZones() zones {
	return zones{defined: map[string]*ical.Component{}, found: map[zoneYear]*time.Location{}}
}

func (z *zones) find(id string, year int) (*time.Location, error) {
	zone, known := z.found[zoneYear{id, year}]
	if !known {
		if zone = z.named(id); zone == nil && z.defined[id] != nil && z.matches < maxMatches {
			z.matches++
			zone = matchZone(id, z.defined[id], year)
		}
		z.found[zoneYear{id, year}] = zone
	}
	if zone == nil {
		return nil, fmt.Errorf("its time zone %.80q is not a known one, and the file gives no rules that fit one", id)
	}
	return zone, nil
}

// named tries a name as it is, then without a vendor's prefix, as in
// /mozilla.org/20050126_1/Europe/Berlin.
func (z *zones) named(id string) *time.Location {
	names := []string{id}
	if definition := z.defined[id]; definition != nil {
		names = append(names, text(definition, "X-LIC-LOCATION"))
	}
	parts := strings.Split(id, "/")
	for from := max(1, len(parts)-3); from < len(parts); from++ {
		names = append(names, strings.Join(parts[from:], "/"))
	}
	for _, name := range names {
		if zone, err := dates.Zone(name); err == nil {
			return zone
		}
	}
	return nil
}

// onset is a change of a zone's offset, which is in seconds.
type onset struct {
	at     time.Time
	offset int
}

// matchZone returns a zone whose clocks agree with a VTIMEZONE throughout year.
// Outlook names such a zone "Customized Time Zone", or by its cities. Of several
// that agree, it takes one whose city is named, then the one that agrees longest.
func matchZone(id string, definition *ical.Component, year int) *time.Location {
	const horizon = 10
	from := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	onsets := onsetsOf(definition, from, from.AddDate(horizon, 0, 0))
	var best *time.Location
	bestScore := 0
	for _, name := range dates.CommonZones() {
		zone, err := dates.Zone(name)
		if err != nil || len(onsets) == 0 {
			continue
		}
		score := min(firstMismatch(zone, onsets).Year()-year, horizon)
		if city := name[strings.LastIndexByte(name, '/')+1:]; score > 0 && strings.Contains(id, strings.ReplaceAll(city, "_", " ")) {
			score += horizon
		}
		if score > bestScore {
			best, bestScore = zone, score
		}
	}
	return best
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
func onsetsOf(definition *ical.Component, from, to time.Time) []onset {
	var all []onset
	budget := recurrence.NewBudget(200_000)
	for _, observance := range definition.Children {
		before, err1 := parseOffset(value(observance, "TZOFFSETFROM"))
		after, err2 := parseOffset(value(observance, "TZOFFSETTO"))
		walls, err3 := startsOf(observance, from.AddDate(-30, 0, 0), to, budget)
		if err1 != nil || err2 != nil || err3 != nil {
			return nil
		}
		for _, wall := range walls {
			all = append(all, onset{wall.Add(-time.Duration(before) * time.Second), after})
		}
	}
	slices.SortStableFunc(all, func(a, b onset) int { return a.at.Compare(b.at) })
	first, _ := slices.BinarySearchFunc(all, from, func(o onset, t time.Time) int { return o.at.Compare(t) })
	if first == 0 {
		return nil
	}
	all[first-1].at = from
	return all[first-1:]
}

func startsOf(observance *ical.Component, from, to time.Time, budget *recurrence.Budget) (walls []time.Time, err error) {
	for _, prop := range append(splitValues(observance, "DTSTART"), splitValues(observance, "RDATE")...) {
		wall, err := time.Parse(timeLayout, prop.Value)
		if err != nil {
			return nil, err
		}
		walls = append(walls, wall)
	}
	if value(observance, "RRULE") == "" || len(walls) == 0 {
		return walls, nil
	}
	rule, err := recurrence.Parse(value(observance, "RRULE"))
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
