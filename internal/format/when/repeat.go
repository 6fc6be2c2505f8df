package when

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
)

// repeat holds the parts of a recurrence rule.
type repeat struct {
	freq            recurrence.Frequency
	interval, count int
	weekdays        []time.Weekday
	// ordinals say which of the weekdays in a month are meant or, with no weekdays, which
	// of its days. The last is -1.
	ordinals []int
	except   []time.Weekday
}

func workweek() []time.Weekday {
	return []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
}

// scanRepeat reads "daily", "every 2 weeks", "every other friday", "every 2nd tuesday",
// "every 4 march", "of each month" or "once a week".
func (t *Timing) scanRepeat(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "repeat", "repeats", "repeating", "recurring", "recur")
	words = words[lead:]
	if unit, ok := adverbs()[word(words, 0)]; ok {
		n, parts := t.scanInterval(strings.Fields(unit))
		return lead + min(n, 1), parts, nil
	}
	every := dates.Prefix(words, "every", "each", "every!", "once a", "once per", "once every")
	if every == 0 && t.Has(Days) {
		every = dates.Prefix(words, "of every", "of each")
	}
	if every == 0 {
		// "3 days after completion" is a repeat too.
		if n, parts := t.scanInterval(words); n > 1 && scanCompletion(words[n:]) > 0 {
			return lead + n, parts, nil
		}
		return 0, 0, nil
	}
	n, parts, err := t.scanEvery(words[every:])
	if n == 0 {
		return 0, 0, err
	}
	if words[0] == "every!" {
		parts |= Completion
	}
	return lead + every + n, parts, err
}

// adverbs maps each word that is a repeat by itself to what would follow "every".
func adverbs() map[string]string {
	return map[string]string{"hourly": "hour", "daily": "day", "everyday": "day", "nightly": "night", "weekly": "week", "fortnightly": "fortnight",
		"monthly": "month", "quarterly": "quarter", "yearly": "year", "annually": "year"}
}

// IsRepeatWord reports whether a word speaks of a repeat by itself.
func IsRepeatWord(word string) bool {
	if count, rest, found := strings.Cut(word, "-"); found {
		if _, ok := dates.Count(count); ok {
			word = rest // "6-monthly"
		}
	}
	for _, prefix := range [...]string{"bi-", "bi", "semi-", "semi", "half-", "twice-"} {
		word = strings.TrimPrefix(word, prefix)
	}
	_, plural := pluralWeekday(word)
	return plural || adverbs()[word] != "" || word == "weekdays" || word == "weekends"
}

// scanEvery reads what follows "every".
func (t *Timing) scanEvery(words []string) (int, Part, error) {
	t.freq, t.interval = recurrence.Weekly, 1
	if date, n, err := dates.ScanDay(words, t.today()); err == nil && isYearless(words[:n]) && dates.Prefix(words, "last", "end") == 0 {
		t.freq, t.date = recurrence.Yearly, date
		return n, Repeat | Day, nil
	}
	if n, parts := t.scanInterval(words); n > 0 && dates.Prefix(words[n:], "of") == 0 {
		return n, parts, nil
	}
	t.freq, t.interval = recurrence.Weekly, 1
	other := dates.Prefix(words, "other", "2", "two")
	n := t.scanSelection(words[other:], true)
	if n == 0 || other > 0 && len(t.ordinals) > 0 {
		return 0, 0, nil
	}
	t.interval += other
	if len(t.ordinals) == 0 {
		return other + n, Repeat | Days, nil
	}
	t.freq = recurrence.Monthly
	inMonth := dates.Prefix(words[n:], "of the month", "of every month", "of each month", "of month", "in the month", "monthly")
	if inMonth == 0 && words[0] == "second" {
		return 0, 0, fmt.Errorf("'every second %s' has two meanings: write 'every other %[1]s' or 'every 2nd %[1]s of the month'", words[n-1])
	}
	return n + inMonth, Repeat | Days, nil
}

// scanInterval reads a unit of time, with how many of them make the period.
func (t *Timing) scanInterval(words []string) (int, Part) {
	count, used := 1, 1
	if n, ok := dates.Count(word(words, 0)); ok {
		count, used = n, 2
	} else if n := ordinal(word(words, 0)); n > 1 {
		count, used = n, 2
	} else if word(words, 0) == "other" {
		count, used = 2, 2
	}
	name, parts := word(words, used-1), Repeat
	unit, ok := dates.Unit(name)
	switch {
	case ok:
	case strings.TrimSuffix(name, "s") == "quarter":
		unit.Months = 3
	case IsPartOfDay(name):
		unit.Length, t.partOfDay, parts = day, name, Repeat|PartOfDay
	case used == 1:
		unit, _ = dates.ScanSpan([]string{name}) // "every 2w"
	}
	var size time.Duration
	switch {
	case unit.Months > 0 && unit.Months%12 == 0:
		t.freq, count = recurrence.Yearly, count*unit.Months/12
	case unit.Months > 0:
		t.freq, count = recurrence.Monthly, count*unit.Months
	case unit.Length == 0:
		return 0, 0
	case unit.Length%(7*day) == 0:
		t.freq, size = recurrence.Weekly, 7*day
	case unit.Length%day == 0:
		t.freq, size = recurrence.Daily, day
	case unit.Length%time.Hour == 0:
		t.freq, size = recurrence.Hourly, time.Hour
	default:
		t.freq, size = recurrence.Minutely, time.Minute
	}
	if t.interval = count; size > 0 {
		t.interval *= int(unit.Length / size)
	}
	if t.interval < 1 || t.interval >= 1000 {
		return 0, 0
	}
	return used, parts
}

// scanDays reads which days of a week or a month are meant. A plural, as in
// "tuesdays", also says that they repeat.
func (t *Timing) scanDays(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "due")
	lead += dates.Prefix(words[lead:], "on")
	words = words[lead:]
	if n := dates.Prefix(words, "at the end", "the end", "end"); n > 0 && dates.Prefix(words[n:], "of every month", "of each month") > 0 {
		t.ordinals = []int{-1}
		return lead + n, Days, nil
	}
	n := t.scanSelection(words, t.Has(Repeat))
	if n == 0 {
		return 0, 0, nil
	}
	inMonth := dates.Prefix(words[n:], "of the month")
	// "21st" alone is a birthday as often as a day.
	if len(t.ordinals) > 0 && lead == 0 && words[0] != "the" && !t.Has(Repeat) && inMonth+dates.Prefix(words[n:], "of every", "of each", "monthly", "every month", "each month") == 0 {
		return 0, 0, nil
	}
	if slices.ContainsFunc(words[:n], IsRepeatWord) && !t.Has(Repeat) {
		t.freq, t.interval = recurrence.Weekly, 1
	}
	if inMonth > 0 && len(t.weekdays) > 0 && !t.Has(Repeat) && !t.Task {
		t.freq, t.interval = recurrence.Monthly, 1 // "first monday of the month"
	}
	return lead + n + inMonth, Days, nil
}

// scanSelection reads weekdays, days of the month, or both as in "first and third
// monday". Only a repeat takes "mon-fri" as five weekdays.
func (t *Timing) scanSelection(words []string, repeats bool) (used int) {
	t.ordinals = nil
	for {
		next := used + min(used, dates.Prefix(words[used:], "and", "&"))
		next += dates.Prefix(words[next:], "the")
		n := ordinal(word(words, next))
		if n == 0 {
			break
		}
		t.ordinals, used = append(t.ordinals, n), next+1
	}
	var n int
	t.weekdays, n = scanWeekdays(words[used:], repeats || used > 0)
	if used == 0 || n > 0 {
		return used + n
	}
	if word(words, used) == "day" {
		return used + 1
	}
	if dates.Ordinal(words[used-1]) == 0 && dates.Prefix(words[used:], "of the month", "of every", "of each") == 0 {
		return 0
	}
	return used
}

// ordinal reads "2nd" or "second" as 2 and "last" as -1, or returns 0.
func ordinal(word string) int {
	if word == "last" {
		return -1
	}
	return max(dates.Ordinal(word), slices.Index([]string{"first", "second", "third", "fourth", "fifth"}, word)+1)
}

// scanWeekdays reads "mon, wed and fri", "tuesdays" or "weekdays". Where they repeat, it
// also reads "weekday", "weekend" and "mon-fri".
func scanWeekdays(words []string, repeats bool) (weekdays []time.Weekday, used int) {
	if n := dates.Prefix(words, "weekday", "workday", "working day", "business day", "work day", "week day"); n > 0 && repeats {
		return workweek(), n
	}
	if n := dates.Prefix(words, "weekdays", "workdays"); n > 0 {
		return workweek(), n
	}
	if w := word(words, 0); w == "weekends" || w == "weekend" && repeats {
		return []time.Weekday{time.Saturday, time.Sunday}, 1
	}
	for {
		isRange := used > 0 && repeats && isRangeWord(word(words, used)) && dates.Prefix(words[used:], "until", "till", "til") == 0
		next := used + min(used, dates.Prefix(words[used:], "and", "&", "+", "/"))
		if isRange {
			next++
		}
		weekday, ok := dates.Weekday(word(words, next))
		if !ok {
			if weekday, ok = pluralWeekday(word(words, next)); !ok {
				return weekdays, used
			}
			repeats = true
		}
		for isRange && (weekdays[len(weekdays)-1]+1)%7 != weekday {
			weekdays = append(weekdays, (weekdays[len(weekdays)-1]+1)%7)
		}
		weekdays, used = append(weekdays, weekday), next+1
	}
}

func pluralWeekday(word string) (time.Weekday, bool) {
	if !strings.HasSuffix(word, "days") {
		return 0, false
	}
	return dates.Weekday(word[:len(word)-1])
}

func scanCompletion(words []string) int {
	return dates.Prefix(words, "after completion", "from completion", "after done", "when done", "after it's done", "after it is done", "after finishing")
}

// scanPartOfDay reads the "night" of "friday night". In "movie night" it follows no
// other part, and is not called.
func (t *Timing) scanPartOfDay(words []string) (int, Part, error) {
	if half := slices.Index([]string{"am", "pm"}, words[0]); half >= 0 {
		t.partOfDay = [...]string{"morning", "afternoon"}[half]
		return 1, PartOfDay, nil
	}
	if !IsPartOfDay(words[0]) {
		return 0, 0, nil
	}
	if t.partOfDay = words[0]; strings.HasSuffix(words[0], "s") && t.freq == 0 {
		t.freq, t.interval = recurrence.Weekly, 1 // "monday mornings"
	}
	return 1, PartOfDay, nil
}

// scanLimit reads what limits a repeat, or says what it counts from.
func (t *Timing) scanLimit(words []string) (int, Part, error) {
	if t.freq == 0 {
		return 0, 0, nil
	}
	if n := scanCompletion(words); n > 0 {
		return n, Completion, nil
	}
	if n := dates.Prefix(words, "forever", "for ever", "indefinitely", "ongoing", "until further notice"); n > 0 {
		return n, Count, nil // A count of 0 is no limit.
	}
	if lead := dates.Prefix(words, "except on", "except for", "except", "but not on", "but not", "but", "excluding"); lead > 0 {
		var n int
		t.except, n = scanWeekdays(words[lead:], true)
		return min(n, 1)*lead + n, Except, nil
	}
	lead := dates.Prefix(words, "for", "x")
	text := word(words, lead)
	count, _ := dates.Count(strings.Trim(text, "x×"))
	n := dates.Prefix(words[min(len(words), lead+1):], "times", "occurrences", "sessions", "lessons", "classes")
	marked := words[0] == "x" || strings.Trim(text, "0123456789") == "x" || strings.Trim(text, "0123456789") == "×"
	if t.count = count; count == 0 || n == 0 && !marked || dates.Prefix(words[lead+1+n:], "a", "per", "each") > 0 {
		return 0, 0, nil
	}
	return lead + 1 + n, Count, nil
}

// Repeats reports whether the words gave a repeat.
func (t *Timing) Repeats() bool { return t.freq != 0 }

// rule returns the repeat as a rule with this interval and no end.
func (r repeat) rule(interval int) (recurrence.Rule, error) {
	if r.freq == recurrence.Daily && r.interval == 1 && len(r.ordinals) == 0 && (len(r.weekdays) > 1 || len(r.except) > 0 && len(r.weekdays) == 0) {
		if r.freq = recurrence.Weekly; len(r.weekdays) == 0 {
			r.weekdays = append(workweek(), time.Saturday, time.Sunday)
		}
	}
	var days, numbers []string
	for _, weekday := range r.weekdays {
		if !slices.Contains(r.except, weekday) {
			days = append(days, strings.ToUpper(weekday.String()[:2]))
		}
	}
	for _, n := range r.ordinals {
		numbers = append(numbers, strconv.Itoa(n))
	}
	text := fmt.Sprintf("FREQ=%s;INTERVAL=%d", r.freq, interval)
	switch inMonth := r.freq == recurrence.Monthly && len(numbers) > 0; {
	case len(r.weekdays)+len(numbers)+len(r.except) == 0:
	case r.freq == recurrence.Weekly && len(days) > 0 && len(numbers) == 0:
		text += ";BYDAY=" + strings.Join(days, ",")
	case inMonth && len(r.weekdays)+len(r.except) == 0:
		text += ";BYMONTHDAY=" + strings.Join(numbers, ",")
	case inMonth && len(days) == 1 && slices.Max(r.ordinals) <= 5:
		text += ";BYDAY=" + strings.Join(numbers, days[0]+",") + days[0]
	case inMonth && slices.Equal(r.weekdays, workweek()) && len(r.except) == 0:
		text += ";BYDAY=" + strings.Join(days, ",") + ";BYSETPOS=" + strings.Join(numbers, ",")
	default:
		return recurrence.Rule{}, errors.New("those days do not fit that repeat: write one such as 'every 2 weeks on friday' or 'every month on the first monday'")
	}
	return recurrence.Parse(text)
}
