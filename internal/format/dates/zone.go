// Package dates reads dates, times, spans and time zones as people write them.
//
// It never guesses: text with two readings is refused, with an example of one
// that has a single reading. A date stays a date, and days are counted on the
// calendar, so neither moves with UTC or with daylight saving. The zone rules
// are in the binary, for machines that have none.
package dates

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata"
)

//go:generate sh windows.sh

// windowsNames has a line "Windows name=IANA name" for each Windows zone.
//
//go:embed windows.txt
var windowsNames string

// zones remembers each *time.Location by name, as loading one reads a file.
var zones sync.Map

// Zone finds a zone by its IANA or Windows name. The result's String is always
// an IANA name. What does not name the same rules on every machine is refused:
// abbreviations such as PST, offsets and "Local".
func Zone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	if iana := fromWindows(name); isZoneName(iana) {
		if loc, err := time.LoadLocation(iana); err == nil {
			zones.Store(strings.Clone(name), loc)
			return loc, nil
		}
	}
	return nil, fmt.Errorf("%.60q is not a time zone: give a name such as Europe/Berlin, America/Denver or UTC", name)
}

// fromWindows translates a Windows name and returns any other as it is.
func fromWindows(name string) string {
	_, rest, found := strings.Cut(windowsNames, "\n"+name+"=")
	if !found || strings.Contains(name, "\n") {
		return name
	}
	return strings.TrimSpace(rest[:strings.IndexByte(rest, '\n')])
}

// isZoneName rules out what time.LoadLocation would find although it is no
// zone's name, such as the files "localtime" and "right/UTC". EST and MST are
// in the database, but without the daylight saving that people mean by them.
func isZoneName(name string) bool {
	switch name {
	case "Local", "Factory", "EST", "MST":
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] < 'A' || part[0] > 'Z' {
			return false
		}
	}
	return true
}

// Resolve is the instant at which clocks in loc show wall, whose own zone is
// ignored. As in RFC 5545, a time that clocks skip is read with the offset from
// before the skip, and a time that they show twice is the first of the two.
func Resolve(wall time.Time, loc *time.Location) time.Time {
	wall = Wall(wall)
	// No offset reaches a day, so these two lie either side of a change at wall.
	before, after := offsetAt(wall.Add(-day), loc), offsetAt(wall.Add(day), loc)
	first := wall.Add(-before)
	if before != after && offsetAt(first, loc) != before && offsetAt(wall.Add(-after), loc) == after {
		first = wall.Add(-after)
	}
	return first.In(loc)
}

// Wall is what t's clock shows, as a time in UTC.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func offsetAt(t time.Time, loc *time.Location) time.Duration {
	_, offset := t.In(loc).Zone()
	return time.Duration(offset) * time.Second
}

// CommonZones returns one IANA name for each set of rules that is in wide use.
func CommonZones() []string {
	var names []string
	for line := range strings.Lines(windowsNames) {
		if _, name, found := strings.Cut(line, "="); found {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// MachineZone is this machine's zone if it has a name, and otherwise UTC.
func MachineZone() *time.Location {
	if loc, err := Zone(machineZoneName()); err == nil {
		return loc
	}
	return time.UTC
}
