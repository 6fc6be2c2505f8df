package recurrence

import (
	"slices"
	"time"
)

// KeepingShortMonths returns r as people mean "every month" or "every year" from a
// start on the 29th, 30th or 31st: a month without that day has its last instead of
// being skipped. A rule that names its own days is returned as it is.
func (r Rule) KeepingShortMonths(start time.Time) Rule {
	const shortest = 28
	leapDay := r.Freq == Yearly && start.Month() == time.February
	if start.Day() <= shortest || r.Freq != Monthly && !leapDay || r.hasParts() {
		return r
	}
	if leapDay {
		r.months = []int{int(time.February)}
	}
	if leapDay || start.Day() == 31 {
		r.monthDays = []int{-1}
		return r
	}
	for day := shortest; day <= start.Day(); day++ {
		r.monthDays = append(r.monthDays, day)
	}
	r.positions = []int{-1}
	return r
}

// Moved returns r for a series whose start has moved. If r names only the old start's
// day of the week or of the month, it names the new start's instead.
func (r Rule) Moved(from, to time.Time) Rule {
	if r.Freq == Weekly && slices.Equal(r.weekdays, []weekday{{day: from.Weekday()}}) {
		r.weekdays = []weekday{{day: to.Weekday()}}
	}
	if r.Freq == Monthly && len(r.weekdays) == 0 && slices.Equal(r.monthDays, []int{from.Day()}) {
		r.monthDays = []int{to.Day()}
	}
	return r
}

// hasParts reports whether r has any BY part.
func (r Rule) hasParts() bool {
	return len(r.months)+len(r.weeks)+len(r.yearDays)+len(r.monthDays)+len(r.weekdays)+
		len(r.hours)+len(r.minutes)+len(r.seconds)+len(r.positions) > 0
}
