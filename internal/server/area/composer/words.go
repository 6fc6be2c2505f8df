package composer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/calternal/calternal/internal/server/fault"
)

// A role is what a word of the line turned out to be.
type role int

const (
	titleWord role = iota
	detailWord
	labelWord    // a tag or a priority, which only a Task has
	locationWord // "at" and the place after it, which only an event has
)

// words is a line split at white space. Its slices are parallel.
type words struct {
	typed []string
	// keys are what the grammar sees: lower case, without the punctuation that
	// ends a phrase. Quoted text has an empty key, which nothing matches.
	keys  []string
	roles []role
}

// split splits text into words, and keeps quoted text together. A quote inside a
// word, as in 2" nails, is an ordinary character.
func split(text string) (words, error) {
	var w words
	rest := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return w, fault.Invalidf("the text has a line break or a control character").Hint("give one line")
	}
	for rest != "" {
		var typed, key string
		inside, quoted := strings.CutPrefix(rest, `"`)
		closing := `"`
		if !quoted {
			inside, quoted = strings.CutPrefix(rest, "“")
			closing = "”"
		}
		if quoted {
			literal, after, closed := strings.Cut(inside, closing)
			if !closed {
				return w, fault.Invalidf("a quote is never closed").Hint("end the literal text with %s", closing)
			}
			typed, rest = cutWord(after)
			typed = literal + typed
		} else {
			typed, rest = cutWord(rest)
			key = strings.ToLower(strings.TrimRight(typed, ",.;"))
		}
		w.typed, w.keys, w.roles = append(w.typed, typed), append(w.keys, key), append(w.roles, titleWord)
	}
	return w, nil
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// key returns the key of word i, or "" if i is out of range.
func (w words) key(i int) string {
	if i < 0 || i >= len(w.keys) {
		return ""
	}
	return w.keys[i]
}

func (w words) mark(from, count int, r role) {
	for i := range count {
		w.roles[from+i] = r
	}
}

// join returns the words that have either role, as they were typed.
func (w words) join(one, other role) string {
	var kept []string
	for i, r := range w.roles {
		if r == one || r == other {
			kept = append(kept, w.typed[i])
		}
	}
	return strings.TrimRight(strings.TrimSpace(strings.Join(kept, " ")), ",;")
}

// skip returns 1 if the first key is one of fillers, and otherwise 0.
func skip(keys []string, fillers ...string) int {
	if len(keys) > 0 && slices.Contains(fillers, keys[0]) {
		return 1
	}
	return 0
}
