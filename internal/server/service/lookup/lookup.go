// Package lookup finds the one Task or event that a person means by a name.
//
// A name is an ID, a whole title, a part of one, or the start of an ID. One that
// could mean several things is refused with a list of them, and never guessed.
package lookup

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/server/fault"
)

const (
	// minPrefix is the shortest start of an ID. With fewer characters, a short word
	// would often be the start of some ID by chance.
	minPrefix = 4
	maxListed = 10
)

// Candidate is something that a name may mean.
type Candidate struct {
	ID, Title string
	// Current is unset for what is over, such as last month's "Pay the rent", which
	// does not stand in the way of this month's.
	Current bool
}

// Fold gives the form in which titles are compared.
func Fold(title string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(title))) }

// Name is a name in the form in which it is compared.
type Name string

// Parse refuses a blank name, which is part of every title.
func Parse(text string) (Name, error) {
	if Fold(text) == "" {
		return "", fault.Invalidf("the name is blank").Hint("give a title, a part of one, or an ID")
	}
	return Name(Fold(text)), nil
}

// IsTitle reports whether n is c's whole title.
func (n Name) IsTitle(c Candidate) bool { return Fold(c.Title) == string(n) }

// Fits reports whether n could mean c.
func (n Name) Fits(c Candidate) bool {
	return strings.Contains(Fold(c.Title), string(n)) || len(n) >= minPrefix && strings.HasPrefix(c.ID, string(n))
}

// Pick returns the ID of the one candidate that n means. A whole title comes before a
// part, and what is current before what is over. Where those two rules disagree, n is
// ambiguous. noun is singular, and when tells a candidate from others of its title.
func (n Name) Pick(noun string, all []Candidate, when func(id string) (string, error)) (string, error) {
	fits := keep(all, n.Fits)
	if len(fits) == 0 {
		return "", fault.Missing("no %s has the ID or title %q", noun, string(n))
	}
	found := keep(fits, func(c Candidate) bool { return c.Current && n.IsTitle(c) })
	if len(found) == 0 {
		found = keep(fits, func(c Candidate) bool { return c.Current || n.IsTitle(c) })
	}
	if len(found) == 0 {
		found = fits
	}
	if len(found) == 1 {
		return found[0].ID, nil
	}
	var texts []string
	for _, c := range found[:min(len(found), maxListed)] {
		detail, err := when(c.ID)
		if err != nil {
			return "", err
		}
		texts = append(texts, fmt.Sprintf("%s %q (%s)", c.ID, c.Title, detail))
	}
	if len(found) > maxListed {
		texts = append(texts, "and more")
	}
	return "", fault.New(fault.Invalid, "ambiguous", "%q could mean %d %ss", string(n), len(found), noun).
		Hint("name one by its ID: %s", strings.Join(texts, ", "))
}

func keep(all []Candidate, wanted func(Candidate) bool) []Candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return !wanted(c) })
}
