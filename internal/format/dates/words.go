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
// friday", "in 3 days", "4 march" or "march 4th 2027". A weekday is the first
// from today on, and with "next" the first after today. A day and month with no
// year is the first from today on.
func ScanDay(words []string, today Date) (Date, int, error) {
	if len(words) == 0 {
		return Date{}, 0, nil
	}
	switch word := words[0]; {
	case word == "today":
		return today, 1, nil
	case word == "tomorrow":
		return today.AddDays(1), 1, nil
	case word == "yesterday":
		return today.AddDays(-1), 1, nil
	case looksISO(word):
		date, err := ParseDate(word)
		return date, 1, err
	case looksNumeric(word):
		return Date{}, 0, fmt.Errorf("%q is ambiguous: write year-month-day, as in 2027-03-04 or 2027-03-04T10:00", word)
	}
	if weekday, ok := Weekday(words[0]); ok {
		return today.Next(weekday), 1, nil
	}
	if rest := after(words, "next"); len(rest) > 0 {
		if weekday, ok := Weekday(rest[0]); ok {
			return today.AddDays(1).Next(weekday), 2, nil
		}
	}
	if span, used := ScanSpan(after(words, "in")); used > 0 && inDays(span, words[used]) {
		return today.AddDays(int(span / day)), used + 1, nil
	}
	return scanMonthDay(words, today)
}

// inDays reports whether a span that ends with the word last counts days on the
// calendar. "24 hours" does not.
func inDays(span time.Duration, last string) bool {
	return span%day == 0 && !strings.ContainsAny(last, "hm")
}

// Next is the first date from d on that falls on weekday.
func (d Date) Next(weekday time.Weekday) Date {
	return d.AddDays(int(weekday-d.Wall().Weekday()+7) % 7)
}

// Weekday reads a weekday's full name in lower case.
func Weekday(word string) (time.Weekday, bool) {
	weekday, ok := ShortWeekday(word[:min(3, len(word))])
	return weekday, ok && strings.EqualFold(word, weekday.String())
}

// ShortWeekday reads the first three letters of a weekday. Some are ordinary
// words too, so it suits only places where a weekday is expected.
func ShortWeekday(word string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if strings.EqualFold(word, weekday.String()[:3]) {
			return weekday, true
		}
	}
	return 0, false
}

func scanMonthDay(words []string, today Date) (Date, int, error) {
	if len(words) < 2 {
		return Date{}, 0, nil
	}
	date := Date{today.Year, month(words[0]), ordinal(words[1])}
	if date.Month == 0 {
		date.Month, date.Day = month(words[1]), ordinal(words[0])
	} else if _, used := ScanClock(words[1:]); used > 0 {
		return Date{}, 0, nil // "may 5 pm"
	}
	if date.Month == 0 || date.Day == 0 {
		return Date{}, 0, nil
	}
	used, from, years := 2, today, 9 // 29 February can be eight years away
	if len(words) > 2 && len(words[2]) == 4 {
		if year, ok := number(words[2]); ok && year >= 1900 && year < 2200 {
			date.Year, used, from, years = year, 3, Date{}, 1
		}
	}
	for range years {
		if DateOf(date.Wall()) == date && date.Compare(from) >= 0 {
			return date, used, nil
		}
		date.Year++
	}
	return Date{}, 0, fmt.Errorf("%q is not on the calendar: write a date such as 2027-03-04", strings.Join(words[:used], " "))
}

func month(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return month
		}
	}
	return 0
}

// ordinal reads a day of the month, such as 4 or 4th, or returns 0.
func ordinal(word string) int {
	digits := strings.TrimRight(word, "stndrh")
	switch n, _ := number(digits); word[len(digits):] {
	case "", "st", "nd", "rd", "th":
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
	if text == "noon" {
		return 12 * time.Hour, 1
	}
	if len(words) > 1 && (words[1] == "am" || words[1] == "pm") {
		text, used = text+words[1], 2
	}
	for _, layout := range [...]string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(DateOf(t).Wall()), used
		}
	}
	return 0, 0
}

func scanAtClock(words []string) (time.Duration, int) {
	if clock, used := ScanClock(after(words, "at")); used > 0 {
		return clock, used + 1
	}
	return ScanClock(words)
}

// ScanSpan reads a span as ParseOffset does, or in words, such as "15 minutes".
func ScanSpan(words []string) (time.Duration, int) {
	if len(words) == 0 {
		return 0, 0
	}
	text, used := words[0], 1
	if _, ok := number(text); ok && len(words) > 1 {
		word := strings.TrimSuffix(words[1], "s")
		for _, unit := range units() {
			if word == unit.word || word == "min" && unit.length == time.Minute {
				text, used = text+unit.letter, 2
			}
		}
	}
	span, err := ParseOffset(text)
	if err != nil {
		return 0, 0
	}
	return span, used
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
