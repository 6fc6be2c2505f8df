package recurrence

import (
	"slices"
	"time"
)

// Inside the package, a time is floating seconds since 1970 and a date is days
// since 1970.
const (
	minute    = 60
	hour      = 60 * minute
	day       = 24 * hour
	endOfTime = 253402300800 // 10000-01-01, which iCalendar cannot write
)

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

func dateOf(year int, month time.Month, dayOfMonth int) int64 {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / day
}

func weekdayOf(date int64) time.Weekday { return time.Weekday((date%7 + 11) % 7) }

// weekOf returns the first date of the week that holds date.
func (r *Rule) weekOf(date int64) int64 {
	return date - int64(weekdayOf(date)-r.weekStart+7)%7
}

// weekOne returns the first date of the year's first week: the one with at
// least four days in that year.
func (r *Rule) weekOne(year int) int64 { return r.weekOf(dateOf(year, time.January, 4)) }

// span is the dates in [first, end).
type span struct{ first, end int64 }

// ordinal returns the ordinal of the day or week that holds date, where days is 1 or
// 7. It counts forward from 1 at the span's start, and backward from -1 at its end.
func (s span) ordinal(date, days int64) (forward, backward int) {
	return int((date-s.first)/days + 1), int(-(s.end-1-date)/days - 1)
}

// selects reports whether a BY part is absent or lists date's ordinal.
func (s span) selects(part []int, date, days int64) bool {
	if part == nil {
		return true
	}
	forward, backward := s.ordinal(date, days)
	return slices.Contains(part, forward) || slices.Contains(part, backward)
}

// dayFilter tests dates against a rule's day parts. Whether RFC 5545 says that
// a part expands or limits, the result is the period's dates that pass them all.
type dayFilter struct {
	// These fields come from the series' start when the rule does not name them. Zero,
	// or -1 for the weekday, allows any value.
	startMonth    time.Month
	startMonthDay int64
	startWeekday  time.Weekday

	// These fields cache the month and year of the last date tested.
	month, year span
	monthPasses bool
}

func newDayFilter(r *Rule, start time.Time) dayFilter {
	f := dayFilter{startWeekday: -1}
	if r.Freq < Weekly || r.yearDays != nil {
		return f
	}
	namesDays := r.weekdays != nil || r.monthDays != nil
	if r.Freq == Weekly || r.weeks != nil {
		if !namesDays {
			f.startWeekday = start.Weekday()
		}
		return f
	}
	if !namesDays {
		f.startMonthDay = int64(start.Day())
	}
	if r.Freq == Yearly && r.months == nil && (r.weekdays == nil || r.monthDays != nil) {
		f.startMonth = start.Month()
	}
	return f
}

// byWeekdayAlone reports whether the rule never asks for a date's month or year.
func (r *Rule) byWeekdayAlone() bool {
	return r.Freq <= Weekly && r.months == nil && r.monthDays == nil && r.yearDays == nil
}

// skip returns 0 if date passes the filter, and otherwise how many dates from it
// are certain to fail. BYWEEKNO counts the weeks of period.
func (f *dayFilter) skip(r *Rule, date int64, period span) int64 {
	if !r.byWeekdayAlone() {
		if date < f.month.first || date >= f.month.end {
			f.enterMonth(r, date)
		}
		if !f.monthPasses {
			return f.month.end - date
		}
		if f.startMonthDay != 0 && date-f.month.first+1 != f.startMonthDay ||
			!f.month.selects(r.monthDays, date, 1) || !f.year.selects(r.yearDays, date, 1) || !period.selects(r.weeks, date, 7) {
			return 1
		}
	}
	if f.passesWeekday(r, date) {
		return 0
	}
	return 1
}

func (f *dayFilter) enterMonth(r *Rule, date int64) {
	year, month, dayOfMonth := floating(date * day).Date()
	f.month = span{date - int64(dayOfMonth) + 1, dateOf(year, month+1, 1)}
	f.monthPasses = (f.startMonth == 0 || month == f.startMonth) && (r.months == nil || slices.Contains(r.months, int(month)))
	if date < f.year.first || date >= f.year.end {
		f.year = span{dateOf(year, time.January, 1), dateOf(year+1, time.January, 1)}
	}
}

func (f *dayFilter) passesWeekday(r *Rule, date int64) bool {
	today := weekdayOf(date)
	if r.weekdays == nil {
		return f.startWeekday < 0 || today == f.startWeekday
	}
	within := f.month
	if r.Freq == Yearly && r.months == nil {
		within = f.year
	}
	forward, backward := within.ordinal(date, 7)
	for _, w := range r.weekdays {
		if w.day == today && (w.nth == 0 || w.nth == forward || w.nth == backward) {
			return true
		}
	}
	return false
}
