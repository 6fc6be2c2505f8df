package fulltext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTerm is how many bytes of a word are indexed. Longer words are usually keys or
// encoded data.
const maxTerm = 128

// span is a range of bytes in a text.
type span struct{ start, end int }

// charClass is how the tokenizer treats a character.
type charClass int

const (
	separator  charClass = iota
	letter               // joins the letters beside it in a word
	standalone           // is a term by itself
	ignored              // neither counts nor ends a word
)

// terms yields each folded term of text, and where it stands. The term's bytes
// are reused for the next.
//
// Scripts that put no space between words give a term for each character. A word
// in them is then a phrase, which is found at any length with no dictionary.
func terms(text string) iter.Seq2[[]byte, span] {
	return func(yield func([]byte, span) bool) {
		var term []byte
		var at span
		var last charClass
		for i := 0; i < len(text); {
			folded, is, size := nextChar(text[i:])
			if len(term) > 0 && is != ignored && (is != letter || last != letter) {
				if !yield(term, at) {
					return
				}
				term = term[:0]
			}
			if is == letter || is == standalone {
				if last = is; len(term) == 0 {
					at.start = i
				}
				if at.end = i + size; len(term) < maxTerm {
					term = append(term, folded...)
				}
			}
			i += size
		}
		if len(term) > 0 {
			yield(term, at)
		}
	}
}

// nextChar folds the first character of text, with the accents that follow it.
func nextChar(text string) (folded string, is charClass, size int) {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	if c := text[0]; c < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			return text[:1], letter, 1
		case 'A' <= c && c <= 'Z':
			return alphabet[c-'A':][:1], letter, 1
		}
		return "", separator, 1
	}
	first, width := utf8.DecodeRuneInString(text)
	if first == utf8.RuneError {
		return "", separator, width
	}
	size = max(width, norm.NFKC.NextBoundaryInString(text, true))
	switch {
	case unicode.Is(unicode.So, first) && !unspaced(first): // an emoji, or the ™ after a name
		return text[:width], standalone, size
	case unicode.Is(unicode.Han, first) && size == width && norm.NFKC.IsNormalString(text[:size]):
		return text[:size], standalone, size
	case unicode.Is(unicode.Cf, first) && first != '\u200b', isAccent(first):
		return "", ignored, size
	}
	if folded = fold(text[:size]); folded == "" {
		return "", separator, size
	}
	if first, _ = utf8.DecodeRuneInString(folded); unspaced(first) {
		return folded, standalone, size
	}
	return folded, letter, size
}

// fold keeps the letters and digits of one character, without case or accents.
func fold(character string) string {
	var folded []byte
	for _, r := range norm.NFKD.String(character) {
		if !isAccent(r) && (unicode.IsLetter(r) || unicode.IsNumber(r) || len(folded) > 0 && unicode.IsMark(r) || isVowelSign(r)) {
			// Going through upper case brings ς to σ and ı to i.
			folded = appendPlain(folded, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return norm.NFC.String(string(folded))
}

// appendPlain appends r, replacing the Latin letters that Unicode does not
// decompose with ASCII.
func appendPlain(to []byte, r rune) []byte {
	switch r {
	case 'ß':
		return append(to, "ss"...)
	case 'æ':
		return append(to, "ae"...)
	case 'œ':
		return append(to, "oe"...)
	case 'ø':
		r = 'o'
	case 'ł':
		r = 'l'
	case 'đ', 'ð':
		r = 'd'
	case 'ħ':
		r = 'h'
	}
	return utf8.AppendRune(to, r)
}

// isAccent reports the marks that people leave out when they type: those of
// Latin, Greek and Cyrillic, the points of Hebrew and Arabic, and the selectors
// of a glyph. Others, such as the voicing of kana, make a different word.
func isAccent(r rune) bool {
	return unicode.Is(unicode.Mn, r) && (r < 0x0700 || unicode.Is(unicode.Variation_Selector, r))
}

// isVowelSign reports the marks of the Indic scripts and their kin, which
// normalization treats as characters of their own.
func isVowelSign(r rune) bool { return unicode.IsMark(r) && !unicode.Is(unicode.Inherited, r) }

// unspaced reports whether r belongs to a script without spaces between words. That
// includes Korean, which joins particles to its words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// foldedTerms returns the terms of text, joined by spaces.
func foldedTerms(text string) string {
	var joined strings.Builder
	joined.Grow(len(text))
	for term := range terms(text) {
		if joined.Len() > 0 {
			joined.WriteByte(' ')
		}
		joined.Write(term)
	}
	return joined.String()
}
