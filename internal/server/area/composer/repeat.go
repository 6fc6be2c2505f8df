package composer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

// repeat is a recurrence rule. With no frequency it is none.
type repeat struct {
	frequency string
	interval  int
	weekdays  []time.Weekday
	until     dates.Date
}

// scanRepeat reads "every day", "every 2 weeks", "every other friday",
// "every weekday" or "every mon, wed and fri".
func scanRepeat(keys []string) (repeat, int) {
	if len(keys) < 2 || keys[0] != "every" {
		return repeat{}, 0
	}
	r, used := repeat{frequency: "WEEKLY", interval: 1}, 1
	if count, err := strconv.Atoi(keys[1]); err == nil && count > 0 && count < 1000 {
		r.interval, used = count, 2
	} else if keys[1] == "other" {
		r.interval, used = 2, 2
	}
	if used == len(keys) {
		return repeat{}, 0
	}
	switch unit := strings.TrimSuffix(keys[used], "s"); unit {
	case "day":
		r.frequency = "DAILY"
	case "week", "month", "year":
		r.frequency = strings.ToUpper(unit) + "LY"
	case "weekday":
		r.weekdays = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
	default:
		weekdays, n := scanWeekdays(keys[used:])
		if r.weekdays = weekdays; n == 0 {
			return repeat{}, 0
		}
		return r, used + n
	}
	return r, used + 1
}

func scanWeekdays(keys []string) (weekdays []time.Weekday, used int) {
	for {
		next := used + min(used, skip(keys[used:], "and"))
		if next == len(keys) {
			return weekdays, used
		}
		for name := range strings.SplitSeq(keys[next], ",") {
			weekday, ok := dates.Weekday(name)
			if !ok {
				weekday, ok = dates.ShortWeekday(name)
			}
			if !ok {
				return weekdays, used
			}
			if !slices.Contains(weekdays, weekday) {
				weekdays = append(weekdays, weekday)
			}
		}
		used = next + 1
	}
}

// first returns the rule's first day on or after date. A series that began on any
// other day would have that day as an extra occurrence.
func (r repeat) first(date dates.Date) dates.Date {
	for len(r.weekdays) > 0 && !slices.Contains(r.weekdays, date.Wall().Weekday()) {
		date = date.AddDays(1)
	}
	return date
}

// rule is the RRULE of a series that begins at start.
func (r repeat) rule(start dates.Moment) string {
	if r.frequency == "" {
		return ""
	}
	rule := "FREQ=" + r.frequency
	if r.interval > 1 {
		rule += fmt.Sprintf(";INTERVAL=%d", r.interval)
	}
	separator := ";BYDAY="
	for _, weekday := range r.weekdays {
		rule, separator = rule+separator+strings.ToUpper(weekday.String()[:2]), ","
	}
	switch {
	case r.until.IsZero():
		return rule
	case start.AllDay:
		return rule + r.until.Wall().Format(";UNTIL=20060102")
	}
	last := r.until.AddDays(1).Start(start.Time.Location()).Add(-time.Second)
	return rule + last.UTC().Format(";UNTIL=20060102T150405Z")
}
