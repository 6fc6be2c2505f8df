package markdown

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	maxCandidates = 50
	separator     = " > "
)

// HeadingError says that a heading names no section, or more than one.
type HeadingError struct {
	Heading   string
	Ambiguous bool
	// Candidates holds up to 50 names: one that selects each match when the
	// heading is ambiguous, and otherwise the Note's headings.
	Candidates []string
}

func (e *HeadingError) Error() string {
	if e.Ambiguous {
		return fmt.Sprintf("more than one heading matches %q", clip(e.Heading))
	}
	return fmt.Sprintf("the note has no heading %q", clip(e.Heading))
}

// headingPath is a heading preceded by its ancestors.
type headingPath []heading

func (t headingPath) String() string {
	titles := make([]string, len(t))
	for i, h := range t {
		titles[i] = clip(h.title)
	}
	return strings.Join(titles, separator)
}

// matches compares from the right, so that a title may itself hold " > " or "#".
func (t headingPath) matches(name string) bool {
	h := t[len(t)-1]
	rest, ok := strings.CutSuffix(name, h.title)
	if !ok {
		return false
	}
	rest = strings.TrimSuffix(rest, "###### "[6-h.level:])
	if rest == "" {
		return true
	}
	if parent, ok := strings.CutSuffix(rest, separator); ok {
		for i := 1; i < len(t); i++ {
			if t[:i].matches(parent) {
				return true
			}
		}
	}
	return false
}

// walkHeadings calls visit with the path to each heading. The path is valid only during
// the call.
func walkHeadings(body string, visit func(headingPath) (more bool)) {
	var t headingPath
	for h := range new(scanner).headings(body, 0) {
		for len(t) > 0 && t[len(t)-1].level >= h.level {
			t = t[:len(t)-1]
		}
		h.title = normalise(h.title)
		if t = append(t, h); !visit(t) {
			return
		}
	}
}

// normalise makes titles that look the same compare equal.
func normalise(title string) string {
	title = strings.TrimSpace(title)
	if strings.ContainsAny(title, "\t\r\n") || strings.Contains(title, "  ") {
		title = strings.Join(strings.Fields(title), " ")
	}
	return norm.NFC.String(title)
}

// findHeading returns the one heading that name selects.
func findHeading(body, given string) (heading, error) {
	name := normalise(given)
	var all []string
	var found []headingPath
	walkHeadings(body, func(t headingPath) bool {
		if len(all) < maxCandidates {
			all = append(all, t.String())
		}
		if t.matches(name) {
			found = append(found, slices.Clone(t))
		}
		return len(found) <= maxCandidates
	})
	switch len(found) {
	case 0:
		if h, ok := findNumbered(body, name); ok {
			return h, nil
		}
		return heading{}, &HeadingError{Heading: given, Candidates: all}
	case 1:
		return found[0][len(found[0])-1], nil
	}
	return heading{}, &HeadingError{Heading: given, Ambiguous: true, Candidates: distinguish(name, found)}
}

// findNumbered reads "Buy [2]" as the second heading that "Buy" matches.
func findNumbered(body, name string) (h heading, ok bool) {
	open := strings.LastIndex(name, " [")
	if open < 0 || !strings.HasSuffix(name, "]") {
		return h, false
	}
	left, err := strconv.Atoi(name[open+len(" [") : len(name)-1])
	if err != nil || left < 1 {
		return h, false
	}
	walkHeadings(body, func(t headingPath) bool {
		if t.matches(name[:open]) {
			h, left = t[len(t)-1], left-1
		}
		return left > 0
	})
	return h, left == 0
}

// distinguish names each match by its ancestors, or by number where those are not enough.
func distinguish(name string, found []headingPath) []string {
	names := make([]string, min(len(found), maxCandidates))
	for i := range names {
		names[i] = found[i].String()
		others := slices.Delete(slices.Clone(found), i, i+1)
		shared := slices.ContainsFunc(others, func(t headingPath) bool { return t.matches(names[i]) })
		// A name with a level in it has left out headings that the ancestors alone would match.
		if shared || len(found) > maxCandidates || strings.Contains(name, "# ") || !found[i].matches(names[i]) {
			names[i] = fmt.Sprintf("%s [%d]", clip(name), i+1)
		}
	}
	return names
}
