package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

const halfDay = 12 * time.Hour

// A form says how much a time of day tells of which half of the day it is in.
type form int

const (
	exact   form = iota // 17:00, 09:30
	twelve              // 5pm
	minutes             // 9:30, which is in the morning unless other words say otherwise
	spoken              // half past 3, 3 o'clock
	bare                // 3, 14.30 or 1430, which may be no time at all
)

// clock is a time of day as it was written.
type clock struct {
	at       time.Duration
	form     form
	midnight bool
	// either is set if it could be am or pm.
	either bool
}

// scanClock reads what dates.ScanClock does, and the looser forms.
func scanClock(words []string) (clock, int) {
	text := word(words, 0)
	if n := dates.Prefix(words, "12 noon", "midnight", "12 midnight"); n > 0 {
		if words[n-1] == "noon" {
			return clock{at: halfDay, form: twelve}, n
		}
		return clock{form: twelve, midnight: true}, n
	}
	if at, n := dates.ScanClock(words); n > 0 {
		if !strings.Contains(text, ":") || strings.HasSuffix(words[n-1], "m") {
			return clock{at: at, form: twelve}, n
		}
		if text[0] == '0' || at >= 13*time.Hour {
			return clock{at: at}, n
		}
		return clock{at: at, form: minutes, either: true}, n
	}
	if at, n := dates.ScanClock([]string{text + "m"}); n > 0 && strings.Contains(text, ":") {
		return clock{at: at, form: twelve}, n // 3:30p
	}
	if at, err := time.Parse("15h04", text); err == nil {
		return clock{at: timeOfDay(at)}, 1
	}
	for _, layout := range [...]string{"15.04", "1504", "15h"} {
		if at, err := time.Parse(layout, text); err == nil && (layout != "1504" || len(text) == 4) {
			return clock{at: timeOfDay(at), form: bare, either: layout == "15.04" && text[0] != '0' && at.Hour() < 13}, 1
		}
	}
	return scanSpoken(words)
}

// scanSpoken reads an hour with no minutes in digits: "3", "three o'clock", "half
// four", "ten past 4" or "quarter to 4 pm".
func scanSpoken(words []string) (clock, int) {
	var past time.Duration
	lead := dates.Prefix(words, "half past", "half", "quarter past", "quarter after", "quarter to", "five past", "ten past", "twenty past", "twenty to")
	if lead > 0 {
		past = time.Duration(map[string]int{"half": 30, "twenty": 20, "quarter": 15, "ten": 10, "five": 5}[words[0]]) * time.Minute
		if words[lead-1] == "to" {
			past = -past
		}
	}
	hour, ok := dates.Count(word(words, lead))
	if !ok || hour < 1 || hour > 23 {
		return clock{}, 0
	}
	c := clock{at: time.Duration(hour)*time.Hour + past, form: bare, either: hour <= 12 && words[lead][0] != '0'}
	used := lead + 1 + dates.Prefix(words[lead+1:], "o'clock", "o’clock", "oclock")
	if used > 1 {
		c.form = spoken
	}
	if at, n := dates.ScanClock([]string{fmt.Sprint(hour), word(words, used)}); n == 2 && at+past >= 0 {
		return clock{at: at + past, form: twelve}, used + 1
	}
	return c, used
}

// isClock reports whether c is a time, given the words after it. A bare number is one
// only if no noun follows, as one does in "at 10 Downing Street".
func isClock(c clock, rest []string) bool {
	if c.form != bare || len(rest) == 0 || StartsPhrase(rest[0]) || IsPartOfDay(rest[0]) {
		return true
	}
	_, n, _ := dates.ScanDay(rest, dates.Date{Year: 2000, Month: 1, Day: 1})
	_, plural := pluralWeekday(rest[0])
	return n > 0 || plural || dates.Prefix(rest, "every", "each", "daily", "weekly", "weekdays", "tonight", "this", "sharp", "from", "until", "starting") > 0
}

// StartsPhrase reports whether a word starts a new phrase, as "with" does.
func StartsPhrase(word string) bool {
	return slices.Contains([]string{"at", "in", "on", "with", "w/", "about", "for", "to", "re", "regarding", "via", "-"}, word) || strings.HasPrefix(word, "@")
}

// IsPartOfDay reports whether a word is "morning" or the like.
func IsPartOfDay(word string) bool {
	return slices.Contains([]string{"morning", "afternoon", "evening", "night"}, strings.TrimSuffix(word, "s"))
}

// StartsWithTime reports whether words start with a time of day, and whether it
// could be a number of something else.
func StartsWithTime(words []string) (found, doubtful bool) {
	c, n := scanClock(words)
	return n > 0, c.form == bare || c.form == minutes
}

// scanTime reads a time of day or two: "at 5pm", "10:00-11:00", "9-11am", "from 9 to
// noon" or "between 2 and 4".
func (t *Timing) scanTime(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "due")
	lead += dates.Prefix(words[lead:], "starting at", "starts at", "at around", "at about", "at", "@", "by", "from", "starting", "between", "around")
	start, n := scanClock(words[lead:])
	if n == 0 {
		return 0, 0, nil
	}
	t.start = start
	used := lead + n
	if joint := word(words, used); isRangeWord(joint) || joint == "and" && words[0] == "between" {
		end, n := scanClock(words[used+1:])
		rest := words[min(len(words), used+1+n):]
		// "pages 10-11" is a range of times only after a day or a preposition.
		if n > 0 && isClock(end, rest) && (start.form != bare || end.form != bare || lead > 0 || t.Has(Day|Days|Repeat)) {
			if dates.Prefix(words[lead:], "five to", "ten to") > 0 && dates.Prefix(words, "from") == 0 {
				return 0, 0, fmt.Errorf("%q could be one time or two: write it in digits, as 4:50pm or 10am-5pm", strings.Join(words[lead:used+1+n], " "))
			}
			t.end = end
			return used + 1 + n, Time | EndTime, nil
		}
	}
	// Without "at", a number is a time only if it is written like one and follows a day.
	looksLikeTime := t.Has(Day|Days|Repeat) && (strings.Contains(words[lead], ".") || len(words[lead]) == 4 && words[lead][0] != '2' || strings.HasSuffix(words[lead], "h") && start.at > halfDay)
	afterAt := lead > 0 && dates.Prefix(words[lead-1:], "at", "@", "around", "about") > 0 || lead > 0 && t.Has(Day|Days|Repeat)
	if words[0] == "between" || !isClock(start, words[used:]) || start.form == bare && !afterAt && !looksLikeTime {
		return 0, 0, nil
	}
	return used + dates.Prefix(words[used:], "sharp"), Time, nil
}

// Habit is the half of the day that the rest of a line suggests, as "dinner" does.
type Habit int

// The habits. One only stops a doubtful reading, and never chooses another.
const (
	NoHabit Habit = iota
	Early
	Late
)

// clocks works out the times of day at which t starts and ends.
func (t *Timing) clocks(habit Habit) (start, end time.Duration, err error) {
	if start, err = t.startClock(habit); err != nil {
		return 0, 0, err
	}
	end = t.end.at
	if t.endsOnLastDay && t.end.either && t.end.form != minutes {
		return 0, 0, errAmOrPm(end)
	}
	// An end with no am or pm is the first after the start, unless both are 24-hour times.
	if t.end.either && !t.endsOnLastDay && (t.end.form != minutes || t.start.form == twelve || start != t.start.at) {
		for end %= halfDay; end <= start; {
			end += halfDay
		}
		end %= day
	}
	return start, end, nil
}

func (t *Timing) startClock(habit Habit) (time.Duration, error) {
	c, part := t.start, strings.TrimSuffix(t.partOfDay, "s")
	morning, late := c.at%halfDay, t.Has(PartOfDay) && part != "morning"
	switch {
	case !t.Has(Time) && !t.Task:
		return 0, fmt.Errorf("the %s has no hour: add a time, such as 9am or 7pm", part)
	case !t.Has(Time):
		return map[string]time.Duration{"morning": 9 * time.Hour, "afternoon": 15 * time.Hour, "evening": 18 * time.Hour, "night": 20 * time.Hour}[part], nil
	case c.midnight:
		return 0, errors.New("midnight could start the day or end it: write 00:00 or 23:59")
	case t.Has(PartOfDay) && (!c.either && late != (c.at >= halfDay) || c.either && part != "afternoon" && morning < 4*time.Hour):
		return 0, fmt.Errorf("%s is not plainly in the %s: give the day, and the time with am or pm", format(c.at), part)
	case !c.either:
		return c.at, nil
	case late:
		return morning + halfDay, nil
	case t.Has(PartOfDay):
		return morning, nil
	case t.Has(EndTime) && t.end.form == twelve && !t.endsOnLastDay:
		// The start takes the end's am or pm, unless that would put it later.
		if morning+halfDay < t.end.at || morning >= t.end.at {
			return morning + halfDay, nil
		}
		return morning, nil
	case c.at >= halfDay, c.form == minutes && t.Has(EndTime) && t.end.form == exact:
		return c.at, nil
	case habit != Late && (c.at >= 9*time.Hour || c.form == minutes && c.at >= 5*time.Hour):
		return c.at, nil
	case habit != Early && c.form != minutes && c.at < 6*time.Hour:
		return c.at + halfDay, nil
	}
	return 0, errAmOrPm(c.at)
}

func errAmOrPm(at time.Duration) error {
	text := strings.TrimSuffix(time.Time{}.Add(at).Format("3:04"), ":00")
	return fmt.Errorf("%s could be am or pm: write %[1]sam or %[1]spm", text)
}

func format(at time.Duration) string { return time.Time{}.Add(at).Format("15:04") }

func timeOfDay(wall time.Time) time.Duration { return wall.Sub(dates.DateOf(wall).Wall()) }
