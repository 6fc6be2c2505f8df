package recurrence

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Describe says in English how s repeats, as in "every 2 weeks on Friday, 6 times".
// A rule that no short sentence states exactly is returned as it is spelled. With
// fromCompletion, each turn is counted from when the last was finished.
func (s Series) Describe(fromCompletion bool) string {
	r := s.Rule
	text, ok := r.describeDays(s.Start)
	if !ok || len(r.weeks)+len(r.yearDays)+len(r.hours)+len(r.minutes)+len(r.seconds) > 0 {
		return r.String()
	}
	if fromCompletion {
		if every, plain := r.every(); plain {
			text = every
		}
		text += " after completion"
	}
	if last := r.Until.Time; r.Until.Form != Forever {
		if r.Until.Form == UntilUTC && s.Zone != nil {
			last = last.In(s.Zone)
		}
		// On its last day, a series may end before the hour of its occurrences.
		if r.Until.Form != UntilDate && r.Freq >= Daily && last.Format(time.TimeOnly) < s.Start.Format(time.TimeOnly) {
			last = last.AddDate(0, 0, -1)
		}
		text += " until " + last.Format(time.DateOnly)
	}
	switch {
	case r.Count == 1:
		text += ", once"
	case r.Count > 1:
		text += ", " + strconv.Itoa(r.Count) + " times"
	}
	return text
}

// every says how long r's period is, as in "every 3 days". It reports false if r
// also names days or times.
func (r Rule) every() (string, bool) {
	unit := [...]string{"", "second", "minute", "hour", "day", "week", "month", "year"}[r.Freq]
	if r.interval > 1 {
		unit = strconv.Itoa(r.interval) + " " + unit + "s"
	}
	return "every " + unit, !r.hasParts()
}

func (r Rule) describeDays(start time.Time) (string, bool) {
	every, plain := r.every()
	switch {
	case plain && r.Freq <= Daily:
		return every, true
	case plain && r.Freq == Yearly:
		return every + start.Format(" on 2 January"), true
	case r.Freq == Weekly || r.Freq == Daily && r.interval <= 1:
		if plain {
			r.weekdays = []weekday{{day: start.Weekday()}}
		}
		if every += " on "; r.interval <= 1 {
			every = "every "
		}
		return every + describeWeekdays(r.weekdays), len(r.months)+len(r.monthDays)+len(r.positions) == 0
	case r.Freq == Monthly && len(r.months) == 0:
		days, ok := r.describeInMonth(start)
		return every + " on " + days, ok
	case r.Freq == Yearly && len(r.months) == 1:
		days, ok := r.describeInMonth(start)
		return every + " on " + days + " of " + time.Month(r.months[0]).String(), ok
	}
	return "", false
}

func (r Rule) describeInMonth(start time.Time) (string, bool) {
	days := len(r.monthDays)
	switch {
	case len(r.weekdays) == 0 && days > 1 && slices.Equal(r.positions, []int{-1}) && r.monthDays[0] == 28 && r.monthDays[days-1] == 27+days:
		return "the " + ordinal(r.monthDays[days-1]) + ", or a shorter month's last day", true
	case len(r.weekdays) == 0:
		if days == 0 {
			r.monthDays = []int{start.Day()}
		}
		return "the " + list(r.monthDays, func(day int) string {
			if day < 0 {
				return ordinal(day) + " day"
			}
			return ordinal(day)
		}), len(r.positions) == 0
	case len(r.positions) > 0:
		name := describeWeekdays(r.weekdays)
		return "the " + list(r.positions, ordinal) + " " + name, days == 0 && !strings.Contains(name, " ")
	}
	return describeWeekdays(r.weekdays), days == 0
}

func describeWeekdays(weekdays []weekday) string {
	weekdays = slices.SortedStableFunc(slices.Values(weekdays), func(a, b weekday) int { return int((a.day+6)%7 - (b.day+6)%7) })
	text := list(weekdays, func(w weekday) string {
		if w.nth == 0 {
			return w.day.String()
		}
		return "the " + ordinal(w.nth) + " " + w.day.String()
	})
	if text == "Monday, Tuesday, Wednesday, Thursday and Friday" {
		return "weekday"
	}
	return text
}

// ordinal writes 2 as "2nd", -1 as "last" and -2 as "2nd last".
func ordinal(n int) string {
	switch {
	case n == -1:
		return "last"
	case n < 0:
		return ordinal(-n) + " last"
	case n%10 < 1 || n%10 > 3 || n%100/10 == 1:
		return strconv.Itoa(n) + "th"
	}
	return strconv.Itoa(n) + [...]string{1: "st", "nd", "rd"}[n%10]
}

func list[T any](values []T, format func(T) string) string {
	var text strings.Builder
	for i, value := range values {
		if i > 0 && i == len(values)-1 {
			text.WriteString(" and ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(format(value))
	}
	return text.String()
}
