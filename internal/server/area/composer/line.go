package composer

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
)

// line is a parsed line of text, before it becomes a Task or an event.
type line struct {
	words
	// now is in the zone that the line is read in.
	now time.Time
	// taskOnly keeps words in the title if only an event could use them.
	taskOnly  bool
	timing    *timing
	tags      []tagindex.Tag
	priority  int
	reminders []reminder
	// dayInTitle holds words that were left in the title but could have been a day.
	dayInTitle string
}

// A reminder is a span before the start or, if at is set, a time of its own.
type reminder struct {
	before time.Duration
	at     *timing
}

func readLine(text string, now time.Time, taskOnly bool) (*line, error) {
	w, err := split(text)
	if err != nil {
		return nil, err
	}
	l := &line{words: w, now: now, taskOnly: taskOnly, tags: []tagindex.Tag{}}
	for i := 0; i < len(l.keys); {
		used, err := l.readLabel(i)
		if used == 0 && err == nil {
			used, err = l.readReminder(i)
		}
		if used == 0 && err == nil {
			used, err = l.readTiming(i)
		}
		if err != nil {
			return nil, err
		}
		i += max(used, 1)
	}
	if t := l.timing; t != nil && !t.hasDay() && !t.repeats() && l.dayInTitle != "" {
		return nil, errAmbiguous("%q may be the day or part of the title: write the day beside the time", l.dayInTitle)
	}
	return l, nil
}

// isTag reports whether key is a tag. "#12" and "#" are not, and stay in the title.
func isTag(key string) bool {
	return strings.HasPrefix(key, "#") && strings.ContainsFunc(key, unicode.IsLetter)
}

func priorityOf(key string) int { return slices.Index([]string{"!low", "!medium", "!high"}, key) + 1 }

func (l *line) readLabel(i int) (int, error) {
	switch key := l.keys[i]; {
	case isTag(key):
		tag, err := tagindex.Parse(key)
		if err != nil {
			return 0, err
		}
		if !slices.Contains(l.tags, tag) {
			l.tags = append(l.tags, tag)
		}
	case priorityOf(key) == 0:
		return 0, nil
	case l.priority != 0:
		return 0, errAmbiguous("the text has two priorities")
	default:
		l.priority = priorityOf(key)
	}
	l.mark(i, 1, labelWord)
	return 1, nil
}

// readReminder reads "remind 15m", "remind me 2 hours before" or "remind friday 9am".
func (l *line) readReminder(i int) (int, error) {
	r, used, err := l.scanReminder(i)
	if used > 0 {
		l.reminders = append(l.reminders, r)
		l.mark(i, used, detailWord)
	}
	return used, err
}

func (l *line) scanReminder(i int) (reminder, int, error) {
	if l.key(i) != "remind" {
		return reminder{}, 0, nil
	}
	lead := 1 + skip(l.keys[i+1:], "me")
	rest := l.keys[i+lead:]
	if span, used := dates.ScanSpan(rest); used > 0 {
		return reminder{before: span}, lead + used + skip(rest[used:], "before"), nil
	}
	at, used, err := scanTiming(rest, l.now, false)
	if err != nil {
		return reminder{}, 0, errAmbiguous("%v", err)
	}
	if !at.hasTime() || at.needsEvent() {
		return reminder{}, 0, nil
	}
	return reminder{at: &at}, lead + used, nil
}

// readTiming consumes a whole run of timing words, and returns its length whether
// it was taken as the timing or left in the title.
func (l *line) readTiming(i int) (int, error) {
	if _, short := dates.ShortWeekday(l.keys[i]); short && l.key(i-1) == "the" {
		return 0, nil
	}
	end := i
	for end < len(l.keys) && !l.startsDetail(end) {
		end++
	}
	t, used, err := scanTiming(l.keys[i:end], l.now, !l.taskOnly)
	switch {
	case err != nil:
		return 0, errAmbiguous("%v", err)
	case used == 0 || l.taskOnly && t.needsEvent() || !l.isTiming(t, i, i+used, end):
		if !t.date.IsZero() || t.repeats() {
			l.dayInTitle = strings.Join(l.typed[i:i+used], " ")
		}
		return used, nil
	case l.timing != nil && !t.merge(*l.timing):
		return 0, errAmbiguous("the text says when twice, the second time with %q", strings.Join(l.typed[i:i+used], " "))
	}
	if err := l.checkNeighbours(t, i-1, i+used); err != nil {
		return 0, err
	}
	l.timing = &t
	l.mark(i, used, detailWord)
	if !slices.Contains(l.roles, locationWord) {
		l.markLocation(i+used, end)
	}
	return used, nil
}

func (l *line) startsDetail(i int) bool {
	_, used, _ := l.scanReminder(i) // readReminder reports the error
	return used > 0 || isTag(l.keys[i]) || priorityOf(l.keys[i]) > 0
}

// isTiming tells the timing in "Call tomorrow about the car" from the title
// words in "Read Friday Night Lights", "Tickets for friday" and "Read John 3:16".
// The run is from start to stop, in a phrase that lasts until end.
func (l *line) isTiming(t timing, start, stop, end int) bool {
	switch l.key(start - 1) {
	case "the", "a", "of", "for", "last", "about", "since", "until", "before", "after", "to":
		return false
	}
	if stop == start+1 && t.hasClock && !t.hasEnd && strings.Index(l.keys[start], ":") == 1 && !strings.HasSuffix(l.keys[start], "m") {
		return false
	}
	return stop == end || startsPhrase(l.keys[stop]) ||
		t.hasTime() && l.keys[start] != "in" && (t.hasDay() || t.repeats() || l.keys[start] == "at")
}

func startsPhrase(key string) bool {
	return slices.Contains([]string{"at", "in", "on", "with", "about", "for", "to", "re"}, key) || strings.HasPrefix(key, "@")
}

// checkNeighbours refuses a time beside words that would change its meaning but
// cannot be read, as leaving them in the title would give the wrong instant.
func (l *line) checkNeighbours(t timing, before, after int) error {
	if !t.hasTime() {
		return nil
	}
	if l.key(after) != "" && looksLikeZone(strings.TrimRight(l.typed[after], ",.;")) {
		return fault.Invalidf("%q looks like a time zone, which the text cannot set", l.typed[after]).
			Hint("give the zone as tz, such as America/Los_Angeles, or put the word in double quotes")
	}
	if l.key(after) == "on" {
		after++
	}
	for _, key := range [...]string{l.key(before), l.key(after)} {
		if t.hasClock && t.clock < 12*time.Hour && slices.Contains([]string{"tonight", "evening", "afternoon"}, key) {
			return errAmbiguous("%q is beside a time in the morning: add pm, or use the 24-hour clock", key)
		}
		if !t.hasDay() && looksLikeDay(key) {
			return errAmbiguous("%q is ambiguous as a day: write year-month-day, as in 2027-03-04", key)
		}
	}
	return nil
}

func looksLikeZone(word string) bool {
	if _, err := dates.Zone(word); err == nil && strings.Contains(word, "/") {
		return true
	}
	return slices.Contains(strings.Fields("UTC GMT BST CET CEST IST JST AEST AEDT ET EST EDT CST CDT MST MDT PT PST PDT"), word)
}

// looksLikeDay finds 3/4, 4th, and the "week" of "next week".
func looksLikeDay(key string) bool {
	rest := strings.TrimLeft(key, "0123456789")
	if rest == key {
		return key == "week" || key == "weekend" || key == "month"
	}
	return slices.Contains([]string{"/", "st", "nd", "rd", "th"}, strings.TrimRight(rest, "0123456789"))
}

// markLocation marks an "at" right after the timing, and the rest of its phrase.
func (l *line) markLocation(at, end int) {
	stop := at + 1
	for stop < end && (!startsPhrase(l.keys[stop]) || skip(l.keys[stop:], "in", "on") > 0) {
		stop++
	}
	if l.key(at) == "at" && stop > at+1 {
		l.mark(at, stop-at, locationWord)
	}
}

func errAmbiguous(format string, args ...any) error {
	return fault.Invalidf(format, args...).Hint("put words that belong to the title in double quotes")
}
