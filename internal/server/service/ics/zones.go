package ics

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/icalendar"
)

// These bound the work and memory that a file's own zones can ask for.
const (
	maxMatches     = 2000
	maxDefinitions = 4 << 20 // bytes
)

// zones finds the IANA zones that a file's TZIDs stand for. Stored times name only
// those, so no event needs its file's VTIMEZONE again.
type zones struct {
	// defined has each calendar's definitions, and under anyCalendar the last of each ID.
	defined       map[zoneID]*definition
	named         map[string]*time.Location
	size, matches int
}

const anyCalendar = -1

type zoneID struct {
	calendar int
	id       string
}

// definition is a VTIMEZONE whose TZID is not a known name.
type definition struct {
	*icalendar.Component
	years map[int]zoneYear
}

// zoneYear is what a definition says from the start of a year on.
type zoneYear struct {
	onsets []onset
	// zone agrees with it all that year. It is nil if none does.
	zone *time.Location
}

func newZones() zones {
	return zones{defined: map[zoneID]*definition{}, named: map[string]*time.Location{}}
}

func (z *zones) define(calendar int, c *icalendar.Component) error {
	id := strings.Clone(strings.Trim(c.Text("TZID"), `"`))
	if z.byName(id) != nil {
		return nil
	}
	text, d := c.String(), z.defined[zoneID{anyCalendar, id}]
	if d == nil || d.String() != text {
		if z.size += len(text); z.size > maxDefinitions {
			return tooLarge("the calendar file has more than %d MiB of time zones of its own", maxDefinitions>>20)
		}
		d = &definition{c, map[int]zoneYear{}}
	}
	z.defined[zoneID{calendar, id}], z.defined[zoneID{anyCalendar, id}] = d, d
	return nil
}

// byName tries a name as it is, then without a vendor's prefix, as in
// /mozilla.org/20050126_1/Europe/Berlin.
func (z *zones) byName(id string) *time.Location {
	return z.remember(id, func() *time.Location {
		names, parts := []string{id}, strings.Split(id, "/")
		for from := max(1, len(parts)-3); from < len(parts); from++ {
			names = append(names, strings.Join(parts[from:], "/"))
		}
		return firstZone(names...)
	})
}

// remember caches a search, since one that fails has asked the file system.
func (z *zones) remember(key string, search func() *time.Location) *time.Location {
	zone, known := z.named[key]
	if !known {
		if zone = search(); len(z.named) < maxMatches && len(key) < 1000 {
			z.named[strings.Clone(key)] = zone
		}
	}
	return zone
}

func firstZone(names ...string) *time.Location {
	for _, name := range names {
		if zone, err := dates.Zone(name); err == nil {
			return zone
		}
	}
	return nil
}

// byLabel reads a TZID that is meant for people, such as "(UTC+01:00) Amsterdam, Berlin",
// "Pacific Time (US & Canada)" or "GMT-0500". If it gives only an offset, the result has
// that offset and no name.
func byLabel(id string) *time.Location {
	offset, label, stated := cutOffset(id)
	if label == "" && stated {
		return time.FixedZone("", offset)
	}
	title := cases.Title(language.English).String
	region, _, _ := strings.Cut(label, " (")
	region = strings.Replace(region, " Daylight Time", " Time", 1)
	names := []string{strings.ReplaceAll(title(strings.ReplaceAll(label, "_", " ")), " ", "_"), strings.ToUpper(label),
		title(label), strings.TrimSuffix(region, " Time") + " Standard Time"}
	cities := strings.FieldsFunc(label, func(r rune) bool { return r == ',' || r == '/' || r == ';' })
	cities = cities[:min(len(cities), 8)]
	for _, name := range dates.CommonZones() {
		if slices.ContainsFunc(cities, func(city string) bool { return strings.TrimSpace(city) == cityOf(name) }) {
			names = append(names, name)
		}
	}
	for _, city := range cities {
		for _, area := range []string{"Europe", "America", "Asia", "Australia", "Africa", "Pacific", "Atlantic"} {
			names = append(names, area+"/"+strings.ReplaceAll(strings.TrimSpace(city), " ", "_"))
		}
	}
	for _, name := range names {
		if zone := firstZone(name); zone != nil && (!stated || standardOffset(zone) == offset) {
			return zone
		}
	}
	return nil
}

// cutOffset splits a TZID such as "(GMT-05:00) Bogota" into seconds and a label.
func cutOffset(id string) (offset int, label string, stated bool) {
	found := regexp.MustCompile(`(?i)^\(?(?:UTC|GMT) ?(?:([+-])(\d\d?)[:.]?(\d\d)?)?\)?(?: +(.*))?$`).FindStringSubmatch(id)
	if found == nil {
		return 0, id, false
	}
	hours, _ := strconv.Atoi(found[1] + found[2])
	minutes, _ := strconv.Atoi(found[1] + found[3])
	return hours*3600 + minutes*60, found[4], true
}

func standardOffset(zone *time.Location) int {
	year := time.Now().Year()
	_, january := time.Date(year, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(year, time.July, 1, 0, 0, 0, 0, zone).Zone()
	return min(january, july)
}

// find returns the IANA zone for a TZID at a wall clock. If none agrees with the file
// all that year, it returns the file's own offsets from that time on.
func (z *zones) find(calendar int, id string, wall time.Time) (*time.Location, []onset, error) {
	if zone := z.byName(id); zone != nil {
		return zone, nil, nil
	}
	if d := cmp.Or(z.defined[zoneID{calendar, id}], z.defined[zoneID{anyCalendar, id}]); d != nil {
		if zone := z.byName(d.Text("X-LIC-LOCATION")); zone != nil {
			return zone, nil, nil
		}
		if year := z.year(id, d, wall.Year()); year.zone != nil {
			return year.zone, nil, nil
		} else if year.onsets != nil {
			return nil, since(year.onsets, wall), nil
		}
	}
	switch zone := z.remember("\n"+id, func() *time.Location { return z.label(id) }); {
	case zone == nil:
		return nil, nil, fmt.Errorf("its time zone %.80q is not a known one, and the file does not describe it", id)
	case zone.String() != "":
		return zone, nil, nil
	default:
		_, offset := wall.In(zone).Zone()
		return nil, since([]onset{{offset: offset}}, wall), nil
	}
}

func (z *zones) label(id string) *time.Location {
	if z.matches++; z.matches > maxMatches {
		return nil
	}
	return byLabel(id)
}

func (z *zones) year(id string, d *definition, number int) zoneYear {
	year, known := d.years[number]
	if known || z.matches >= maxMatches {
		return year
	}
	z.matches++
	from := time.Date(number, time.January, 1, 0, 0, 0, 0, time.UTC)
	// No real zone changes as often as once a month.
	if onsets := onsetsOf(d.Component, from, from.AddDate(horizon, 0, 0)); len(onsets) > 0 && len(onsets) < 12*horizon {
		year.onsets = onsets
		if zone, until := matchZone(id, onsets); until.Year() > number {
			year.zone = zone
		}
	}
	d.years[number] = year
	return year
}
