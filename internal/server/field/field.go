// Package field reads the fields of a request the same way in every area.
//
// Two names that differ only in the space around them, or in how their accents
// are encoded, are one name.
package field

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/server/fault"
)

// Canonical is the form in which a name is stored and looked up.
func Canonical(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// Line returns the Canonical form of text, and refuses it unless it is one line
// that is not blank. what names it in the refusal.
func Line(what, text string) (string, error) {
	if text = Canonical(text); text == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fault.Invalidf("the %s must be one line of text, and not blank", what)
	}
	return text, nil
}

// Set copies an optional field, if it was given.
func Set[T any](to, given *T) {
	if given != nil {
		*to = *given
	}
}
