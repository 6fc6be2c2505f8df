package composer

import (
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
)

// isMisspeltDay reports whether word i was probably meant as a day or a month. Such a
// word is never corrected, since it may be a name, but it stops us from assuming today.
func (l *line) isMisspeltDay(i int) bool {
	key := l.key(i)
	if isOneOf(key, "2moro 2morro 2morrow 2mrw 2nite 2night tomo tomoz tmoz tmrrw tmro tomoro tommoro tomrw tdy todya tody") {
		return true
	}
	if isOneOf(key, "sundae sundry frida augusta") || isPossessive(key) || when.IsRepeatWord(key) {
		return false
	}
	names := []string{"tomorrow", "tonight"}
	for weekday := range time.Weekday(7) {
		names = append(names, weekday.String())
	}
	if dates.DayNumber(l.key(i-1))+dates.DayNumber(l.key(i+1)) > 0 || l.key(i-1) == "of" && dates.DayNumber(l.key(i-2)) > 0 {
		for month := time.January; month <= time.December; month++ {
			names = append(names, month.String())
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return misspells(key, strings.ToLower(name)) })
}

// misspells reports whether word is name with a slip of the hand. The shorter the name,
// the fewer slips it takes to make another word, as "match" is from "march".
func misspells(word, name string) bool {
	if word == name || len(word) < 4 || word[0] != name[0] || len(word) > len(name)+2 {
		return false
	}
	sorted := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	switch levenshtein.ComputeDistance(word, name) {
	case 1:
		return len(name) > 5
	case 2:
		return len(name) > 7 && len(word) > 6 || slices.Equal(sorted(word), sorted(name))
	}
	return false
}

// holiday returns how many words from i on name a holiday that is given as the day. We
// know the date of none, since most differ by country or by year.
func (l *line) holiday(i int) int {
	keys := slices.Clone(l.Keys[i:min(i+4, len(l.Keys))])
	for at, key := range keys {
		keys[at] = strings.NewReplacer("'", "", "’", "").Replace(key)
	}
	n := dates.Prefix(keys, "christmas", "xmas", "easter", "thanksgiving", "halloween", "nye", "new years", "new year", "valentines", "bonfire night",
		"boxing day", "mothers day", "fathers day", "labor day", "memorial day", "independence day", "mlk day", "bank holiday", "good friday", "black friday")
	if n == 0 {
		return 0
	}
	n += dates.Prefix(keys[n:], "day", "eve", "sunday", "monday", "morning", "night")
	isGoverned := l.isFree(i-1) && isOneOf(l.key(i-1), "on by due from around between before after until till til")
	if len(l.phrase(i)) < n || !l.endsPhrase(i+n) || !isGoverned && !l.assumesToday() {
		return 0
	}
	return n
}

// isSpeltDate finds the ordinal in "the twelfth" and "twenty first of jan".
func (l *line) isSpeltDate(i int) bool {
	key := strings.TrimPrefix(strings.TrimPrefix(l.key(i), "twenty-"), "thirty-")
	if !isOneOf(key, "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth twentieth thirtieth") && !strings.HasSuffix(key, "teenth") {
		return false
	}
	if l.key(i+1) == "of" {
		return dates.Month(l.key(i+2)) != 0
	}
	before := i - 1
	if isOneOf(l.key(before), "twenty thirty") {
		before--
	}
	isDue := l.assumesToday() || isOneOf(l.key(before-1), "on by due")
	return l.endsPhrase(i+1) && (dates.Month(l.key(before)) != 0 || l.key(before) == "the" && isDue)
}

// assumesToday reports whether the line gives a time and no day that we know.
func (l *line) assumesToday() bool {
	return l.timing.Has(when.Time) && !l.timing.Has(when.Day|when.Days|when.Repeat)
}
