package composer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/format/when"
)

// The words that change what a day or time after them means.
const (
	// topics make it what the title is about, as in "Tickets for friday".
	topics      = "for of about since last"
	determiners = "the a an my our your his her their some"
	// modifiers make it part of a timing that is not understood, as in "before friday".
	modifiers = "to until till til through thru before after past or nor not except excluding early late mid other alternate alternating than within " +
		"every each twice first second third fourth following"
)

// isOneOf reports whether key is in a list of words separated by spaces.
func isOneOf(key, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if word == key {
			return true
		}
	}
	return false
}

// A role is what a word of the line turned out to be.
type role int

const (
	titleWord role = iota
	timingWord
	reminderWord
	labelWord    // a tag or a priority, which only a Task has
	locationWord // "at" and the place after it, which only an event has
)

// words are those of a line, each with its role.
type words struct {
	when.Words
	roles []role
}

// key returns the key of word i, or "" if i is out of range.
func (w words) key(i int) string {
	if i < 0 || i >= len(w.Keys) {
		return ""
	}
	return w.Keys[i]
}

// isFree reports whether there is a word i, and it was not read as a detail.
func (w words) isFree(i int) bool {
	return i >= 0 && i < len(w.Keys) && (w.roles[i] == titleWord || w.roles[i] == locationWord)
}

func (w words) isTimingWord(i int) bool { return i >= 0 && i < len(w.Keys) && w.roles[i] == timingWord }

// phrase returns the keys from word i up to the next detail.
func (w words) phrase(i int) []string {
	end := i
	for w.isFree(end) {
		end++
	}
	return w.Keys[i:end]
}

// endsPhrase reports whether a phrase ends before word i.
func (w words) endsPhrase(i int) bool {
	return !w.isFree(i) || when.StartsPhrase(w.key(i)) || strings.HasPrefix(w.Typed[i], " (") ||
		strings.TrimRight(w.Typed[i-1], ",;:)") != w.Typed[i-1]
}

func (w words) isCapitalised(i int) bool {
	if !w.isFree(i) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(w.Typed[i]))
	return unicode.IsUpper(first)
}

func (w words) mark(from, count int, r role) {
	for i := range count {
		w.roles[from+i] = r
	}
}

// text returns count words as they were typed.
func (w words) text(from, count int) string {
	return strings.TrimRight(strings.TrimSpace(strings.Join(w.Typed[from:from+count], "")), ",;.")
}

// join returns the words that have one of the roles, as they were typed. It leaves out
// a dash that only set the timing apart.
func (w words) join(roles ...role) string {
	var text strings.Builder
	for i, r := range w.roles {
		dangles := w.key(i) == "-" && (w.isTimingWord(i+1) || w.isTimingWord(i-1) && text.Len() == 0)
		if slices.Contains(roles, r) && !dangles {
			text.WriteString(w.Typed[i])
		}
	}
	kept := strings.TrimRight(strings.TrimSpace(text.String()), ",;")
	if w.isTimingWord(len(w.Keys) - 1) {
		return strings.TrimSuffix(kept, ":")
	}
	return kept
}
