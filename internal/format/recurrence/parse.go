package recurrence

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxRuleBytes leaves room for every value of every part.
const maxRuleBytes = 16 << 10

// Parse reads a rule such as FREQ=WEEKLY;BYDAY=MO,TH, in any letter case and
// with or without "RRULE:". Empty parts and X- extensions are dropped.
func Parse(text string) (Rule, error) {
	if len(text) > maxRuleBytes {
		return Rule{}, fmt.Errorf("the recurrence rule is longer than %d bytes", maxRuleBytes)
	}
	rule := Rule{interval: 1, weekStart: time.Monday}
	seen := make([]string, 0, 16)
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "RRULE:"), ";") {
		if part = strings.TrimSpace(part); part == "" || strings.HasPrefix(part, "X-") {
			continue
		}
		name, value, _ := strings.Cut(part, "=")
		if slices.Contains(seen, name) {
			return Rule{}, fmt.Errorf("the recurrence rule has %s twice; keep one", name)
		}
		seen = append(seen, name)
		if err := rule.set(name, value); err != nil {
			return Rule{}, fmt.Errorf("cannot read %.60q in the recurrence rule: %w", part, err)
		}
	}
	if err := rule.check(); err != nil {
		return Rule{}, fmt.Errorf("the recurrence rule %w", err)
	}
	return rule, nil
}

func (r *Rule) set(name, value string) (err error) {
	switch name {
	case "FREQ":
		r.Freq, err = parseFrequency(value)
	case "UNTIL":
		r.Until, err = parseUntil(value)
	case "COUNT":
		r.Count, err = parseNumber(value, 1, math.MaxInt32)
	case "INTERVAL":
		r.interval, err = parseNumber(value, 1, math.MaxInt32)
	case "WKST":
		r.weekStart, err = parseDay(value)
	case "BYMONTH":
		r.months, err = parseNumbers(value, 1, 12)
	case "BYWEEKNO":
		r.weeks, err = parseNumbers(value, -53, 53)
	case "BYYEARDAY":
		r.yearDays, err = parseNumbers(value, -366, 366)
	case "BYMONTHDAY":
		r.monthDays, err = parseNumbers(value, -31, 31)
	case "BYDAY":
		r.weekdays, err = parseWeekdays(value)
	case "BYHOUR":
		r.hours, err = parseNumbers(value, 0, 23)
	case "BYMINUTE":
		r.minutes, err = parseNumbers(value, 0, 59)
	case "BYSECOND":
		r.seconds, err = parseNumbers(value, 0, 60)
	case "BYSETPOS":
		r.positions, err = parseNumbers(value, -366, 366)
	case "RSCALE":
		if value != "GREGORIAN" {
			err = errors.New("only the Gregorian calendar is supported")
		}
	case "SKIP":
		if r.skip = skip(value); r.skip == "OMIT" {
			r.skip = ""
		} else if r.skip != skipBackward && r.skip != skipForward {
			err = errors.New("use OMIT, BACKWARD or FORWARD")
		}
	default:
		err = errors.New("use the parts of RFC 5545, as in FREQ=WEEKLY;BYDAY=MO,TH")
	}
	return err
}

// check refuses the combinations to which RFC 5545 gives no meaning.
func (r *Rule) check() error {
	switch {
	case r.Freq == 0:
		return errors.New("needs a frequency, as in FREQ=WEEKLY")
	case r.weeks != nil && r.Freq != Yearly:
		return errors.New("can have BYWEEKNO only with FREQ=YEARLY")
	case r.yearDays != nil && r.Freq >= Daily && r.Freq != Yearly:
		return fmt.Errorf("cannot have BYYEARDAY with FREQ=%s; use FREQ=YEARLY", r.Freq)
	case r.monthDays != nil && r.Freq == Weekly:
		return errors.New("cannot have BYMONTHDAY with FREQ=WEEKLY; use FREQ=MONTHLY")
	case (r.Freq < Monthly || r.weeks != nil) && slices.ContainsFunc(r.weekdays, func(w weekday) bool { return w.nth != 0 }):
		return errors.New("can number a day, as in BYDAY=2MO, only with FREQ=MONTHLY or YEARLY and without BYWEEKNO")
	}
	return nil
}

func parseFrequency(text string) (Frequency, error) {
	for freq := Yearly; freq >= Secondly; freq-- {
		if text == freq.String() {
			return freq, nil
		}
	}
	return 0, errors.New("use YEARLY, MONTHLY, WEEKLY, DAILY, HOURLY, MINUTELY or SECONDLY")
}

func parseUntil(text string) (Until, error) {
	for form := UntilDate; form <= UntilUTC; form++ {
		if len(text) != len(form.layout()) {
			continue
		}
		if at, err := time.Parse(form.layout(), text); err == nil {
			return Until{form, at}, nil
		}
	}
	return Until{}, errors.New("use a date or time such as 20270131 or 20270131T090000Z")
}

// parseNumber reads a number in [low, high]. A range that counts from both
// ends has no zero.
func parseNumber(text string, low, high int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case err == nil && n >= low && n <= high && (n != 0 || low == 0):
		return n, nil
	case low < 0:
		return 0, fmt.Errorf("use a number from 1 to %d, or from -1 to %d to count from the end", high, low)
	}
	return 0, fmt.Errorf("use a number from %d to %d", low, high)
}

func parseNumbers(text string, low, high int) ([]int, error) {
	numbers := make([]int, 0, strings.Count(text, ",")+1)
	for item := range strings.SplitSeq(text, ",") {
		n, err := parseNumber(item, low, high)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

func parseDay(text string) (time.Weekday, error) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if text == dayName(day) {
			return day, nil
		}
	}
	return 0, errors.New("use MO, TU, WE, TH, FR, SA or SU")
}

func parseWeekdays(text string) ([]weekday, error) {
	days := make([]weekday, 0, strings.Count(text, ",")+1)
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		split := max(len(item)-2, 0)
		day, err := parseDay(item[split:])
		nth := 0
		if err == nil && split > 0 {
			nth, err = parseNumber(item[:split], -53, 53)
		}
		if err != nil {
			return nil, err
		}
		days = append(days, weekday{nth, day})
	}
	slices.SortFunc(days, func(a, b weekday) int {
		return cmp.Or(cmp.Compare(a.nth, b.nth), cmp.Compare((a.day+6)%7, (b.day+6)%7))
	})
	return slices.Compact(days), nil
}
