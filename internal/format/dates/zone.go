// Package dates reads dates, times, spans and time zones as people write them.
//
// It never guesses: text with two readings is refused, with an example of one
// that has a single reading. A date stays a date, and days are counted on the
// calendar, so neither moves with UTC or with daylight saving. The zone rules
// are in the binary, so every machine accepts the same names and gives the same times.
package dates

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // time.Local needs this to follow TZ on a machine with no zone files.
)

//go:generate sh windows.sh

// windowsNames has a line "Windows name=IANA name" for each Windows zone.
//
//go:embed windows.txt
var windowsNames string

// zoneinfo is the IANA database, as zoneinfo.py packs it. time.LoadLocation is no
// substitute, because it prefers the machine's own files, whatever their age.
//
//go:embed zoneinfo.zip
var zoneinfo string

var openZoneinfo = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(zoneinfo), int64(len(zoneinfo)))
})

// zones caches each *time.Location by the name that it was asked for.
var zones sync.Map

// Zone finds a zone by its IANA or Windows name. The result's String is always
// an IANA name. Abbreviations such as PST, offsets and "Local" are refused, because
// they do not mean the same rules to everyone.
func Zone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	loc, err := loadZone(fromWindows(name))
	if err != nil {
		return nil, fmt.Errorf("%.60q is not a time zone: give a name such as Europe/Berlin, America/Denver or UTC", name)
	}
	// Other spellings are not cached, because callers could send any number of them.
	if fromWindows(name) == loc.String() {
		zones.Store(strings.Clone(name), loc)
	}
	return loc, nil
}

// loadZone ignores the case of all but the first letter. A data folder from macOS,
// whose zone files match in any case, may hold a name such as Europe/BERLIN.
func loadZone(name string) (*time.Location, error) {
	archive, err := openZoneinfo()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) && f.Name[0] == name[0] })
	if at < 0 {
		return nil, fs.ErrNotExist
	}
	file, err := archive.File[at].Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rules, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(archive.File[at].Name, rules)
}

// fromWindows translates a Windows name and returns any other as it is.
func fromWindows(name string) string {
	_, rest, found := strings.Cut(windowsNames, "\n"+name+"=")
	if !found || strings.Contains(name, "\n") {
		return name
	}
	return strings.TrimSpace(rest[:strings.IndexByte(rest, '\n')])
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
