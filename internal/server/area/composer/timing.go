package composer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

// timing is the date, time and recurrence given by one run of consecutive words.
type timing struct {
	date dates.Date
	// instant is set in place of date and clock by an ISO time or by "in 2h".
	instant          time.Time
	clock, end       time.Duration
	hasClock, hasEnd bool
	span             time.Duration
	repeat           repeat
}

func (t timing) hasDay() bool  { return !t.date.IsZero() || !t.instant.IsZero() }
func (t timing) hasTime() bool { return t.hasClock || !t.instant.IsZero() }
func (t timing) repeats() bool { return t.repeat.frequency != "" }

// needsEvent reports whether a Task could not hold this.
func (t timing) needsEvent() bool { return t.hasEnd || t.span > 0 || t.repeats() }

// merge merges another timing into t. It reports false if both set the same part.
func (t *timing) merge(other timing) bool {
	if t.hasDay() && other.hasDay() || t.hasTime() && other.hasTime() || t.repeats() && other.repeats() || t.span > 0 && other.span > 0 {
		return false
	}
	t.date, t.instant, t.span = cmp.Or(t.date, other.date), cmp.Or(t.instant, other.instant), t.span+other.span
	if other.hasClock {
		t.clock, t.end, t.hasClock, t.hasEnd = other.clock, other.end, true, other.hasEnd
	}
	if other.repeats() {
		t.repeat = other.repeat
	}
	return true
}

// scanTiming reads the run that keys start with. It has each part at most once,
// in any order. A length counts only after another part, and only with spans.
func scanTiming(keys []string, now time.Time, spans bool) (t timing, used int, err error) {
	for {
		rest, n := keys[used:], 0
		if !t.repeats() {
			t.repeat, n = scanRepeat(rest)
		}
		if n == 0 && !t.hasTime() {
			n = t.scanClock(rest)
		}
		if n == 0 && !t.hasDay() {
			n, err = t.scanDay(rest, now)
		}
		if n == 0 && err == nil && t.repeats() && t.repeat.until.IsZero() && skip(rest, "until") > 0 {
			if t.repeat.until, n, err = dates.ScanDay(rest[1:], dates.DateOf(now)); n > 0 {
				n++
			}
		}
		if n == 0 && spans && used > 0 && t.span == 0 && !t.hasEnd && skip(rest, "for") > 0 {
			if span, length := dates.ScanSpan(rest[1:]); span > 0 {
				t.span, n = span, length+1
			}
		}
		if n == 0 || err != nil {
			return t, used, err
		}
		used += n
	}
}

func (t *timing) scanDay(keys []string, now time.Time) (int, error) {
	lead := skip(keys, "due")
	lead += skip(keys[lead:], "on", "by", "this", "starting", "from", "at")
	keys = keys[lead:]
	if len(keys) == 0 {
		return 0, nil
	}
	today := dates.DateOf(now)
	if weekday, ok := dates.ShortWeekday(keys[0]); ok {
		// "sun" and "sat" are days only beside a time, or in a closing "on sat".
		if t.hasClock && len(keys) == 1 || new(timing).scanClock(keys[1:]) > 0 || lead > 0 && len(keys) == 1 {
			t.date = today.Next(weekday)
			return lead + 1, nil
		}
	}
	date, used, err := dates.ScanDay(keys, today)
	if used > 0 || err != nil {
		t.date = date
		return lead + used, err
	}
	if t.hasClock {
		return 0, nil
	}
	moment, used, err := dates.Scan(keys, now, now.Location())
	if used == 0 {
		return 0, err
	}
	t.instant = moment.Time
	return lead + used, nil
}

// scanClock reads a time of day or two: "at 5pm", "10:00-11:00", "9-11am",
// "from 9am to noon".
func (t *timing) scanClock(keys []string) int {
	lead := skip(keys, "due")
	lead += skip(keys[lead:], "at", "by", "from", "starting")
	keys = keys[lead:]
	if len(keys) == 0 {
		return 0
	}
	if first, second, found := strings.Cut(strings.ReplaceAll(keys[0], "–", "-"), "-"); found {
		tail := append([]string{second}, keys[1:min(2, len(keys))]...)
		if used := t.scanRange([]string{first}, tail); used > 0 {
			return lead + used
		}
		return 0
	}
	clock, used := dates.ScanClock(keys)
	if first := max(used, 1); skip(keys[first:], "-", "–", "to", "until") > 0 {
		if more := t.scanRange(keys[:first], keys[first+1:]); more > 0 {
			return lead + first + 1 + more
		}
	}
	if used == 0 {
		return 0
	}
	t.clock, t.hasClock = clock, true
	return lead + used
}

// scanRange reads a start, and an end from the first of keys, which it counts.
// A start with no am or pm takes the end's, unless that would put it later.
func (t *timing) scanRange(start, keys []string) int {
	end, used := dates.ScanClock(keys)
	if used == 0 {
		return 0
	}
	clock, found := dates.ScanClock(start)
	if strings.HasSuffix(keys[used-1], "m") && len(start) == 1 && !strings.HasPrefix(start[0], "0") {
		if morning, n := dates.ScanClock([]string{start[0] + "am"}); n > 0 {
			clock, found = morning, n
			if evening := morning + 12*time.Hour; evening < end || morning >= end {
				clock = evening
			}
		}
	}
	if found == 0 {
		return 0
	}
	t.clock, t.end, t.hasClock, t.hasEnd = clock, end, true, true
	return used
}

// start is the first moment. With no day it is today's, or the rule's first.
func (t timing) start(now time.Time) (dates.Moment, error) {
	date, clock := t.date, t.clock
	if !t.instant.IsZero() {
		if date = dates.DateOf(t.instant); t.repeat.first(date) == date {
			return dates.At(t.instant), nil
		}
		clock = dates.Wall(t.instant).Sub(date.Wall())
	} else if date.IsZero() {
		date = dates.DateOf(now)
	}
	if date = t.repeat.first(date); !t.hasTime() {
		return dates.On(date, now.Location()), nil
	}
	return dates.Local(date, clock, now.Location())
}

// finish is the exclusive end of an event, which lasts an hour or its day unless
// told otherwise. An end that is earlier on the clock is on the next day.
func (t timing) finish(start dates.Moment) (dates.Moment, error) {
	loc := start.Time.Location()
	switch {
	case t.hasEnd && t.span > 0:
		return dates.Moment{}, errors.New("the text has both an end and a length: give one of them")
	case t.hasEnd && t.end < t.clock && t.end+day-t.clock > 12*time.Hour:
		// "11:00-1:00" is as likely to mean lunch as fourteen hours.
		return dates.Moment{}, errors.New("the end is before the start: use am and pm or the 24-hour clock, or a length such as 'for 14h'")
	case t.hasEnd && t.end < t.clock:
		return dates.Local(start.Date.AddDays(1), t.end, loc)
	case t.hasEnd:
		return dates.Local(start.Date, t.end, loc)
	case !start.AllDay:
		return dates.At(start.Time.Add(cmp.Or(t.span, time.Hour))), nil
	case t.span%day != 0:
		return dates.Moment{}, fmt.Errorf("a length of %s needs a time to start from: add one, such as 10:00", dates.FormatOffset(t.span))
	}
	return dates.On(start.Date.AddDays(max(1, int(t.span/day))), loc), nil
}
