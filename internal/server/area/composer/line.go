package composer

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
)

// anchors are the parts that say when by themselves. The others only add to them.
const anchors = when.Day | when.Days | when.Time | when.Repeat

// line is a parsed line of text, before it becomes a Task or an event.
type line struct {
	words
	timing    when.Timing
	tags      []tagindex.Tag
	priority  int
	reminders []reminder
}

// A reminder is a span before the start or, if at is set, a time of its own.
type reminder struct {
	before time.Duration
	at     *when.Timing
}

// readLine adds what text says to the timing that is given.
func readLine(text string, given when.Timing) (*line, error) {
	w, err := when.Split(text)
	if err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	l := &line{words: words{w, make([]role, len(w.Keys))}, timing: given, tags: []tagindex.Tag{}}
	// Labels and reminders go first, since they end the phrase before them.
	for _, read := range []func(int) (int, error){l.readLabel, l.readReminder, l.readTiming} {
		for i := 0; i < len(l.Keys); {
			used := 0
			if l.roles[i] == titleWord {
				if used, err = read(i); err != nil {
					return nil, err
				}
			}
			i += max(used, 1)
		}
	}
	l.markLocation()
	return l, nil
}

// tagOf returns the tag that key gives, as "#home" or in Taskwarrior's ways, or "". "#12"
// and "+44" give none, and stay in the title.
func tagOf(key string) string {
	for _, prefix := range [...]string{"#", "+", "project:", "proj:", "pro:"} {
		if tag, found := strings.CutPrefix(key, prefix); found && strings.ContainsFunc(tag, unicode.IsLetter) && (prefix != "+" || !startsWithDigit(tag)) {
			return tag
		}
	}
	return ""
}

func priorityOf(key string) int {
	key = strings.Replace(key, "pri:", "priority:", 1)
	return max(slices.Index([]string{"!low", "!medium", "!high"}, key), slices.Index([]string{"priority:l", "priority:m", "priority:h"}, key)) + 1
}

func (l *line) readLabel(i int) (int, error) {
	switch key := l.Keys[i]; {
	case strings.HasPrefix(l.Typed[i], " ("):
		return 0, nil
	case tagOf(key) != "":
		tag, err := tagindex.Parse(tagOf(key))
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

// readReminder reads "remind 15m", "remind me 2 hours and 1 day before" or "remind
// friday 9am". With "reminder" or "alert", only a span counts.
func (l *line) readReminder(i int) (int, error) {
	keys := l.phrase(i)
	used := dates.Prefix(keys, "remind me", "remind", "reminder", "alert")
	if used == 0 {
		return 0, nil
	}
	had := len(l.reminders)
	for and := 0; ; and = dates.Prefix(keys[used:], "and", "&") {
		span, n := dates.ScanSpan(keys[used+and:])
		if n == 0 || span.Months > 0 {
			break
		}
		l.reminders, used = append(l.reminders, reminder{before: span.Length}), used+and+n
		used += dates.Prefix(keys[used:], "before", "earlier", "ahead", "in advance", "prior")
	}
	if len(l.reminders) == had {
		at := when.Timing{Now: l.timing.Now, Task: true}
		n, err := at.Scan(keys[used:])
		if err != nil {
			return 0, errAmbiguous("%v", err)
		}
		// "Remind me tomorrow at 9 to call" is a title with its due time.
		if keys[0] != "remind" || i == 0 || n == 0 {
			return 0, nil
		}
		if !at.Has(when.Time|when.PartOfDay) || at.Repeats() {
			return 0, errAmbiguous("the reminder %q needs one time: write one such as 'remind 15m' or 'remind friday 9am'", l.text(i, used+n))
		}
		l.reminders, used = append(l.reminders, reminder{at: &at}), used+n
	}
	l.mark(i, used, reminderWord)
	return used, nil
}

// readTiming consumes a whole run of timing words, and returns its length whether
// it was taken as the timing or left in the title.
func (l *line) readTiming(i int) (int, error) {
	keys := l.phrase(i)
	if l.isOrdinaryWord(i) {
		return 0, nil
	}
	run := when.Timing{Now: l.timing.Now, Task: l.timing.Task}
	used, err := run.Scan(keys)
	if err != nil {
		return 0, errAmbiguous("%v", err)
	}
	if used == 0 && l.timing.Has(anchors) && isOneOf(keys[0], "until till til for except") {
		// These can add to a timing that a place has interrupted.
		more := l.timing
		if n, err := more.Scan(keys); n > 0 && err == nil && l.endsPhrase(i+n) {
			l.timing = more
			l.mark(i, n, timingWord)
			return n, nil
		}
	}
	if used == 0 || !l.isTiming(&run, i, i+used) {
		return used, nil
	}
	if n, err := l.timing.Scan(keys[:used]); n < used || err != nil {
		return 0, errAmbiguous("the text says when twice, the second time with %q", l.text(i, used))
	}
	l.mark(i, used, timingWord)
	return used, nil
}

// isOrdinaryWord finds the days that are something else: "the sun", "SAT", "Black Friday".
func (l *line) isOrdinaryWord(i int) bool {
	key, before := l.key(i), l.key(i-1)
	if _, isWeekday := dates.Weekday(key); !isWeekday {
		return false
	}
	switch key {
	case "sun":
		found, _ := when.StartsWithTime(l.Keys[i+1:])
		return isOneOf(before, determiners) || !found && !when.IsPartOfDay(l.key(i+1)) && !isOneOf(l.key(i+1), "at - to") && dates.DayNumber(l.key(i+1))+int(dates.Month(l.key(i+1))) == 0
	case "sat", "wed":
		return isOneOf(before, determiners) || l.text(i, 1) == "SAT"
	}
	return isOneOf(before, "black cyber good easter palm ash shrove maundy") && l.isCapitalised(i-1)
}

// isTiming tells the timing in "Call tomorrow about the car" from the title
// words in "Read Friday Night Lights", "Tickets for friday" and "Read John 3:16".
// The run is from start to stop.
func (l *line) isTiming(run *when.Timing, start, stop int) bool {
	first := l.key(start)
	_, doubtful := when.StartsWithTime(l.Keys[start:])
	switch {
	case !run.Has(anchors):
		standsAlone := run.Has(when.AllDay) && l.timing.Task || run.Has(when.LastDay) && !l.timing.Task || first == "in" && run.Has(when.PartOfDay) && !l.timing.Task
		return l.endsPhrase(stop) && (l.timing.Has(anchors) || standsAlone)
	case l.isFree(start-1) && isOneOf(l.key(start-1), topics+" "+determiners+" "+modifiers) && !isOneOf(first, "every each at on"):
		return false
	case l.isName(start, stop):
		return false
	case stop == start+1 && doubtful && strings.Index(first, ":") == 1:
		return false
	case l.endsPhrase(stop), isOneOf(l.key(stop), "before after if when so because then"):
		return true
	case run.Has(when.Days) && dates.Ordinal(l.key(stop-1)) > 0, first == "in", when.IsRepeatWord(l.key(stop-1)) && stop == start+1:
		return false // "on the 3rd floor", "in 5m cable", "weekly report"
	case !run.Has(when.Time|when.Repeat) && isOneOf(l.key(stop-1), "sun sat wed"):
		return false // "on sun exposure"
	case run.Has(when.Time):
		return run.Has(when.Day|when.Days|when.Repeat) || isOneOf(first, "at @ from") || start == 0 && !doubtful
	}
	return isOneOf(first, "today tomorrow tonight on by due this next every each")
}

// isName reports whether a run is part of a name, as in "Saturday Night Fever".
func (l *line) isName(start, stop int) bool {
	for i := start; i <= stop; i++ {
		if !l.isCapitalised(i) {
			return false
		}
	}
	return !l.endsPhrase(stop)
}

// markLocation marks the first "at" that is right after the timing, and the rest of
// its phrase.
func (l *line) markLocation() {
	for at := 1; at < len(l.Keys); at++ {
		if l.roles[at-1] != timingWord || !l.isFree(at) || !isOneOf(l.key(at), "at @") {
			continue
		}
		stop := at + 1
		for l.isFree(stop) && (!when.StartsPhrase(l.key(stop)) || isOneOf(l.key(stop), "in on") || l.Typed[stop] == "-") {
			stop++
		}
		if stop > at+1 {
			l.mark(at, stop-at, locationWord)
			return
		}
	}
}

// habit finds the words that make one half of the day unlikely.
func (l *line) habit() when.Habit {
	for _, key := range l.Keys {
		if isOneOf(key, "dinner supper drinks party movie movies film cinema concert gig theatre theater pub bar bed bedtime night evening club show") {
			return when.Late
		}
		if isOneOf(key, "wake alarm breakfast flight airport taxi sunrise morning") {
			return when.Early
		}
	}
	return when.NoHabit
}

func errAmbiguous(format string, args ...any) error {
	return fault.Invalidf(format, args...).Hint("put words that belong to the title in double quotes")
}
