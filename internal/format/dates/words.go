package dates

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The Scan functions take lower-case words and return how many of the first
// ones they used. None, with no error, means that the words are ordinary text.

// ScanDay reads a day: 2027-03-04, today, tomorrow, yesterday, friday, "next
// friday", "friday next week", "in 3 days", "a week from monday", "4 march", "fri
// march 4th 2027", "the 15th" or "end of the month". A weekday is the first from
// today on, and with "next" the first after today. So is a day with no month or no
// year. A week starts on Monday.
func ScanDay(words []string, today Date) (Date, int, error) {
	if len(words) == 0 {
		return Date{}, 0, nil
	}
	for _, named := range [...]struct {
		days    int
		phrases []string
	}{
		{0, []string{"today"}},
		{1, []string{"tomorrow", "tmrw", "tmr", "tmw", "tomorow", "tommorow", "tommorrow"}},
		{2, []string{"the day after tomorrow", "day after tomorrow"}},
		{-1, []string{"yesterday"}},
	} {
		if n := Prefix(words, named.phrases...); n > 0 {
			return today.AddDays(named.days), n, nil
		}
	}
	if date, n := scanEnd(words, today); n > 0 {
		return date, n, nil
	}
	if span, n := ScanSpan(after(words, "in")); n > 0 && span.OnCalendar {
		return span.After(today), 1 + n + Prefix(words[1+n:], "time", "from now"), nil
	}
	if span, n := ScanSpan(words); n > 0 && span.OnCalendar {
		if Prefix(words[n:], "from now") > 0 {
			return span.After(today), n + 2, nil
		}
		if Prefix(words[n:], "from")+Prefix(words, "a week on", "a fortnight on") > 0 {
			if from, used, err := ScanDay(words[n+1:], today); used > 0 {
				return span.After(from), n + 1 + used, err
			}
		}
	}
	if date, n, err := scanWeekday(words, today); n > 0 || err != nil {
		return date, n, err
	}
	return scanDate(words, today)
}

// scanEnd reads the last day of a month or of the year.
func scanEnd(words []string, today Date) (Date, int) {
	lead := Prefix(words, "the end of", "end of", "the last day of", "last day of")
	rest := words[lead:]
	lastOf := func(year int, month time.Month) Date { return DateOf(Date{year, month + 1, 0}.Wall()) }
	switch {
	case words[0] == "eom":
		return lastOf(today.Year, today.Month), 1
	case lead == 0 || len(rest) == 0:
		return Date{}, 0
	case Month(rest[0]) != 0:
		year, used := scanYear(rest[1:])
		if used == 0 {
			if year = today.Year; Month(rest[0]) < today.Month {
				year++
			}
		}
		return lastOf(year, Month(rest[0])), lead + 1 + used
	}
	if n := Prefix(rest, "month", "the month", "this month"); n > 0 {
		return lastOf(today.Year, today.Month), lead + n
	}
	if n := Prefix(rest, "next month"); n > 0 {
		return lastOf(today.Year, today.Month+1), lead + n
	}
	if n := Prefix(rest, "year", "the year", "this year"); n > 0 {
		return lastOf(today.Year, time.December), lead + n
	}
	return Date{}, 0
}

// scanWeekday reads a weekday with whatever says which one: its week, or its date.
func scanWeekday(words []string, today Date) (Date, int, error) {
	lead := Prefix(words, "next week on", "next week", "next")
	if lead == len(words) {
		return Date{}, 0, nil
	}
	weekday, ok := Weekday(words[lead])
	if !ok {
		return Date{}, 0, nil
	}
	rest, nextWeek := words[lead+1:], today.AddDays(1).Next(time.Monday).Next(weekday)
	if n := Prefix(rest, "next week", "of next week"); lead > 1 || lead == 0 && n > 0 {
		return nextWeek, lead + 1 + n, nil
	}
	if n := Prefix(rest, "this week"); lead == 0 && n > 0 {
		return nextWeek.AddDays(-7), 1 + n, nil
	}
	date, n, err := scanDate(rest, today)
	if n == 0 && err == nil && len(rest) > 0 && Ordinal(rest[0]) > 0 && Prefix(rest[1:], "floor") == 0 {
		date, n = today.nextNumbered(Ordinal(rest[0])), 1
	}
	switch {
	case err != nil:
		return Date{}, 0, err
	case n > 0 && date.Wall().Weekday() != weekday:
		return Date{}, 0, fmt.Errorf("%s is a %s, not a %s: give the date alone", date, date.Wall().Weekday(), weekday)
	case n > 0:
		return date, lead + 1 + n, nil
	}
	return today.AddDays(lead).Next(weekday), lead + 1, nil
}

// scanDate reads a day that is named by its number.
func scanDate(words []string, today Date) (Date, int, error) {
	if len(words) == 0 {
		return Date{}, 0, nil
	}
	if iso := strings.ReplaceAll(words[0], "/", "-"); looksISO(iso) {
		date, err := ParseDate(iso)
		return date, 1, err
	}
	if looksNumeric(words[0]) {
		return Date{}, 0, fmt.Errorf("%q is ambiguous: write year-month-day, as in 2027-03-04 or 2027-03-04T10:00", words[0])
	}
	the := Prefix(words, "the")
	if date, n, err := scanMonthDay(words[the:], today); n > 0 || err != nil {
		return date, the + n, err
	}
	if the == 0 || len(words) < 2 || Ordinal(words[1]) == 0 {
		return Date{}, 0, nil
	}
	n := Prefix(words[2:], "of next month", "next month")
	if n > 0 {
		today = DateOf(Date{today.Year, today.Month + 1, 1}.Wall())
	}
	date := today.nextNumbered(Ordinal(words[1]))
	if n > 0 && date.Month != today.Month {
		return Date{}, 0, errNotOnCalendar(words[:2+n])
	}
	return date, 2 + n, nil
}

// nextNumbered is the first date from d on that is this day of its month.
func (d Date) nextNumbered(day int) Date {
	for d.Day != day {
		d = d.AddDays(1)
	}
	return d
}

// Next is the first date from d on that falls on weekday.
func (d Date) Next(weekday time.Weekday) Date {
	return d.AddDays(int(weekday-d.Wall().Weekday()+7) % 7)
}

// Weekday reads a weekday's name or its usual abbreviation, in lower case.
func Weekday(word string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if name := weekday.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return weekday, true
		}
	}
	switch word {
	case "tues":
		return time.Tuesday, true
	case "weds":
		return time.Wednesday, true
	case "thur", "thurs":
		return time.Thursday, true
	}
	return 0, false
}

func scanMonthDay(words []string, today Date) (Date, int, error) {
	if len(words) < 2 {
		return Date{}, 0, nil
	}
	used := 2 + min(len(words)-2, Prefix(words[1:], "of", "the"))
	date := Date{today.Year, Month(words[0]), DayNumber(words[used-1])}
	if date.Month == 0 {
		date.Month, date.Day = Month(words[used-1]), DayNumber(words[0])
	} else if _, used := ScanClock(words[1:]); used > 0 {
		return Date{}, 0, nil // "may 5 pm"
	}
	if date.Month == 0 || date.Day == 0 {
		return Date{}, 0, nil
	}
	from, years := today, 9 // 29 February can be eight years away
	if year, n := scanYear(words[used:]); n > 0 {
		date.Year, used, from, years = year, used+n, Date{}, 1
	}
	for range years {
		if DateOf(date.Wall()) == date && date.Compare(from) >= 0 {
			return date, used, nil
		}
		date.Year++
	}
	return Date{}, 0, errNotOnCalendar(words[:used])
}

func errNotOnCalendar(words []string) error {
	return fmt.Errorf("%q is not on the calendar: write a date such as 2027-03-04", strings.Join(words, " "))
}

func scanYear(words []string) (year, used int) {
	if len(words) > 0 {
		if year, ok := number(words[0]); ok && year >= 1900 && year < 2200 {
			return year, 1
		}
	}
	return 0, 0
}

// Month reads a month's name or its usual abbreviation, or returns 0.
func Month(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return month
		}
	}
	if word == "sept" {
		return time.September
	}
	return 0
}

// DayNumber reads a day of the month, such as 4 or 4th, or returns 0.
func DayNumber(word string) int {
	if n, ok := number(word); ok && n <= 31 {
		return n
	}
	return Ordinal(word)
}

// Ordinal reads 1st to 31st, or returns 0.
func Ordinal(word string) int {
	digits := strings.TrimRight(word, "stndrh")
	switch n, _ := number(digits); word[len(digits):] {
	case "st", "nd", "rd", "th":
		if n <= 31 {
			return n
		}
	}
	return 0
}

// ScanClock reads a time of day, as the time since midnight on the clock's
// face: 17:00, 9:30:15, 5pm, "5:30 pm" or noon. A bare number is not one.
func ScanClock(words []string) (time.Duration, int) {
	if len(words) == 0 {
		return 0, 0
	}
	text, used := words[0], 1
	if text == "noon" || text == "midday" {
		return 12 * time.Hour, 1
	}
	if len(words) > 1 && (words[1] == "am" || words[1] == "pm") {
		text, used = text+words[1], 2
	}
	for _, layout := range [...]string{"15:04", "15:04:05", "3pm", "3:04pm", "3.04pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(DateOf(t).Wall()), used
		}
	}
	return 0, 0
}

// IsDay reports whether text is a day and nothing more.
func IsDay(text string, today Date) bool {
	words := strings.Fields(strings.ToLower(text))
	_, used, _ := ScanDay(words, today)
	return used > 0 && used == len(words)
}

// IsClock reports whether text is a time of day and nothing more.
func IsClock(text string) bool {
	words := strings.Fields(strings.ToLower(text))
	_, used := ScanClock(words)
	return used > 0 && used == len(words)
}

func scanAtClock(words []string) (time.Duration, int) {
	if clock, used := ScanClock(after(words, "at")); used > 0 {
		return clock, used + 1
	}
	return ScanClock(words)
}

// after returns the rest of words if they start with first, and otherwise nil.
func after(words []string, first string) []string {
	if len(words) == 0 || words[0] != first {
		return nil
	}
	return words[1:]
}

func number(word string) (int, bool) {
	n, err := strconv.ParseUint(word, 10, 16)
	if err != nil {
		return 0, false
	}
	return int(n), true
}

// numbers splits word into three numbers at sep.
func numbers(word, sep string) ([]string, bool) {
	parts := strings.SplitN(word, sep, 4)
	for _, part := range parts {
		if _, ok := number(part); !ok {
			return nil, false
		}
	}
	return parts, len(parts) == 3
}

func looksISO(word string) bool {
	parts, ok := numbers(word, "-")
	return ok && len(parts[0]) == 4 && len(parts[1]) <= 2 && len(parts[2]) <= 2
}

// looksNumeric finds dates such as 03/04/27 and 3.4.2027, which countries read
// differently. It leaves a version such as 1.2.10 alone.
func looksNumeric(word string) bool {
	for _, sep := range [...]string{"/", "-", "."} {
		if parts, ok := numbers(word, sep); ok && len(parts[0]) <= 2 && len(parts[1]) <= 2 {
			padded := len(parts[0]) == 2 && len(parts[1]) == 2
			return len(parts[2]) == 4 || len(parts[2]) == 2 && (sep != "." || padded)
		}
	}
	return false
}
