package ics

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/emersion/go-ical"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/events"
)

// ContentType is that of what Encode returns.
const ContentType = "text/calendar; charset=utf-8"

// Encode writes events as the calendar called name. The same events always give
// the same bytes.
func Encode(name string, all []events.Event) ([]byte, error) {
	calendar := ical.NewCalendar()
	set(calendar.Component, "VERSION", "2.0")
	set(calendar.Component, "PRODID", "-//calternal//calternal//EN")
	setText(calendar.Component, "X-WR-CALNAME", name)

	// A component takes many times the memory of its text, so none is kept.
	var body bytes.Buffer
	e := encoder{zones: map[string][2]int{}}
	for _, event := range all {
		e.components = e.components[:0]
		e.event(event)
		for _, component := range e.components {
			if err := write(&body, component); err != nil {
				return nil, err
			}
		}
	}
	if len(all) == 0 {
		// A calendar must have a component.
		calendar.Children = append(calendar.Children, describeZone(time.UTC, 1970, 1970))
	}
	for _, name := range slices.Sorted(maps.Keys(e.zones)) {
		years := e.zones[name]
		calendar.Children = append(calendar.Children, describeZone(startOf(events.Timing{Zone: name}).zone, years[0], years[1]))
	}

	// The zones come first in the file but are known last, so a placeholder marks where
	// the events go.
	calendar.Children = append(calendar.Children, ical.NewComponent("X"))
	var frame bytes.Buffer
	err := write(&frame, calendar.Component)
	head, tail, _ := bytes.Cut(frame.Bytes(), []byte("BEGIN:X\r\nEND:X\r\n"))
	return fold(slices.Concat(head, body.Bytes(), tail)), err
}

func write(unfolded *bytes.Buffer, c *ical.Component) error {
	return ical.NewEncoder(unfolded).Encode(&ical.Calendar{Component: c})
}

type encoder struct {
	// components are those of one event.
	components []*ical.Component
	// zones has the first and last year in which each zone is used.
	zones map[string][2]int
}

func (e *encoder) event(event events.Event) {
	series := e.component(event, event.Details)
	if event.Rule != "" {
		set(series, "RRULE", event.Rule)
	}
	for name, walls := range map[string][]time.Time{"RDATE": event.RDates, "EXDATE": event.ExDates} {
		for _, wall := range walls {
			e.addTime(series, name, wall, event.Timing)
		}
	}
	for _, override := range event.Overrides {
		if !slices.ContainsFunc(event.ExDates, override.Original.Equal) {
			e.addTime(e.component(event, override.Details), "RECURRENCE-ID", override.Original, event.Timing)
		}
	}
}

func (e *encoder) component(event events.Event, d events.Details) *ical.Component {
	c := ical.NewComponent(ical.CompEvent)
	e.components = append(e.components, c)
	setText(c, "UID", event.UID)
	c.Props.SetDateTime("DTSTAMP", event.UpdatedAt.UTC())
	set(c, "SEQUENCE", strconv.FormatInt(max(event.Revision-1, 0), 10))
	set(c, "STATUS", strings.ToUpper(string(d.Status)))
	set(c, "SUMMARY", "")
	setText(c, "SUMMARY", d.Title)
	setText(c, "LOCATION", d.Location)
	setText(c, "DESCRIPTION", d.Description)
	e.addTime(c, "DTSTART", d.Start, d.Timing)
	e.addEnd(c, d.Timing)
	for _, before := range d.Reminders {
		alarm, trigger := ical.NewComponent(ical.CompAlarm), ical.NewProp("TRIGGER")
		trigger.SetDuration(-before)
		alarm.Props.Set(trigger)
		set(alarm, "ACTION", "DISPLAY")
		set(alarm, "DESCRIPTION", "Reminder")
		c.Children = append(c.Children, alarm)
	}
	return c
}

func (e *encoder) addEnd(c *ical.Component, timing events.Timing) {
	end := startOf(timing).instant().Add(timing.Length)
	// When clocks go back, a wall clock cannot name the second of two equal hours.
	if !dates.Resolve(dates.Wall(end), end.Location()).Equal(end) {
		end, timing.Zone = end.UTC(), "UTC"
	}
	e.addTime(c, "DTEND", dates.Wall(end), timing)
}

// addTime writes a wall clock in the form that timing has.
func (e *encoder) addTime(c *ical.Component, name string, wall time.Time, timing events.Timing) {
	prop := ical.NewProp(name)
	prop.Value = wall.UTC().Format(timeLayout)
	switch {
	case timing.AllDay:
		prop.SetDate(wall.UTC())
	case timing.Zone == "UTC":
		prop.Value += "Z"
	case timing.Zone != "":
		prop.Params.Set("TZID", timing.Zone)
		years, used := e.zones[timing.Zone]
		if !used {
			years[0] = wall.Year()
		}
		e.zones[timing.Zone] = [2]int{min(years[0], wall.Year()), max(years[1], wall.Year())}
	}
	c.Props.Add(prop)
}

// describeZone lists a zone's changes from one year until well after another,
// for programs that do not go by its name.
func describeZone(zone *time.Location, first, last int) *ical.Component {
	const yearsAhead = 30
	definition := ical.NewComponent(ical.CompTimezone)
	set(definition, "TZID", zone.String())
	observances := map[string]*ical.Component{}
	for at := time.Date(first-1, time.January, 1, 0, 0, 0, 0, zone); at.Year() <= last+yearsAhead; at = nextChange(at) {
		before := at.Add(-time.Second)
		from, to, wall := before.Format("-0700"), at.Format("-0700"), dates.Wall(before).Add(time.Second).Format(timeLayout)
		if len(observances) > 0 && from == to {
			continue
		}
		observance := observances[from+to]
		if observance == nil {
			if observance = ical.NewComponent(ical.CompTimezoneStandard); at.IsDST() {
				observance.Name = ical.CompTimezoneDaylight
			}
			set(observance, "DTSTART", wall)
			set(observance, "TZOFFSETFROM", from)
			set(observance, "TZOFFSETTO", to)
			observances[from+to], definition.Children = observance, append(definition.Children, observance)
		}
		observance.Props.Add(&ical.Prop{Name: "RDATE", Value: wall})
	}
	return definition
}

func set(c *ical.Component, name, value string) { c.Props.Set(&ical.Prop{Name: name, Value: value}) }

// setText drops the control characters that the format cannot hold.
func setText(c *ical.Component, name, text string) {
	if text == "" {
		return
	}
	escaped := ical.NewProp("SUMMARY")
	escaped.SetText(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
	set(c, name, escaped.Value)
}

// fold breaks lines at 75 bytes, between characters. go-ical does not.
func fold(unfolded []byte) []byte {
	folded := make([]byte, 0, len(unfolded)+len(unfolded)/24)
	for line := range bytes.Lines(unfolded) {
		for width := 75; len(line) > width+len("\r\n"); width = 74 {
			for !utf8.RuneStart(line[width]) {
				width--
			}
			folded, line = append(append(folded, line[:width]...), "\r\n "...), line[width:]
		}
		folded = append(folded, line...)
	}
	return folded
}
