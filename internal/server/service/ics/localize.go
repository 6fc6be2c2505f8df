package ics

import (
	"cmp"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/service/events"
)

// localizer rewrites the times of one object to name IANA zones.
type localizer struct {
	*zones
	report *Report
	// chosen keeps a TZID to one zone throughout the object.
	chosen map[string]*time.Location
}

func (z *zones) localizer(report *Report) *localizer {
	return &localizer{zones: z, report: report, chosen: map[string]*time.Location{}}
}

// localize gives fallback, a TZID, to the times of an item whose start has no zone.
func (l *localizer) localize(i item, fallback string) error {
	if start := cmp.Or(i.Find("DTSTART"), i.Find("DUE"), i.Find(recurrenceID)); start != nil {
		if start.Param("TZID") != "" || strings.HasSuffix(strings.TrimSpace(start.Value), "Z") {
			fallback = ""
		}
		// The start chooses the zone for the rest.
		if err := l.property(i, start, fallback); err != nil {
			return err
		}
	}
	return l.component(i, i.Component, fallback)
}

func (l *localizer) component(i item, c *icalendar.Component, fallback string) error {
	for n := range c.Properties {
		switch p := &c.Properties[n]; p.Name {
		case "DTSTART", "DTEND", "DUE", recurrenceID, "RDATE", "EXDATE":
			if err := l.property(i, p, fallback); err != nil {
				return err
			}
		default:
			// A property that is only kept can stay as it is.
			_ = l.property(i, p, "")
		}
	}
	for _, child := range c.Children {
		_ = l.component(i, child, "")
	}
	return nil
}

func (l *localizer) property(i item, p *icalendar.Property, fallback string) error {
	own := icalendar.Unescape(p.Param("TZID"))
	id := cmp.Or(own, fallback)
	if id == "" {
		return nil
	}
	first, err := parseWall(p.Value[:strings.IndexAny(p.Value+",", ",/")])
	if err != nil {
		return nil // Reading the value reports it.
	}
	if !first.floating() {
		if firstZone(own) == nil {
			*p = p.Without("TZID")
		}
		return nil
	}
	zone := l.chosen[id]
	if zone == nil {
		var onsets []onset
		if zone, onsets, err = l.find(i.calendar, id, first.wall); err != nil && own == "" {
			l.report.note(i, "the calendar's zone %.80q is not a known one, so %s keeps to the clock of whoever is looking", id, p.Name)
			return nil
		} else if err != nil {
			return err
		} else if zone == nil {
			zone = l.nearest(i, id, onsets)
		}
		if zone == nil {
			l.toUTC(i, p, id)
			return nil
		}
		l.chosen[id] = zone
	}
	*p = p.With("TZID", zone.String())
	return nil
}

// nearest returns a zone for a series whose own rules are those of no IANA zone. Any
// other item needs none, since UTC states its times exactly.
func (l *localizer) nearest(i item, id string, onsets []onset) *time.Location {
	if i.Find("RRULE") == nil || l.matches >= maxMatches {
		return nil
	}
	l.matches++
	zone, until := matchZone(id, onsets)
	if zone != nil && until.Before(onsets[0].at.Add(horizon*365*events.Day)) {
		l.report.note(i, "no known zone has the rules of %.80q; it keeps to %s, which differs from %s on", id, zone, until.Format(time.DateOnly))
	}
	return zone
}

// toUTC rewrites each time in p by the file's own rules.
func (l *localizer) toUTC(i item, p *icalendar.Property, id string) {
	if p.Name == "DTSTART" && i.Find("RRULE") != nil {
		l.report.note(i, "no known zone has the offset of %.80q, so it repeats in UTC", id)
	}
	values := strings.Split(p.Value, ",")
	for n, value := range values {
		ends := strings.Split(value, "/")
		for e, end := range ends {
			s, err := parseWall(end)
			if err != nil || !s.floating() {
				continue
			}
			if zone, onsets, err := l.find(i.calendar, id, s.wall); zone != nil {
				ends[e] = utcStamp(dates.Resolve(s.wall, zone)).property("").Value
			} else if err == nil {
				ends[e] = utcStamp(onsets[0].at).property("").Value
			}
		}
		values[n] = strings.Join(ends, "/")
	}
	*p = p.Without("TZID")
	p.Value = strings.Join(values, ",")
}
