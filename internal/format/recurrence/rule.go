// Package recurrence parses and expands the recurrence rules of RFC 5545.
//
// Expansion is in floating time: every time.Time here is a wall clock reading
// held as UTC, which the caller places in a zone. So 09:00 stays 09:00 across
// daylight saving, and a time in a gap counts like any other. A date that does
// not exist, such as 30 February, is skipped and does not count, unless the rule
// has the SKIP of RFC 7529.
//
// Expansion always ends: at the window's end, in the year 9999, or with
// ErrBudget. Without COUNT, its cost does not depend on the series' age.
package recurrence

import (
	"strconv"
	"strings"
	"time"
)

// Frequency is the length of a rule's period.
type Frequency int

// The frequencies, shortest first.
const (
	Secondly Frequency = iota + 1
	Minutely
	Hourly
	Daily
	Weekly
	Monthly
	Yearly
)

// String returns the frequency as a rule spells it.
func (f Frequency) String() string {
	return [...]string{"", "SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"}[f]
}

// UntilForm says how to read an Until.
type UntilForm int

// The forms of UNTIL. Each is inclusive.
const (
	Forever       UntilForm = iota // the rule has no UNTIL
	UntilDate                      // through the end of that local day
	UntilFloating                  // a wall clock reading
	UntilUTC                       // an instant
)

func (f UntilForm) layout() string {
	return [...]string{"", "20060102", "20060102T150405", "20060102T150405Z"}[f]
}

// Until is the last moment at which an occurrence may start.
type Until struct {
	Form UntilForm
	Time time.Time
}

// Rule is a valid recurrence rule; only Parse makes one. Count and Until may
// be changed to end a series elsewhere. With both, the earlier end holds.
type Rule struct {
	Freq  Frequency
	Count int // 0 for no limit
	Until Until

	interval  int
	weekStart time.Weekday
	skip      skip
	// The BY parts, each sorted and without repeats.
	months, weeks, yearDays, monthDays []int
	hours, minutes, seconds, positions []int
	weekdays                           []weekday
}

// weekday is one BYDAY value: MO has nth 0, and -1FR has nth -1.
type weekday struct {
	nth int
	day time.Weekday
}

func dayName(day time.Weekday) string { return "SUMOTUWETHFRSA"[2*day:][:2] }

func (w weekday) String() string {
	if w.nth == 0 {
		return dayName(w.day)
	}
	return strconv.Itoa(w.nth) + dayName(w.day)
}

// String returns the rule in one canonical spelling, without "RRULE:".
func (r Rule) String() string {
	parts := []string{"FREQ=" + r.Freq.String()}
	if r.Until.Form != Forever {
		parts = append(parts, "UNTIL="+r.Until.Time.UTC().Format(r.Until.Form.layout()))
	}
	if r.Count > 0 {
		parts = append(parts, "COUNT="+strconv.Itoa(r.Count))
	}
	if r.interval > 1 {
		parts = append(parts, "INTERVAL="+strconv.Itoa(r.interval))
	}
	parts = appendList(parts, "BYMONTH", r.months, strconv.Itoa)
	parts = appendList(parts, "BYWEEKNO", r.weeks, strconv.Itoa)
	parts = appendList(parts, "BYYEARDAY", r.yearDays, strconv.Itoa)
	parts = appendList(parts, "BYMONTHDAY", r.monthDays, strconv.Itoa)
	parts = appendList(parts, "BYDAY", r.weekdays, weekday.String)
	parts = appendList(parts, "BYHOUR", r.hours, strconv.Itoa)
	parts = appendList(parts, "BYMINUTE", r.minutes, strconv.Itoa)
	parts = appendList(parts, "BYSECOND", r.seconds, strconv.Itoa)
	parts = appendList(parts, "BYSETPOS", r.positions, strconv.Itoa)
	if r.weekStart != time.Monday {
		parts = append(parts, "WKST="+dayName(r.weekStart))
	}
	if r.skip != "" {
		parts = append(parts, "RSCALE=GREGORIAN", "SKIP="+string(r.skip))
	}
	return strings.Join(parts, ";")
}

func appendList[T any](parts []string, name string, values []T, format func(T) string) []string {
	if len(values) == 0 {
		return parts
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = format(value)
	}
	return append(parts, name+"="+strings.Join(texts, ","))
}
