package calendar

import (
	"cmp"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/preferences"
)

// EventFields are the optional fields of a new or changed event.
type EventFields struct {
	End         *string        `json:"end,omitempty" maxLength:"100" doc:"The exclusive end: a date, a time, or a length such as 45m or 3d. A new event lasts an hour, or a day"`
	AllDay      *bool          `json:"all_day,omitempty" doc:"By default, whether start has no time of day"`
	TZ          string         `json:"tz,omitempty" maxLength:"100" doc:"The zone whose clocks it keeps to, such as Europe/Berlin; the Home's for a new event"`
	InputTZ     string         `json:"input_tz,omitempty" maxLength:"100" doc:"Read start and end in this zone, while the event keeps to its own"`
	Floating    *bool          `json:"floating,omitempty" doc:"Keep to the clock of whoever is looking, with no zone"`
	Location    *string        `json:"location,omitempty" maxLength:"1000" doc:"Where it is"`
	Description *string        `json:"description,omitempty" maxLength:"65536" doc:"More about it"`
	Status      *events.Status `json:"status,omitempty" enum:"confirmed,tentative,cancelled" doc:"Whether it will happen"`
	Reminders   *[]string      `json:"reminders,omitempty" maxItems:"20" doc:"Offsets before the start, such as 15m or 1d; -9h is after it"`
	Rule        *string        `json:"rrule,omitempty" maxLength:"4096" doc:"How it repeats, such as FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10; empty for not at all"`
	Repeat      *string        `json:"repeat,omitempty" maxLength:"1000" doc:"The same in words, such as 'every other friday'; the start moves to its first day"`
	RDates      *[]string      `json:"rdates,omitempty" maxItems:"5000" doc:"All the starts that the rule does not give"`
	ExDates     *[]string      `json:"exdates,omitempty" maxItems:"5000" doc:"All the starts to leave out"`
	Calendar    string         `json:"calendar,omitempty" maxLength:"200" doc:"The calendar to put it in, by ID or name"`
}

// apply returns d with the fields that were given.
func (f EventFields) apply(c *api.Call, d events.Details, title, start *string) (_ events.Details, err error) {
	if field.Set(&d.Title, title); title != nil && strings.TrimSpace(*title) == "" {
		return d, fault.Invalidf("the title is blank")
	}
	field.Set(&d.Location, f.Location)
	field.Set(&d.Description, f.Description)
	field.Set(&d.Status, f.Status)
	if f.Reminders != nil {
		d.Reminders = make([]time.Duration, len(*f.Reminders))
		for i, text := range *f.Reminders {
			if d.Reminders[i], err = parseReminder(text); err != nil {
				return d, err
			}
		}
	}
	d.Timing, err = f.retime(c, d.Timing, start)
	return d, err
}

// retime applies the timing fields. For a new event, was is the zero Timing.
func (f EventFields) retime(c *api.Call, was events.Timing, startText *string) (t events.Timing, err error) {
	isNew := was.Start.IsZero()
	floating := !isNew && was.Floating() && f.TZ == ""
	if field.Set(&floating, f.Floating); floating && f.TZ != "" {
		return t, fault.Invalidf("a floating event has no zone").Hint("leave out tz or floating")
	}
	zone, err := preferences.Zone(c.Home, cmp.Or(f.TZ, was.Zone))
	if err != nil {
		return t, err
	}
	seen, seenIn := was, zone
	if f.InputTZ != "" && !floating {
		if seenIn, err = preferences.Zone(c.Home, f.InputTZ); err != nil {
			return t, err
		}
		if was.Zone != "" {
			seen.Start = dates.Wall(dates.Resolve(was.Start, zone).In(seenIn))
		}
	}
	start, err := f.start(c, seen, startText, seenIn)
	if err != nil {
		return t, err
	}
	t = events.Timing{Start: was.Start, Length: was.Length, AllDay: start.AllDay}
	if t.AllDay {
		t.Start = start.Wall()
	} else if startText != nil {
		t.Start = dates.At(start.Time.In(zone)).Wall()
	}
	switch {
	case (isNew || !was.AllDay) && t.AllDay:
		t.Length = max(events.Day, was.Length)
	case isNew || was.AllDay && !t.AllDay:
		t.Length = time.Hour
	}
	if !t.AllDay && !floating {
		t.Zone = zone.String()
		if !dates.Resolve(t.Start, zone).Equal(start.Time.Truncate(time.Second)) {
			// When clocks go back, a wall clock cannot name the second of two equal times, so
			// UTC is used.
			t.Start, t.Zone = start.Time.UTC(), "UTC"
		}
	}
	if f.End != nil {
		t.Length, err = lengthTo(*f.End, start, t.Zone == "", c.Tx.Now(), seenIn)
	}
	return t, err
}

func (f EventFields) start(c *api.Call, was events.Timing, text *string, zone *time.Location) (start dates.Moment, err error) {
	date, allDay := dates.DateOf(was.Start), was.AllDay
	field.Set(&allDay, f.AllDay)
	switch {
	case text != nil && was.Start.IsZero():
		start, err = dates.Parse(*text, c.Tx.Now(), zone)
	case text != nil:
		start, err = parseOn(*text, date, c.Tx.Now(), zone)
		if err == nil && start.AllDay && !allDay && !was.AllDay {
			start, err = dates.Local(start.Date, was.Start.Sub(date.Wall()), zone)
		}
	case allDay || was.AllDay:
		start = dates.On(date, zone)
	default:
		start = dates.At(dates.Resolve(was.Start, zone))
	}
	switch {
	case err != nil:
		return start, fault.Invalidf("start: %v", err)
	case f.AllDay != nil && allDay != start.AllDay:
		return start, fault.Invalidf("all_day is %t, but the start is %s", allDay, start).
			Hint("an all-day event starts on a date, such as %s, and any other at a time, such as %[1]sT09:00", start.Date)
	}
	return start, nil
}

func lengthTo(text string, start dates.Moment, byWallClock bool, now time.Time, zone *time.Location) (time.Duration, error) {
	end, err := parseEnd(text, start, now, zone)
	switch {
	case err != nil:
		return 0, fault.Invalidf("end: %v", err)
	case end.AllDay != start.AllDay:
		return 0, fault.Invalidf("the start is %s and the end is %s", start, end).Hint("give two dates, or two times")
	case end.AllDay && !end.Time.After(start.Time):
		return 0, fault.Invalidf("an all-day event must end after its start").
			Hint("the end is exclusive, so one day on %s ends on %s", start.Date, start.Date.AddDays(1))
	case end.Time.Before(start.Time):
		return 0, fault.Invalidf("the end, %s, is before the start, %s", end, start).Hint("give the end with its date, or as a length such as 2h")
	case byWallClock:
		return end.Wall().Sub(start.Wall()), nil
	}
	return end.Time.Sub(start.Time), nil
}

// revision applies the fields to a whole series.
func (f EventFields) revision(c *api.Call, was events.Content, title, start *string) (r events.Revision, err error) {
	if r.Details, err = f.apply(c, was.Details, title, start); err != nil {
		return r, err
	}
	zone, err := preferences.Zone(c.Home, cmp.Or(f.TZ, was.Zone))
	if err != nil {
		return r, err
	}
	if err := f.applyRepeat(c, &r, was, zone); err != nil {
		return r, err
	}
	if r.Rule != "" && r.Zone != "" && r.Zone != zone.String() {
		return r, fault.Invalidf("clocks in %s show the start twice, and a series can only begin at the first", zone).Hint("give the start without an offset")
	}
	if r.RDates, err = parseStarts(c, "rdates", f.RDates, r.Timing, zone); err != nil {
		return r, err
	}
	r.ExDates, err = parseStarts(c, "exdates", f.ExDates, r.Timing, zone)
	return r, err
}

// parseStarts reads starts of a series. A date alone takes its time of day.
func parseStarts(c *api.Call, name string, texts *[]string, t events.Timing, zone *time.Location) ([]time.Time, error) {
	if texts == nil {
		return nil, nil
	}
	walls := make([]time.Time, len(*texts))
	for i, text := range *texts {
		moment, err := dates.Parse(text, c.Tx.Now(), zone)
		if err != nil {
			return nil, fault.Invalidf("%s: %v", name, err)
		}
		if walls[i] = moment.Wall(); moment.AllDay {
			walls[i] = walls[i].Add(t.Start.Sub(dates.DateOf(t.Start).Wall()))
		}
	}
	return walls, nil
}

// parseReminder reads an offset before the start, or with a minus sign after it.
func parseReminder(text string) (time.Duration, error) {
	offset, after := strings.CutPrefix(strings.TrimSpace(text), "-")
	before, err := dates.ParseOffset(offset)
	if err != nil {
		return 0, fault.Invalidf("reminders: %v", err)
	}
	if after {
		return -before, nil
	}
	return before, nil
}
