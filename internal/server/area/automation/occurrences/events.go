package occurrences

import (
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/events"
)

// showEvent copies field by field, so nothing new in an event is shown by accident.
func (v view) showEvent(o events.Occurrence) (item CalendarItem, err error) {
	e, details := o.Event, o.Details()
	item = CalendarItem{EventID: e.ID, InstanceID: e.InstanceID(o.Original()), Version: v.version(e.ID, e.Revision),
		Label: label(details.Title), Status: string(details.Status), Archived: e.Calendar.Archived,
		Provenance: CalendarProvenance{Source: "event", Schedule: "source_event", CalendarID: e.Calendar.ID}}
	if o.Cancelled() {
		item.Status = cancelled
	}
	if e.Calendar.ReadOnly {
		item.Provenance.Source = "subscription"
	}
	clock, err := details.Clock(v.zone)
	if err != nil {
		return item, err
	}
	item.Timing = showTiming(details.Timing, clock)
	if e.Recurs() {
		if err := v.showSeries(&item, o); err != nil {
			return item, err
		}
	}

	source := "event"
	if !slices.Equal(details.Reminders, e.Reminders) {
		source = "override"
	}
	start := dates.Moment{Date: dates.DateOf(details.Start), Time: time.Unix(o.SortKey.Start, 0), AllDay: details.AllDay}
	for _, lead := range details.Reminders {
		r := alarm.Offset(lead)
		if err := item.remind(v.home, r, source, r.Fires(start, clock)); err != nil {
			return item, err
		}
	}
	return item, nil
}

// showSeries adds what the series says of one of its occurrences.
func (v view) showSeries(item *CalendarItem, o events.Occurrence) error {
	planned := o.Event.Planned(o.Original())
	clock, err := planned.Clock(v.zone)
	if err != nil {
		return err
	}
	item.Original = new(showTiming(planned, clock))

	switch _, added := slices.BinarySearchFunc(o.Event.RDates, planned.Start, time.Time.Compare); {
	case item.Timing != *item.Original:
		item.Provenance.Schedule = "override"
	case added:
		item.Provenance.Schedule = "recurrence_date"
	case o.Event.Rule != "":
		item.Provenance.Schedule = "recurrence_rule"
	}
	switch strings.TrimPrefix(planned.Zone, "Etc/") {
	case "":
		item.Recurrence = "floating"
	case "UTC":
		item.Recurrence = "absolute"
	default:
		item.Recurrence = "wall_clock"
	}
	return nil
}

func showTiming(t events.Timing, clock *time.Location) CalendarTiming {
	if t.AllDay {
		return allDay(dates.DateOf(t.Start), dates.DateOf(t.Start.Add(t.Length)), clock)
	}
	start, end := t.Instants(clock)
	return timed(start, end, clock)
}
