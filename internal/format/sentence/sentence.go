// Package sentence finds where an English sentence ends.
package sentence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// First cuts a line before its first full stop that ends no abbreviation.
func First(line string) string {
	for start := 0; ; {
		at := strings.Index(line[start:], ". ")
		if at < 0 {
			return line
		}
		end := start + at
		word := strings.ToLower(line[strings.LastIndexAny(line[:end], " (")+1 : end])
		next, _ := utf8.DecodeRuneInString(line[end+2:])
		if !unicode.IsLower(next) && !slices.Contains([]string{"e.g", "i.e", "eg", "ie", "vs", "etc", "cf", "incl", "approx"}, word) {
			return line[:end]
		}
		start = end + 2
	}
}
