package composer

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
)

// A mention is what words that are left in the title or the place speak of.
type mention int

const (
	nothing mention = iota
	aDay
	aTime
	aLength
	aRepeat
)

func (m mention) advice() string {
	return [...]string{
		aDay:    "may be the day or part of the title: write one day, such as 'friday' or 2027-03-04, beside any time",
		aTime:   "may be the time or part of the title: write one time, such as 3pm or 15:00, beside the day",
		aLength: "may say how long or be part of the title: write 'for 45m', 'for 3 days' or 'in 2 weeks' beside the day",
		aRepeat: "may be a repeat or part of the title: write one such as 'every 2 weeks on friday until 1 june' or 'every day, 10 times'",
	}[m]
}

// checkLeftovers refuses a line whose title or place still speaks of when it is, since
// what was read is then only a part of what was said.
func (l *line) checkLeftovers(asEvent bool) error {
	for i := range l.Keys {
		if !l.isFree(i) || l.key(i) == "" {
			continue
		}
		if l.timing.Has(when.Time) && l.isZone(i) {
			return fault.Invalidf("%q looks like a time zone, which the text cannot set", l.text(i, 1)).
				Hint("give the zone as tz, such as America/Los_Angeles, or put the word in double quotes")
		}
		if m, n := l.qualifier(i, asEvent); m != nothing {
			return errAmbiguous("%q %s", l.text(i, n), m.advice())
		}
		if m, n := l.mention(i, asEvent); m != nothing && !l.belongsToTitle(m, i, i+n, asEvent) {
			if l.isFree(i-1) && isOneOf(l.key(i-1), modifiers+" at in by on for next this") {
				i, n = i-1, n+1
			}
			return errAmbiguous("%q %s", l.text(i, n), m.advice())
		}
	}
	return nil
}

func (l *line) isZone(i int) bool {
	word := strings.Trim(l.text(i, 1), "()")
	if _, err := dates.Zone(word); strings.Contains(word, "/") && err == nil {
		return true
	}
	name := strings.TrimRight(l.key(i), "+-0123456789:")
	if l.isTimingWord(i - 1) {
		return isOneOf(name, "utc gmt bst cet cest eet ist jst aest aedt et est edt ct cst cdt mt mst mdt pt pst pdt eastern central pacific") &&
			(len(name) < 5 || l.endsPhrase(i+1)) || name == "" && len(word) > 4 && strings.ContainsAny(word[:1], "+-") ||
			l.key(i+1) == "time" || l.key(i+2) == "time" && l.isCapitalised(i+1)
	}
	return word == strings.ToUpper(word) && isOneOf(name, "utc gmt cet cest est edt cst cdt pst pdt")
}

// qualifier finds the words that would change the timing that was read, whatever
// follows them, as "or" and "except" do.
func (l *line) qualifier(i int, asEvent bool) (mention, int) {
	key, follows := l.key(i), l.isTimingWord(i-1)
	n := min(3, len(l.phrase(i)))
	repeats := l.timing.Repeats()
	_, isCount := dates.Count(key)
	number, _ := dates.Count(l.key(i + 1))
	switch {
	case repeats && isOneOf(key, "except excluding until till til starting during unless skipping ending alternating twice"),
		repeats && follows && isOneOf(key, "but from through thru of only while end start beginning"),
		repeats && follows && isOneOf(key, "for in") && mentionsSeason(l.phrase(i)),
		(follows || l.isTimingWord(i+1)) && isOneOf(key, "every each repeat repeats repeating recurring alternate alternating twice"),
		repeats && l.isTimingWord(i+1) && (isOneOf(key, "most some odd even apart aside not skip bar minus") && (key != "bar" || follows) ||
			isCount && isOneOf(l.key(i+1), "daily weekly monthly yearly")):
		return aRepeat, n
	case follows && isOneOf(key, "or until till til through thru onwards ish except"),
		follows && dates.Prefix(l.phrase(i), "after next", "week", "to next", "and next") > 0:
		return aDay, n
	case l.isTimingWord(i+1) && (isOneOf(key, "of then thing and & / +") || isCount && isOneOf(l.key(i-1), "next first following in")),
		l.isTimingWord(i+1) && (isOneOf(key, "w/c w/b w/e commencing") || key == "week" && isOneOf(l.key(i+1), "starting beginning ending")),
		l.isTimingWord(i+1) && l.assumesToday() && (isOneOf(key, "mo tu we th fr sa su") || isNumericDay(key, key+".")),
		(follows || l.isTimingWord(i+1)) && isWeekdayInitials(key):
		return aDay, 1
	case follows && asEvent && dates.Prefix(l.phrase(i), "for the weekend", "for the week", "for the month", "for the night", "for the rest") > 0:
		return aLength, n
	case follows && asEvent && key == "for" && number >= 15 && l.endsPhrase(i+2):
		return aLength, 2
	case follows && asEvent && !l.timing.Has(when.Time) && isOneOf(key, "before after around early late first"):
		return aTime, n
	}
	return nothing, 0
}

const seasons = "spring summer autumn fall winter term semester season lent"

func mentionsSeason(keys []string) bool {
	for _, key := range keys[:min(len(keys), 6)] {
		unit, _ := dates.Unit(key)
		if year, _ := dates.Count(key); unit.OnCalendar || year > 1900 || dates.Month(key) != 0 || isOneOf(key, seasons) {
			return true
		}
	}
	return false
}

// mention returns what the words from i on speak of, and how many they are.
func (l *line) mention(i int, asEvent bool) (mention, int) {
	keys, before := l.phrase(i), l.key(i-1)
	key, follows := keys[0], l.isTimingWord(i-1)
	last := l.endsPhrase(i + 1)
	afterPreposition := l.isFree(i-1) && isOneOf(before, "at @ on by due from around between before after until till til")
	if n := l.holiday(i); n > 0 {
		return aDay, n
	}
	if _, n, _ := dates.ScanDay(keys, dates.DateOf(l.timing.Now)); n > 0 {
		if l.isOrdinaryWord(i) && !follows || isOneOf(key, "sat wed sun the in") && !l.endsPhrase(i+n) {
			return nothing, 0
		}
		return aDay, n
	}
	_, isUnit := dates.Unit(key)
	count, isCount := dates.Count(key)
	_, spanWords := dates.ScanSpan(keys)
	isClock, doubtful := when.StartsWithTime(keys)
	switch {
	case when.IsRepeatWord(key), isCount && l.key(i+1) == "times" && l.timing.Repeats(),
		isOneOf(key, seasons+" christmas xmas easter payday") && isOneOf(before, "every each") && last,
		isUnit && isOneOf(before, "a per") && (isOneOf(l.key(i-2), "once twice times") || strings.HasSuffix(l.key(i-2), "x")),
		(isUnit || isCount || dates.Month(key) != 0 || isOneOf(key, "few couple other am pm")) && isOneOf(before, "every each") && (!isCount && key != "other" || last):
		return aRepeat, 1
	case isOneOf(key, "week weekend month year quarter") && (isOneOf(before, "next this coming following") || l.key(i-1) == "of" && isOneOf(l.key(i-2), "end start beginning middle") ||
		before == "the" && isOneOf(l.key(i-2), "of on at over by during in")),
		key == "weekend" && (follows || afterPreposition), isOneOf(key, "tonight eow"),
		dates.Month(key) != 0 && (follows && last || last && isOneOf(before, "in by until till before after from next this early mid late") ||
			l.isTimingWord(i-2) && isOneOf(before, "to - and")),
		l.isMisspeltDay(i), l.isSpeltDate(i),
		isOneOf(key, "q1 q2 q3 q4 eoq eoy month-end quarter-end year-end") && last && isOneOf(before, "by due before until in at"),
		isOneOf(key, "week month quarter year") && l.key(i+1) == "end" && l.endsPhrase(i+2) && afterPreposition,
		isOneOf(key, seasons) && last && isOneOf(before, "by before until next this"),
		isOneOf(key, "week weekend month") && before == "all" && last,
		dates.Ordinal(key) > 0 && last && (follows || afterPreposition || l.timing.Has(anchors) && !isPossessive(before)),
		isNumericDay(key, l.Typed[i]) && last && (afterPreposition || l.timing.Has(anchors) || !l.isFree(i+1)):
		return aDay, 1
	case spanWords > 0 && (!isOneOf(key, "a an") || l.endsPhrase(i+spanWords)):
		return aLength, spanWords
	case count >= l.timing.Now.Year() && count < 2200 && last && (isOneOf(before, "in by until") || dates.Month(before) != 0),
		strings.HasPrefix(key, "wait:"), strings.HasPrefix(key, "sched") && strings.Contains(key, ":"), isOffset(key):
		return aDay, 1
	case isCount && isOneOf(l.key(i+1), "night nights") && before == "for":
		return aLength, 2
	case isUnit && isOneOf(before, "business working") && l.key(i-3) == "in":
		return aDay, 1
	case isUnit && len(key) > 2 && (isOneOf(before, "few couple half several") || before == "of" && l.key(i-2) == "couple"):
		return aLength, 1
	case isClock && (!doubtful || strings.Contains(key, ":")),
		isOneOf(key, "lunchtime dinnertime teatime dawn dusk sunrise sunset eod eob cob cop") && (follows || afterPreposition),
		dates.Prefix(keys, "close of play", "close of business", "end of play", "end of business") > 0,
		isCount && count <= 90 && last && before == "in" && !l.timing.Has(anchors),
		when.IsPartOfDay(key) && l.key(i+1) == "of" && before == "the" && isOneOf(l.key(i-2), "on by"),
		when.IsPartOfDay(key) && (follows || before == "all" && last || before == "the" && l.key(i-2) == "in" && last),
		strings.HasSuffix(key, "ish") && startsWithDigit(key),
		startsWithDigit(key) && (strings.HasSuffix(key, "am") || strings.HasSuffix(key, "pm") || isOneOf(l.key(i+1), "am pm")),
		startsWithDigit(key) && follows && (last || !l.timing.Has(when.Time)),
		isCount && follows && (isOneOf(l.key(i+1), "past after") || isOneOf(l.key(i+1), "fifteen twenty thirty forty forty-five fifty")),
		isCount && last && (follows || count <= 31 && l.isFree(i-1) && isOneOf(before, "by before until")),
		(isClock || startsWithDigit(key) && count < 25) && l.timing.Has(anchors) && l.isLooseNumber(i, afterPreposition, asEvent):
		return aTime, 1
	}
	return nothing, 0
}

// isLooseNumber reports whether a number could be the hour that the timing lacks, or
// its end. One that starts an address is not.
func (l *line) isLooseNumber(i int, afterPreposition, asEvent bool) bool {
	if l.timing.Has(when.Time) {
		return l.endsPhrase(i+1) && (afterPreposition || isOneOf(l.key(i-1), "and & or to -") && l.isTimingWord(i-2))
	}
	for _, key := range l.phrase(i) {
		if isOneOf(key, "street st road rd avenue ave lane way drive square place boulevard blvd") {
			return false
		}
	}
	return afterPreposition || asEvent && l.isTimingWord(i+1)
}

// belongsToTitle reports whether a mention, from start to stop, is plainly not about
// when the Task or event is.
func (l *line) belongsToTitle(m mention, start, stop int, asEvent bool) bool {
	t := &l.timing
	// The timing settles a mention if it says the same kind of thing itself.
	settled := !t.Has(anchors) || [...]bool{
		aDay:    t.Has(when.Day | when.Days | when.Repeat),
		aTime:   t.Has(when.Time) || !asEvent,
		aLength: t.Has(when.Length|when.EndTime) || !asEvent,
		aRepeat: t.Repeats(),
	}[m]
	// lead is the word that governs the mention, such as "for" in "for the next week".
	lead := start - 1
	for l.isFree(lead-1) && isOneOf(l.key(lead), "the a next this few couple") && (!isOneOf(l.key(lead), "the a") || isOneOf(l.key(lead-1), topics+" "+modifiers+" in on at by over")) {
		lead--
	}
	governor := ""
	if l.isFree(lead) {
		governor = l.key(lead)
	}
	switch {
	case governor == "of" && (isOneOf(l.key(lead-1), "end start beginning middle rest couple week") || l.isTimingWord(lead-1)):
		return false
	case governor == "for" && m == aLength:
		return settled && (!t.Repeats() || l.isShort(start))
	case governor == "last" && l.key(stop) == "of":
		return false
	case m == aRepeat && isOneOf(l.key(start-1), "a per") && !when.IsRepeatWord(l.key(start)):
		return false // "3 times a week"
	case isOneOf(governor, topics+" "+determiners) || isPossessive(governor):
		return (settled || m == aRepeat || m == aLength) && (governor == "for" || governor == "about" || !l.isTimingWord(lead-1))
	case governor == "to" && !t.Has(anchors):
		return true // "Move the meeting to friday"
	case m == aLength && governor == "in":
		return !l.endsPhrase(stop)
	case isOneOf(governor, modifiers+" at @ on by in due from around between over and & - / next this"), isOneOf(l.key(stop), "or and & through thru until till / before after ago later"):
		return false
	case m == aDay && (isOneOf(l.key(stop), "week fortnight lunchtime dinnertime first early late") || startsWithDigit(l.key(stop))):
		return false
	case m == aLength:
		return settled && (!l.isTimingWord(start-1) || l.isShort(start))
	case m == aTime:
		// A bare H:MM, as in "John 3:16".
		_, doubtful := when.StartsWithTime(l.Keys[start:])
		return doubtful && strings.Contains(l.key(start), ":") && !l.isTimingWord(start-1) && (!t.Has(anchors) || t.Has(when.Time))
	case m == aRepeat && l.isName(start, stop) && lead >= 0:
		return true // "Buy the Daily Mail"
	}
	if m == aDay && asEvent && start > 0 && !l.isName(start, stop) {
		return false // "arrive friday leave monday"
	}
	return settled && !l.isTimingWord(start-1) && (!l.endsPhrase(stop) || m == aRepeat && t.Repeats() && start == 0)
}

// isShort reports whether the span at word i is in minutes or hours.
func (l *line) isShort(i int) bool {
	span, n := dates.ScanSpan(l.Keys[i:])
	return n > 0 && !span.OnCalendar
}

// isOffset finds "+3d".
func isOffset(key string) bool {
	_, n := dates.ScanSpan([]string{strings.TrimPrefix(key, "+")})
	return n > 0 && key[0] == '+'
}

func isPossessive(key string) bool {
	return strings.HasSuffix(key, "'s") || strings.HasSuffix(key, "’s")
}

func startsWithDigit(key string) bool { return key != "" && key[0] >= '0' && key[0] <= '9' }

// isNumericDay finds 3/4, 20-01, 20.1. and 15jan.
func isNumericDay(key, typed string) bool {
	for _, sep := range [...]string{"/", "-", "."} {
		first, second, _ := strings.Cut(key, sep)
		if dates.DayNumber(first) > 0 && dates.DayNumber(second) > 0 {
			return sep == "/" && key != "24/7" || first[0] == '0' || second[0] == '0' || sep == "." && strings.HasSuffix(typed, ".")
		}
	}
	letters := strings.Trim(key, "0123456789-")
	return letters != key && dates.Month(letters) != 0
}

// isWeekdayInitials finds "MWF", "M-F" and "Tu/Th".
func isWeekdayInitials(key string) bool {
	initials := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune("/-,", r) })
	isOther := func(initial string) bool { return !isOneOf(initial, "m t w f r mo tu we th fr sa su") }
	return len(initials) > 1 && !slices.ContainsFunc(initials, isOther) || isOneOf(key, "mwf tth tuth")
}
