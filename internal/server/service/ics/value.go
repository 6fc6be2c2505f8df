package ics

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/events"
)

const dateLayout, timeLayout = "20060102", "20060102T150405"

func value(c *ical.Component, name string) string {
	if prop := c.Props.Get(name); prop != nil {
		return strings.TrimSpace(prop.Value)
	}
	return ""
}

// text unescapes a property. go-ical would end it at a comma that was not
// escaped, and refuse a stray backslash; programs write both.
func text(c *ical.Component, name string) string {
	raw := value(c, name)
	if !strings.Contains(raw, `\`) {
		return raw
	}
	return strings.NewReplacer(`\\`, `\`, `\;`, ";", `\,`, ",", `\n`, "\n", `\N`, "\n").Replace(raw)
}

// splitValues returns one property for each value, across comma-separated lists and
// repeated properties.
func splitValues(c *ical.Component, name string) []ical.Prop {
	var each []ical.Prop
	for _, prop := range c.Props[name] {
		for one := range strings.SplitSeq(prop.Value, ",") {
			if prop.Value = strings.TrimSpace(one); prop.Value != "" {
				each = append(each, prop)
			}
		}
	}
	return each
}

// stamp is a DATE or a DATE-TIME. zone is nil for a date and a floating time.
type stamp struct {
	wall time.Time
	date bool
	zone *time.Location
}

// stamp parses a DATE or DATE-TIME. It goes by the form of the value, since
// VALUE=DATE is often left out.
func (d *decoder) stamp(prop *ical.Prop) (s stamp, err error) {
	written, utc := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(prop.Value)), "Z")
	layout := timeLayout
	if s.date = len(written) == len(dateLayout); s.date {
		layout = dateLayout
	}
	if s.wall, err = time.Parse(layout, written); err != nil {
		return s, fmt.Errorf("%s is %.40q, which is not a date or time", prop.Name, prop.Value)
	}
	switch id := prop.Params.Get("TZID"); {
	case s.date:
	case utc:
		s.zone = time.UTC
	case id != "":
		s.zone, err = d.zones.find(id, s.wall.Year())
	}
	return s, err
}

func startOf(timing events.Timing) stamp {
	start := stamp{wall: timing.Start, date: timing.AllDay}
	if timing.Zone != "" {
		// A Timing holds only names that were found before.
		start.zone, _ = dates.Zone(timing.Zone)
	}
	return start
}

func (s stamp) instant() time.Time { return dates.Resolve(s.wall, cmp.Or(s.zone, time.UTC)) }

func (s stamp) atMidnight() bool { return s.wall.Equal(s.wall.Truncate(events.Day)) }

// add counts a duration's days on the calendar, and the rest as elapsed time.
func (s stamp) add(duration string) (stamp, error) {
	parse := func(text string) (time.Duration, error) {
		return (&ical.Prop{Name: "DURATION", Value: text}).Duration()
	}
	whole, err := parse(duration)
	if err != nil {
		return s, fmt.Errorf("%.40q is not a duration", duration)
	}
	daysText, _, _ := strings.Cut(strings.ToUpper(duration), "T")
	days, _ := parse(daysText)
	s.wall = s.wall.Add(days)
	end := stamp{wall: s.instant().UTC().Add(whole - days), date: s.date}
	if s.zone != nil {
		end.zone = time.UTC
	}
	return end, nil
}

// until is the timing from s to end.
func (s stamp) until(end stamp) (events.Timing, error) {
	timing := events.Timing{Start: s.wall, AllDay: s.date}
	if s.zone != nil {
		timing.Zone = s.zone.String()
	}
	if s.zone == nil || end.zone == nil {
		end.zone = s.zone
	}
	if timing.Length = end.instant().Sub(s.instant()); timing.Length < 0 {
		return timing, errors.New("it ends before it starts")
	}
	if s.date {
		timing.Length = max(timing.Length, events.Day)
	}
	return timing, nil
}

// inSeries converts s to a wall clock in the series' zone, which is how a series
// identifies its occurrences.
func (s stamp) inSeries(series events.Timing) time.Time {
	start := startOf(series)
	switch {
	case start.date:
		return s.wall.Truncate(events.Day)
	case s.date:
		return s.wall.Add(start.wall.Sub(start.wall.Truncate(events.Day)))
	case s.zone == nil || start.zone == nil || s.zone.String() == series.Zone:
		return s.wall
	}
	return dates.Wall(s.instant().In(start.zone))
}
