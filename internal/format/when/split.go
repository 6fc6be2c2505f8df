package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/format/dates"
)

// Words is a line split at white space, and within ranges such as "9-11am". Its
// slices are parallel.
type Words struct {
	// Typed are the words as they were typed. Each that followed a space starts with one.
	Typed []string
	// Keys are what Scan takes: lower case, without the punctuation around a phrase.
	// Quoted text has an empty key, which nothing matches.
	Keys []string
}

// Split splits text into words, and keeps quoted text together. A quote inside a
// word, as in 2" nails, is an ordinary character.
func Split(text string) (Words, error) {
	var w Words
	rest := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return w, errors.New("the text has a line break or a control character: give one line")
	}
	for rest != "" {
		var typed string
		inside, quoted := strings.CutPrefix(rest, `"`)
		closing := `"`
		if !quoted {
			inside, quoted = strings.CutPrefix(rest, "“")
			closing = "”"
		}
		if !quoted {
			typed, rest = cutWord(rest)
			space := " "
			for _, piece := range pieces(typed) {
				w.Typed, w.Keys, space = append(w.Typed, space+piece), append(w.Keys, keyOf(piece)), ""
			}
			continue
		}
		literal, after, closed := strings.Cut(inside, closing)
		if !closed {
			return w, fmt.Errorf("a quote is never closed: end the literal text with %s", closing)
		}
		typed, rest = cutWord(after)
		w.Typed, w.Keys = append(w.Typed, " "+literal+typed), append(w.Keys, "")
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

func keyOf(typed string) string {
	switch key := strings.ToLower(typed); key {
	case "–", "—", "--", "->", "→", "..":
		return "-"
	case ",":
		return "&"
	case "every!":
		return key
	default:
		key = strings.TrimRight(strings.TrimLeft(key, "(["), ",.;:!?)]")
		if strings.HasSuffix(key, "a.m") || strings.HasSuffix(key, "p.m") {
			return key[:len(key)-2] + "m"
		}
		return spelledOut(key)
	}
}

// spelledOut returns the word that key is short for, or key.
func spelledOut(key string) string {
	switch key {
	case "nxt":
		return "next"
	case "evry", "evey", "evrey":
		return "every"
	case "wk":
		return "week"
	case "wknd", "wkend":
		return "weekend"
	case "wkly":
		return "weekly"
	case "mth":
		return "month"
	case "mths":
		return "months"
	case "mthly":
		return "monthly"
	case "morn":
		return "morning"
	case "arvo", "aftn":
		return "afternoon"
	case "nite":
		return "night"
	}
	return key
}

// pieces splits a word that joins days or times, such as "mon-fri", "tue/thu" or "@5pm".
func pieces(typed string) []string {
	if rest, found := strings.CutPrefix(typed, "@"); found {
		if _, n := scanClock([]string{keyOf(rest)}); n > 0 {
			return []string{"@", rest}
		}
	}
	if name, value, _ := strings.Cut(typed, ":"); value != "" && slices.Contains([]string{"due", "recur", "until"}, name) {
		return []string{name + ":", value} // as Taskwarrior writes them
	}
	if _, err := time.Parse("02-01", typed); err == nil && typed[3] == '0' {
		return []string{typed}
	}
	for _, dash := range [...]string{"–", "—", "..", "-"} {
		for at := range typed {
			if last, found := strings.CutPrefix(typed[at:], dash); found && canBound(keyOf(typed[:at])) && canBound(keyOf(last)) {
				return []string{typed[:at], dash, last}
			}
		}
	}
	for _, joint := range [...]string{",", "/", "&", "+"} {
		names := strings.Split(typed, joint)
		if len(names) > 1 && !slices.ContainsFunc(names, func(name string) bool { return !canList(keyOf(name)) }) {
			all := names[:1:1]
			for _, name := range names[1:] {
				all = append(all, joint, name)
			}
			return all
		}
	}
	return []string{typed}
}

// canBound reports whether a word could be one end of a range.
func canBound(key string) bool {
	_, isClock := scanClock([]string{key})
	_, err := dates.ParseDate(key)
	return isClock > 0 || err == nil || canList(key) || dates.DayNumber(key) > 0 || dates.Month(key) != 0 || key == "today" || key == "tomorrow"
}

func canList(key string) bool {
	_, isWeekday := dates.Weekday(key)
	_, isPlural := pluralWeekday(key)
	return isWeekday || isPlural || dates.Ordinal(key) > 0
}
