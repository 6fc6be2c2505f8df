package ics

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/calternal/calternal/internal/server/service/events"
)

// outlookAllDay marks an all-day event that Outlook wrote as two midnights.
const outlookAllDay = "X-MICROSOFT-CDO-ALLDAYEVENT"

// appleNoTime is the TRIGGER of an Apple alarm that has no time, such as one for a place.
const appleNoTime = "19760401T005545Z"

func (d *decoder) details(c *ical.Component) (events.Details, error) {
	timing, err := d.timing(c)
	details := events.Details{
		Timing: timing, Title: text(c, "SUMMARY"), Location: text(c, "LOCATION"), Description: text(c, "DESCRIPTION"), Status: events.Confirmed,
	}
	if status := events.Status(strings.ToLower(value(c, "STATUS"))); status == events.Tentative || status == events.Cancelled {
		details.Status = status
	}
	for _, alarm := range c.Children {
		// Apple writes its default alarm with the action NONE.
		if alarm.Name != ical.CompAlarm || strings.EqualFold(value(alarm, "ACTION"), "NONE") {
			continue
		}
		if before, ok := d.reminder(alarm.Props.Get("TRIGGER"), timing); ok {
			details.Reminders = append(details.Reminders, before)
		} else {
			d.Ignored[ical.CompAlarm]++
		}
	}
	return details, err
}

func (d *decoder) timing(c *ical.Component) (events.Timing, error) {
	if c.Props.Get("DTSTART") == nil {
		return events.Timing{}, errors.New("it has no DTSTART")
	}
	start, err := d.stamp(c.Props.Get("DTSTART"))
	if err != nil {
		return events.Timing{}, err
	}
	end := start
	if prop := c.Props.Get("DTEND"); prop != nil {
		end, err = d.stamp(prop)
	} else if c.Props.Get("DURATION") != nil {
		end, err = start.add(value(c, "DURATION"))
	}
	if err != nil {
		return events.Timing{}, err
	}
	if start.date || strings.EqualFold(value(c, outlookAllDay), "TRUE") && start.atMidnight() && end.atMidnight() {
		start, end = stamp{wall: start.wall, date: true}, stamp{wall: end.wall.Truncate(events.Day), date: true}
	}
	return start.until(end)
}

// reminder says how long before the start a TRIGGER is due.
func (d *decoder) reminder(trigger *ical.Prop, timing events.Timing) (time.Duration, bool) {
	if trigger == nil {
		return 0, false
	}
	if trigger.Value = strings.TrimSpace(trigger.Value); trigger.Value == appleNoTime {
		return 0, false
	}
	if after, err := trigger.Duration(); err == nil {
		if strings.EqualFold(trigger.Params.Get("RELATED"), "END") {
			after += timing.Length
		}
		return -after, true
	}
	// An absolute trigger can become an offset only if the event has a zone.
	at, err := d.stamp(trigger)
	start := startOf(timing)
	return start.instant().Sub(at.instant()), err == nil && start.zone != nil
}

func (d *decoder) content(c *ical.Component) (content events.Content, err error) {
	if content.Details, err = d.details(c); err != nil {
		return content, err
	}
	if len(c.Props["RRULE"]) > 1 || c.Props.Get("EXRULE") != nil {
		return content, errors.New("it has an EXRULE or several RRULEs, which RFC 5545 dropped")
	}
	content.Rule = value(c, "RRULE")
	for _, prop := range splitValues(c, "EXDATE") {
		at, err := d.stamp(&prop)
		if err != nil {
			return content, err
		}
		content.ExDates = append(content.ExDates, at.inSeries(content.Timing))
	}
	for _, prop := range splitValues(c, "RDATE") {
		if err := d.addDate(&content, prop); err != nil {
			return content, err
		}
	}
	return content, nil
}

// addDate takes one RDATE. A PERIOD has a length of its own, so it is an override too.
func (d *decoder) addDate(content *events.Content, prop ical.Prop) error {
	first, last, isPeriod := strings.Cut(prop.Value, "/")
	prop.Value = first
	start, err := d.stamp(&prop)
	if err != nil {
		return err
	}
	original := start.inSeries(content.Timing)
	if content.RDates = append(content.RDates, original); !isPeriod {
		return nil
	}
	prop.Value = last
	end, err := d.stamp(&prop)
	if strings.Contains(last, "P") {
		end, err = start.add(last)
	}
	override := events.Override{Original: original, Details: content.Details}
	if err == nil {
		override.Timing, err = start.until(end)
	}
	content.Overrides = append(content.Overrides, override)
	return err
}

// override applies a VEVENT that has a RECURRENCE-ID to its series.
func (d *decoder) override(series *events.Content, c *ical.Component) error {
	id := c.Props.Get("RECURRENCE-ID")
	if extent := id.Params.Get("RANGE"); extent != "" {
		return fmt.Errorf("RANGE=%.40s is not supported", extent)
	}
	at, err := d.stamp(id)
	if err != nil {
		return err
	}
	original := at.inSeries(series.Timing)
	if strings.EqualFold(value(c, "STATUS"), string(events.Cancelled)) {
		series.ExDates = append(series.ExDates, original)
		return nil
	}
	details, err := d.details(c)
	if err != nil {
		return err
	}
	// Outlook leaves out of an exception the text that did not change.
	if c.Props.Get("SUMMARY") == nil {
		details.Title, details.Location = series.Title, cmp.Or(details.Location, series.Location)
	}
	series.Overrides = append(series.Overrides, events.Override{Original: original, Details: details})
	return nil
}
