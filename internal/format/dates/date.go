package dates

import (
	"fmt"
	"time"
)

const day = 24 * time.Hour

// Date is a day of the calendar, in no zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf is the date that t's own clock shows.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// ParseDate reads an ISO date, such as 2027-03-04.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Year() == 0 {
		return Date{}, fmt.Errorf("%.60q is not a date: write year-month-day, as in 2027-03-04", text)
	}
	return DateOf(t), nil
}

// Wall returns the date's midnight as a time in UTC, for calendar arithmetic and
// formatting. Use Start for the instant at which the day begins in a zone.
func (d Date) Wall() time.Time { return time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, time.UTC) }

// AddDays counts days on the calendar, however long they are.
func (d Date) AddDays(days int) Date { return DateOf(d.Wall().AddDate(0, 0, days)) }

// Start is the day's first instant in loc, even where midnight is skipped.
func (d Date) Start(loc *time.Location) time.Time { return Resolve(d.Wall(), loc) }

// Compare orders dates as time.Time.Compare orders times.
func (d Date) Compare(other Date) int { return d.Wall().Compare(other.Wall()) }

// IsZero reports whether d is no date at all.
func (d Date) IsZero() bool { return d == Date{} }

func (d Date) String() string { return d.Wall().Format(time.DateOnly) }

// MarshalText writes the ISO form.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the ISO form.
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}
