package ics

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/service/events"
)

const (
	recurrenceID = "RECURRENCE-ID"
	// outlookAllDay marks an all-day event that Outlook wrote as two midnights.
	outlookAllDay = "X-MICROSOFT-CDO-ALLDAYEVENT"
	// appleNoTime is the TRIGGER of an Apple alarm that has no time, such as one for a place.
	appleNoTime = "19760401T005545Z"
	// maxReminders is how many of an item's alarms become reminders.
	maxReminders = 20
)

// readDetails reads a VEVENT that has been repaired. It leaves Source empty.
func readDetails(c *icalendar.Component) (events.Details, error) {
	timing, err := readTiming(c)
	details := events.Details{Timing: timing, Title: c.Text("SUMMARY"), Location: c.Text("LOCATION"), Description: c.Text("DESCRIPTION"), Status: events.Confirmed}
	if status := events.Status(strings.ToLower(c.Value("STATUS"))); status == events.Tentative || status == events.Cancelled {
		details.Status = status
	}
	for _, alarm := range c.Children {
		if lead, ok := leadOf(alarm, timing); ok && len(details.Reminders) < maxReminders && !slices.Contains(details.Reminders, lead) {
			details.Reminders = append(details.Reminders, lead)
		}
	}
	slices.Sort(details.Reminders)
	return details, err
}

func readTiming(c *icalendar.Component) (events.Timing, error) {
	start, end, err := readEnds(c)
	if err != nil {
		return events.Timing{}, err
	}
	if start.date || strings.EqualFold(c.Value(outlookAllDay), "TRUE") && start.atMidnight() && end.atMidnight() {
		start, end = stamp{wall: start.wall, date: true}, stamp{wall: end.wall.Truncate(events.Day), date: true}
	}
	return start.until(end)
}

func readEnds(c *icalendar.Component) (start, end stamp, err error) {
	if c.Find("DTSTART") == nil {
		return start, end, errors.New("it has no DTSTART")
	}
	switch start, err = parseStamp(*c.Find("DTSTART")); {
	case err != nil:
	case c.Value("DTEND") != "":
		end, err = parseStamp(*c.Find("DTEND"))
	case c.Value("DURATION") != "":
		end, err = start.add(c.Value("DURATION"))
	default:
		end = start
	}
	return start, end, err
}

// triggerOf returns the TRIGGER of an alarm that is meant to go off at a time, or nil.
func triggerOf(alarm *icalendar.Component) *icalendar.Property {
	// Apple writes its default alarm with the action NONE.
	if alarm.Name != valarm || strings.EqualFold(alarm.Value("ACTION"), "NONE") || alarm.Value("TRIGGER") == appleNoTime {
		return nil
	}
	return alarm.Find("TRIGGER")
}

func relatedToEnd(trigger *icalendar.Property) bool {
	return strings.EqualFold(trigger.Param("RELATED"), "END")
}

// leadOf says how long before the start an alarm is due.
func leadOf(alarm *icalendar.Component, timing events.Timing) (time.Duration, bool) {
	trigger := triggerOf(alarm)
	if trigger == nil {
		return 0, false
	}
	if after, err := parseDuration(trigger.Value); err == nil {
		if relatedToEnd(trigger) {
			after += timing.Length
		}
		return -after, true
	}
	// An absolute trigger can become an offset only if the event has a zone.
	at, err := parseStamp(*trigger)
	start := startOf(timing)
	return start.instant().Sub(at.instant()), err == nil && start.zone != nil
}

// readSeries reads a VEVENT that has been repaired, with its rule and dates.
func readSeries(c *icalendar.Component) (content events.Content, err error) {
	if content.Details, err = readDetails(c); err != nil {
		return content, err
	}
	if c.Find(recurrenceID) != nil {
		// Some programs repeat the rule of a series in each of its occurrences.
		return events.Normalize(content)
	}
	if content.RDates, err = readDates(c, "RDATE", content.Timing); err != nil {
		return content, err
	}
	if content.ExDates, err = readDates(c, "EXDATE", content.Timing); err != nil {
		return content, err
	}
	for _, p := range c.Properties {
		var walls []time.Time
		switch {
		case strings.TrimSpace(p.Value) == "":
		case p.Name == "RRULE" && content.Rule == "":
			content.Rule = p.Value
		case p.Name == "RRULE":
			walls, err = expand(p.Value, content.Timing, maxExpanded-len(content.RDates))
			content.RDates = append(content.RDates, walls...)
		case p.Name == "EXRULE":
			walls, err = expand(p.Value, content.Timing, maxExpanded-len(content.ExDates))
			content.ExDates = append(content.ExDates, walls...)
		}
		if err != nil {
			return content, err
		}
	}
	return events.Normalize(content)
}

// readDates reads RDATEs or EXDATEs. Of a PERIOD it takes the start.
func readDates(c *icalendar.Component, name string, series events.Timing) (walls []time.Time, _ error) {
	for _, p := range splitValues(c, name) {
		p.Value, _, _ = strings.Cut(p.Value, "/")
		at, err := parseStamp(p)
		if err != nil {
			return nil, err
		}
		walls = append(walls, at.inSeries(series))
	}
	return walls, nil
}

// maxExpanded is how many dates stand in for a rule that a series cannot hold. It leaves
// room for the user's own.
const maxExpanded = 2000

// expand returns the first starts that a rule gives.
func expand(text string, timing events.Timing, most int) (walls []time.Time, _ error) {
	rule, err := recurrence.Parse(text)
	if err != nil || most <= 0 {
		return nil, err
	}
	series := recurrence.Series{Rule: rule, Start: timing.Start, Zone: startOf(timing).zone, AllDay: timing.AllDay}
	for wall, err := range series.Between(time.Time{}, timing.Start.AddDate(100, 0, 0), recurrence.NewBudget(100_000)) {
		if err != nil {
			return nil, err
		}
		if walls = append(walls, wall); len(walls) == most {
			break
		}
	}
	return walls, nil
}

// originalOf returns the occurrence of a series that a VEVENT is about, and whether it
// is about the following ones too.
func originalOf(c *icalendar.Component, series events.Timing) (original time.Time, following bool, err error) {
	id := c.Find(recurrenceID)
	at, err := parseStamp(*id)
	return at.inSeries(series), strings.EqualFold(id.Param("RANGE"), "THISANDFUTURE"), err
}

// stateDetails returns a VEVENT that states d alone, in the forms that source uses.
func stateDetails(d events.Details, source *icalendar.Component) *icalendar.Component {
	c := &icalendar.Component{Name: vevent, Properties: make([]icalendar.Property, 0, 12)}
	start := startOf(d.Timing)
	start.addTo(c, "DTSTART")
	end := stamp{wall: d.Start.UTC().Add(d.Length), date: d.AllDay}
	if start.zone != nil {
		end = stampIn(start.instant().Add(d.Length), endZone(source, start.zone))
	}
	if byLength, err := start.add(formatDuration(d.Length)); source.Find("DURATION") != nil && source.Find("DTEND") == nil && err == nil && byLength.instant().Equal(end.instant()) {
		c.Add("DURATION", formatDuration(d.Length))
	} else {
		end.addTo(c, "DTEND")
	}
	if source.Find(outlookAllDay) != nil {
		c.Add(outlookAllDay, map[bool]string{true: "TRUE", false: "FALSE"}[d.AllDay])
	}
	c.Add("SUMMARY", icalendar.Escape(d.Title))
	c.AddText("LOCATION", d.Location)
	c.AddText("DESCRIPTION", d.Description)
	c.Add("STATUS", strings.ToUpper(string(d.Status)))
	for _, lead := range d.Reminders {
		c.Children = append(c.Children, newAlarm(leadTrigger(lead)))
	}
	return c
}

// endZone returns the zone in which source ends if that is not where it starts, as a
// flight's is not, and otherwise start.
func endZone(source *icalendar.Component, start *time.Location) *time.Location {
	if from, to := source.Find("DTSTART"), source.Find("DTEND"); from != nil && to != nil && to.Param("TZID") != from.Param("TZID") {
		if zone, err := dates.Zone(to.Param("TZID")); err == nil {
			return zone
		}
	}
	return start
}

func leadTrigger(lead time.Duration) icalendar.Property {
	return icalendar.Property{Name: "TRIGGER", Value: formatDuration(-lead)}
}

func newAlarm(trigger icalendar.Property) *icalendar.Component {
	return &icalendar.Component{Name: valarm, Properties: []icalendar.Property{
		{Name: "ACTION", Value: "DISPLAY"}, {Name: "DESCRIPTION", Value: "Reminder"}, trigger}}
}

func stateSeries(content events.Content, source *icalendar.Component) statement {
	c := stateDetails(content.Details, source)
	if content.Rule != "" {
		c.Add("RRULE", content.Rule)
	}
	for _, wall := range content.RDates {
		stampOf(wall, content.Timing).addTo(c, "RDATE")
	}
	for _, wall := range content.ExDates {
		stampOf(wall, content.Timing).addTo(c, "EXDATE")
	}
	return statement{c, func(alarm *icalendar.Component) (icalendar.Property, bool) {
		lead, ok := leadOf(alarm, content.Timing)
		return leadTrigger(lead), ok
	}}
}

// isSingleMeeting reports whether e is an occurrence of a series that is not here.
func isSingleMeeting(e events.Event, source *icalendar.Component) bool {
	return !e.Recurs() && source.Find(recurrenceID) != nil && strings.HasPrefix(e.UID, identity(source)+"/")
}

// writeSeries returns the VEVENT of an event, without its overrides.
func writeSeries(e events.Event) *icalendar.Component {
	source := icalendar.Parse(e.Source)
	now, uid := stateSeries(e.Content, source), e.UID
	var was statement
	if base, err := readSeries(source); err == nil {
		was = stateSeries(base, source)
	}
	if isSingleMeeting(e, source) {
		uid = identity(source)
	} else if source.Find(recurrenceID) != nil {
		source.Remove(recurrenceID, "RRULE", "EXRULE", "RDATE", "EXDATE")
	}
	return rewrite(source, was, now, revision{uid, e.Revision, e.UpdatedAt})
}

// writeOverride returns the VEVENT of one of e's overrides.
func writeOverride(e events.Event, o events.Override) *icalendar.Component {
	source := icalendar.Parse(o.Source)
	now := stateSeries(events.Content{Details: o.Details}, source)
	var was statement
	if base, err := readDetails(source); err == nil {
		was = stateSeries(events.Content{Details: base}, source)
	}
	if was.Component != nil && source.Find("SUMMARY") == nil && o.Title == "" && e.Title != "" {
		// With none, it would be read as having the title of its series.
		source.Add("SUMMARY", "")
	}
	id := stampOf(o.Original, e.Timing).property(recurrenceID)
	if o.Following {
		id.Params += ";RANGE=THISANDFUTURE"
	}
	if own := source.Find(recurrenceID); own == nil {
		// An occurrence that was changed here has the source of its series.
		source.Remove("RRULE", "EXRULE", "RDATE", "EXDATE")
		now.Properties = append(now.Properties, id)
	} else if original, following, _ := originalOf(source, e.Timing); !original.Equal(o.Original) || following != o.Following {
		now.Properties = append(now.Properties, id)
	}
	return rewrite(source, was, now, revision{e.UID, e.Revision, e.UpdatedAt})
}

// writeEvent calls add with the VEVENT of e, and then with that of each override.
func writeEvent(e events.Event, add func(*icalendar.Component) error) error {
	err := add(writeSeries(e))
	var cancelledInSource []time.Time
	if len(e.Overrides) > 0 {
		cancelledInSource, _ = readDates(icalendar.Parse(e.Source), "EXDATE", e.Timing)
	}
	for _, o := range e.Overrides {
		// Programs differ on whether an EXDATE hides an override, so one that was cancelled
		// here is left out.
		if err == nil && (!e.IsCancelled(o.Original) || o.Following || slices.ContainsFunc(cancelledInSource, o.Original.Equal)) {
			err = add(writeOverride(e, o))
		}
	}
	return err
}
