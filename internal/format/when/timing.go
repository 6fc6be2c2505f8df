// Package when reads the English that says when something happens and how it
// repeats, such as "every other tuesday 7-9pm for 6 weeks".
//
// Scan collects the parts, in any order, and Resolve works out what they mean
// together. Parts that contradict each other, or have two readings, are an error
// that says what to write instead. No part is ever ignored.
package when

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

const day = 24 * time.Hour

// A Part is one kind of thing that words can say. Parts combine as a set.
type Part uint

// The parts of a Timing. Each can be given once.
const (
	Day        Part = 1 << iota // "tomorrow", "4 march"
	Days                        // "mon and wed", "the 1st": those of a repeat, or else the Day
	Time                        // "5pm"
	EndTime                     // "to 6pm"
	LastDay                     // "to friday", "until 1 june"
	PartOfDay                   // "in the evening"
	AllDay                      // "all day"
	Length                      // "for 45 minutes"
	Period                      // "for 6 weeks"
	Repeat                      // "every week"
	Count                       // "6 times"
	Except                      // "except sunday"
	Completion                  // "after completion"
)

// Timing is what words have said so far.
type Timing struct {
	// Now is in the zone that the words are read in.
	Now time.Time
	// Task is set if the words give a due date, which has no end or length.
	Task bool

	has  Part
	date dates.Date
	// yearless is set if date is a day and month with no year.
	yearless bool
	// onDate is set if date is when it happens, and not only where a repeat starts from.
	onDate bool
	// counted is set if date is a span from another day, as in "6 weeks from 11 jan".
	counted bool
	// instant is set in place of date and start by an ISO time or by "in 2h".
	instant    time.Time
	start, end clock
	partOfDay  string
	// lastDay holds words, since which Friday they mean depends on the start.
	lastDay []string
	// endsOnLastDay is set if end is a time on the last day, not on each day.
	endsOnLastDay bool
	length        time.Duration
	period        dates.Span
	repeat
}

// Starting returns a Timing whose start is known already.
func Starting(start dates.Moment, now time.Time) Timing {
	if start.AllDay {
		return Timing{Now: now, has: Day, date: start.Date}
	}
	return Timing{Now: now, has: Day | Time, instant: start.Time}
}

// Has reports whether any of the parts was given.
func (t *Timing) Has(parts Part) bool { return t.has&parts != 0 }

func (t *Timing) today() dates.Date { return dates.DateOf(t.Now) }

// Scan adds the parts that lower-case words start with, and returns how many words
// it used. It stops at a part that t has already.
func (t *Timing) Scan(words []string) (used int, err error) {
	for used < len(words) {
		n, err := t.scanPart(words[used:], used > 0)
		if n == 0 || err != nil {
			return used, err
		}
		used += n
	}
	return used, nil
}

// A scanner reads one part into its Timing, and returns the number of words and the
// parts that they gave.
type scanner func(t *Timing, words []string) (int, Part, error)

// scanPart takes the longest reading, so that "friday 8 jan" is a date and not a
// weekday. Of two that are as long, it takes the earlier scanner's.
func (t *Timing) scanPart(words []string, follows bool) (longest int, _ error) {
	scanners := []scanner{(*Timing).scanRepeat, (*Timing).scanDays, (*Timing).scanDay, (*Timing).scanDayRange,
		(*Timing).scanTime, (*Timing).scanEnd, (*Timing).scanPeriod, (*Timing).scanLimit, (*Timing).scanQualifier}
	if follows {
		scanners = append(scanners, (*Timing).scanPartOfDay)
	}
	best := *t
	for _, scan := range scanners {
		next := *t
		n, parts, err := scan(&next, words)
		if err != nil {
			return 0, err
		}
		if n > longest && !t.Has(parts) {
			next.has |= parts
			longest, best = n, next
		}
	}
	*t = best
	return longest, nil
}

// scanDay reads a day, or an instant that needs no day.
func (t *Timing) scanDay(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "due")
	from := dates.Prefix(words[lead:], "starting from", "starting", "starts", "start", "beginning", "from")
	lead += max(from, dates.Prefix(words[lead:], "by", "at", "between"))
	if words[0] == "start" && !t.Has(Repeat) {
		return 0, 0, nil
	}
	if dates.Prefix(words[lead:], "on in") == 0 { // "Put the oven on in an hour"
		lead += dates.Prefix(words[lead:], "on")
	}
	lead += dates.Prefix(words[lead:], "this coming", "this", "coming", "later")
	words = words[lead:]
	if len(words) == 0 {
		return 0, 0, nil
	}
	date, n, err := dates.ScanDay(words, t.today())
	if n > 0 || err != nil {
		t.date, t.yearless, t.onDate = date, isYearless(words[:n]), from == 0
		t.counted = slices.Contains(words[:n], "from")
		return lead + n, Day, err
	}
	if _, n := dates.ScanClock(words); n > 0 || words[0] == "at" {
		return 0, 0, nil
	}
	moment, n, err := dates.Scan(words, t.Now, t.Now.Location())
	if n == 0 {
		return 0, 0, err
	}
	t.instant = moment.Time
	return lead + n + dates.Prefix(words[n:], "from now", "time"), Day | Time, nil
}

func isYearless(words []string) bool {
	return len(words) > 0 && !slices.Contains(words, "from") && dates.Month(words[len(words)-1])+dates.Month(words[0])+dates.Month(word(words, 1)) != 0 &&
		!slices.ContainsFunc(words, func(w string) bool { n, _ := dates.Count(w); return n > 31 })
}

// scanDayRange reads two days that name their month once: "8-15 jan", "jan 8 to 15".
func (t *Timing) scanDayRange(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "from", "on", "between")
	lead += dates.Prefix(words[lead:], "the")
	words = words[lead:]
	var month, first, last string
	var used int
	if dates.Month(word(words, 0)) != 0 && len(words) > 3 && isRangeWord(words[2]) {
		month, first, last, used = words[0], words[1], words[3], 4
		if _, n := dates.ScanClock(words[3:]); n > 0 || dates.Month(word(words, 4)) != 0 {
			return 0, 0, nil
		}
	} else if len(words) > 3 && isRangeWord(words[1]) {
		used = 2 + dates.Prefix(words[2:], "the")
		first, last = words[0], words[used]
		used += 1 + dates.Prefix(words[used+1:], "of")
		month, used = word(words, used), used+1
	}
	if dates.Month(month) == 0 || dates.DayNumber(first) == 0 || dates.DayNumber(last) <= dates.DayNumber(first) {
		return 0, 0, nil
	}
	year := word(words, used)
	date, n, err := dates.ScanDay([]string{first, month, year}, t.today())
	t.date, t.yearless, t.lastDay = date, n == 2, []string{last, month, year}[:n]
	return lead + used + n - 2, Day | LastDay, err
}

func isRangeWord(w string) bool {
	return slices.Contains([]string{"-", "to", "until", "till", "til", "through", "thru"}, w)
}

// scanEnd reads where a range or a series ends: a day, a time, or both.
func (t *Timing) scanEnd(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "up to", "up until", "through to", "ending on", "ending at", "ending", "ends on", "ends at", "ends")
	if lead == 0 && isRangeWord(words[0]) {
		lead = 1
	}
	// "to" and a dash are too common to start a range by themselves.
	if lead == 0 || dates.Prefix(words, "to", "-") > 0 && !t.Has(Day|Days|Time) {
		return 0, 0, nil
	}
	words = words[lead:]
	end, before := scanClock(words)
	_, n, err := dates.ScanDay(words, t.today())
	if n == 0 && before > 0 && end.form != bare {
		before += dates.Prefix(words[before:], "on")
		_, n, err = dates.ScanDay(words[before:], t.today())
	} else {
		before = 0
	}
	if err != nil || n == 0 {
		end, n := scanClock(words)
		if t.end = end; n == 0 || !t.Has(Time) || !isClock(end, words[n:]) {
			return 0, 0, err
		}
		return lead + n, EndTime, err
	}
	t.lastDay = words[before : before+n]
	used := before + n
	if before == 0 && t.Has(Time) && !t.Has(Repeat|EndTime) {
		at := dates.Prefix(words[used:], "at")
		if end, before = scanClock(words[used+at:]); before > 0 {
			used += at + before
		}
	}
	if before == 0 {
		return lead + used + dates.Prefix(words[used:], "inclusive"), LastDay, nil
	}
	t.end, t.endsOnLastDay = end, true
	return lead + used, LastDay | EndTime, nil
}

// scanPeriod reads "for 45 minutes" or "for the next 6 weeks". How long a Task takes
// is not part of when it is due, so that is left for its title.
func (t *Timing) scanPeriod(words []string) (int, Part, error) {
	lead := dates.Prefix(words, "for the next", "for about", "for around", "for", "lasting")
	span, n := dates.ScanSpan(words[lead:])
	if unit, ok := dates.Unit(word(words, lead)); ok && lead == 3 && t.Repeats() {
		span, n = unit, 1
	}
	switch {
	case n == 0 || span.Length == 0 && span.Months == 0:
	case lead > 0 && span.OnCalendar:
		t.period = span
		return lead + n, Period, nil
	case !t.Task && !span.OnCalendar && (lead > 0 || t.Has(Time)):
		t.length = span.Length
		return lead + n + dates.Prefix(words[lead+n:], "long"), Length, nil
	}
	return 0, 0, nil
}

// scanQualifier reads the parts that are a fixed phrase.
func (t *Timing) scanQualifier(words []string) (int, Part, error) {
	if n := dates.Prefix(words, "all day", "all-day"); n > 0 {
		return n, AllDay, nil
	}
	lead := dates.Prefix(words, "due")
	lead += dates.Prefix(words[lead:], "by")
	if n := dates.Prefix(words[lead:], "eod", "end of day", "end of the day", "the end of the day"); n > 0 && t.Task {
		return lead + n, AllDay, nil
	}
	if dates.Prefix(words[lead:], "tonight", "tonite") > 0 {
		t.date, t.partOfDay = t.today(), "night"
		return lead + 1, Day | PartOfDay, nil
	}
	n := dates.Prefix(words[lead:], "this", "in the", "at")
	if t.partOfDay = word(words, lead+n); n == 0 || !IsPartOfDay(t.partOfDay) {
		return 0, 0, nil
	}
	if words[lead] == "this" {
		t.date = t.today()
		return lead + n + 1, Day | PartOfDay, nil
	}
	return lead + n + 1, PartOfDay, nil
}

// word returns words[i], or "" past their end.
func word(words []string, i int) string {
	if i >= len(words) {
		return ""
	}
	return words[i]
}
