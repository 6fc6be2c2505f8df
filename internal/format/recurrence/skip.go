package recurrence

import "slices"

// skip says what stands in for a day that its month lacks. It is empty for nothing.
type skip string

const (
	skipBackward skip = "BACKWARD" // the month's last day
	skipForward  skip = "FORWARD"  // the next month's first day
)

// addSkipped adds to a period's dates those that stand in for days its months lack.
func (f *dayFilter) addSkipped(r *Rule, dates []int32, period span) []int32 {
	if r.Freq < Monthly || r.weekdays != nil || r.weeks != nil || r.yearDays != nil {
		return dates
	}
	wanted := f.startMonthDay
	if r.monthDays != nil {
		wanted = int64(slices.Max(r.monthDays))
	}
	for date := period.first; date < period.end; date = f.month.end {
		switch f.enterMonth(r, date); {
		case !f.monthPasses || wanted <= f.month.end-f.month.first:
		case r.skip == skipForward:
			dates = append(dates, int32(f.month.end))
		default:
			dates = append(dates, int32(f.month.end-1))
		}
	}
	slices.Sort(dates)
	return slices.Compact(dates)
}
