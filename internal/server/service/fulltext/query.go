package fulltext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	// maxQuery is the most characters in a query.
	maxQuery = 256
	// maxPrefixes is low because FTS5 reads every match of a prefix before it
	// returns the first.
	maxPrefixes = 4
)

// Query is what to look for. Every phrase of it must be there.
type Query struct{ phrases []phrase }

// phrase is a run of consecutive terms. If prefix is set, the last term matches as
// a prefix.
type phrase struct {
	terms  []string
	prefix bool
	// wide is set on a prefix that is too common to look up in the index.
	wide bool
}

// ParseQuery reads words, "quoted phrases", and a * at the end of either. All
// else is text: a word with punctuation inside, such as an address, is a phrase,
// and a quote that is never closed runs to the end.
func ParseQuery(text string) (Query, error) {
	var q Query
	if utf8.RuneCountInString(text) > maxQuery {
		return q, fault.Invalidf("the search is longer than %d characters", maxQuery).Hint("keep its most telling words")
	}
	var prefixes int
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		var part string
		part, rest = cutPart(rest)
		if terms := foldedTerms(part); terms != "" {
			p := phrase{terms: strings.Split(terms, " "), prefix: strings.HasSuffix(part, "*") || strings.HasPrefix(rest, "*")}
			if q.phrases = append(q.phrases, p); p.prefix {
				prefixes++
			}
		}
	}
	if prefixes > maxPrefixes {
		return q, fault.Invalidf("more than %d words of the search end in *", maxPrefixes).Hint("spell some of them out")
	}
	if len(q.phrases) == 0 {
		return q, fault.Invalidf("there is no word to search for in %q", text).Hint("punctuation is not indexed: give letters or digits")
	}
	return q, nil
}

// cutPart takes the first word or quoted phrase off text. Quotes may be the
// curly ones that phones type.
func cutPart(text string) (part, rest string) {
	isQuote := func(r rune) bool { return strings.ContainsRune(`"“”„`, r) }
	first, size := utf8.DecodeRuneInString(text)
	ends := unicode.IsSpace
	if isQuote(first) {
		text, ends = text[size:], isQuote
	}
	end := strings.IndexFunc(text, ends)
	if end < 0 {
		return text, ""
	}
	if part, rest = text[:end], text[end:]; isQuote(first) {
		_, size = utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return part, rest
}

// tier is how closely a document matches. All results of one tier come before those
// of the next.
type tier int

const (
	isTitle tier = iota
	inTitle
	anywhere
)

// expression is the FTS5 query for the documents of one tier that also match
// marks. Terms hold no quote, so inside quotes they can only be text.
//
// In the last tier the phrases that the index can score come first, and a wide
// one goes without its last term.
func (q Query) expression(t tier, marks string) string {
	var all, title, scored, unscored []string
	for _, p := range q.phrases {
		terms, end := strings.Join(p.terms, " "), `"`
		if p.prefix {
			end = `"*`
		}
		all, title = append(all, terms), append(title, `"`+titleMarks(terms)+end)
		if !p.wide {
			scored = append(scored, `"`+terms+end)
		} else if whole := p.terms[:len(p.terms)-1]; len(whole) > 0 {
			unscored = append(unscored, `"`+strings.Join(whole, " ")+`"`)
		}
	}
	sets := [...][]string{
		isTitle:  {`"` + exactMark(strings.Join(all, " ")) + `"`},
		inTitle:  title,
		anywhere: slices.Concat(scored, unscored),
	}
	match := strings.Join(append(sets[t], marks), " AND ")
	if t == isTitle {
		return match
	}
	closer := "(" + strings.Join(sets[t-1], " AND ") + ")"
	if len(scored) == 0 {
		// Nothing else keeps every file from being read, and a file has only a title.
		closer += " OR " + kindMark(string(tree.File))
	}
	return "(" + match + ") NOT (" + closer + ")"
}
