// Package alarm says when a reminder fires, for Tasks and events alike.
//
// Days and weeks are counted on the calendar, so "1d" keeps the time of day
// across a change of daylight saving. Minutes and hours are elapsed time. An
// all-day item starts at midnight in the zone that it is seen from.
package alarm

import (
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/fault"
)

// maxPerItem is the limit on one item's reminders.
const maxPerItem = 20

const day = 24 * time.Hour

// Reminder is a fixed time, or an offset before whatever it is set on.
type Reminder struct {
	// Text is the offset, or the fixed time in UTC.
	Text string `json:"text"`
	// At is zero for an offset.
	At     time.Time     `json:"at,omitzero"`
	Days   int           `json:"days,omitempty"`
	Before time.Duration `json:"before,omitempty"`
}

// Parse reads an offset such as "15m", or a time as dates.Parse does.
func Parse(text string, now time.Time, loc *time.Location) (Reminder, error) {
	text = strings.TrimSpace(text)
	if before, err := dates.ParseOffset(text); err == nil {
		if strings.ContainsAny(text, "dw") {
			return Offset(before), nil
		}
		return Reminder{Text: text, Before: before}, nil
	}
	at, err := ParseTime(text, now, loc)
	if err != nil {
		return Reminder{}, fault.Invalidf("the reminder %q is neither an offset nor a time: %v", text, err).
			Hint("give an offset such as 15m, 2h, 1d or 1w, or a time such as 2027-03-04T09:00")
	}
	return Reminder{Text: at.Format(time.RFC3339), At: at}, nil
}

// Offset returns the reminder for a stored lead time, which is negative if the
// reminder comes after the start. Whole days are counted on the calendar.
func Offset(lead time.Duration) Reminder {
	return Reminder{Text: dates.FormatOffset(lead), Days: int(lead / day), Before: lead % day}
}

// ParseMoment parses a date, or a time to the second. It refuses one that some zone
// could not format.
func ParseMoment(text string, now time.Time, loc *time.Location) (dates.Moment, error) {
	moment, err := dates.Parse(text, now, loc)
	if err != nil {
		return moment, fault.Invalidf("%v", err)
	}
	moment.Time = moment.Time.UTC().Truncate(time.Second)
	// Nearer the end of 9999, some zone would need a fifth digit to show it.
	if moment.Time.AddDate(0, 0, 2).Year() > 9999 {
		return moment, fault.Invalidf("%q is too far in the future", text).Hint("give an earlier date")
	}
	return moment, nil
}

// ParseTime reads a fixed time. A date alone is refused, since any hour would be a guess.
func ParseTime(text string, now time.Time, loc *time.Location) (time.Time, error) {
	moment, err := ParseMoment(text, now, loc)
	if err != nil {
		return time.Time{}, err
	}
	if moment.AllDay {
		return time.Time{}, fault.Invalidf("%q has no time of day", text).Hint("add one, as in %sT09:00", moment.Date)
	}
	return moment.Time, nil
}

// ParseAll reads one item's reminders, and keeps a repeated one once.
func ParseAll(texts []string, now time.Time, loc *time.Location) ([]Reminder, error) {
	if len(texts) > maxPerItem {
		return nil, fault.Invalidf("an item can have at most %d reminders", maxPerItem)
	}
	reminders := []Reminder{}
	for _, text := range texts {
		r, err := Parse(text, now, loc)
		if err != nil {
			return nil, err
		}
		same := func(o Reminder) bool { return o.At.Equal(r.At) && o.Days == r.Days && o.Before == r.Before }
		if !slices.ContainsFunc(reminders, same) {
			reminders = append(reminders, r)
		}
	}
	return reminders, nil
}

// IsOffset reports whether r is relative to its item's time rather than fixed.
func (r Reminder) IsOffset() bool { return r.At.IsZero() }

// Fires returns when r goes off for an item that starts, or is due, at anchor.
func (r Reminder) Fires(anchor dates.Moment, loc *time.Location) time.Time {
	start := anchor.Time.In(loc)
	switch {
	case !r.IsOffset():
		return r.At.In(loc)
	case anchor.AllDay:
		start = anchor.Date.AddDays(-r.Days).Start(loc)
	case r.Days != 0:
		wall := time.Date(start.Year(), start.Month(), start.Day()-r.Days, start.Hour(), start.Minute(), start.Second(), 0, time.UTC)
		start = dates.Resolve(wall, loc)
	}
	return start.Add(-r.Before).In(loc)
}

// Format writes a date as a date, and a time with the offset that loc has then.
func Format(moment dates.Moment, loc *time.Location) string {
	moment.Time = moment.Time.In(loc)
	return moment.String()
}
