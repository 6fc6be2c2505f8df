package markdown

import (
	"strings"
	"unicode/utf8"
)

// Append returns the file with text added as whole lines, in the file's line
// endings: at its end, or at the end of a heading's section, subsections included.
//
// A heading is named as "Buy", "## Buy", "Shed > Buy", or "Buy [2]" for the
// second of that name. A blank line is added only where the text would otherwise
// change the meaning of a neighbour.
func (d Document) Append(text, heading string) ([]byte, error) {
	switch {
	case text == "":
		return nil, invalid("there is no text to append")
	case !utf8.ValidString(text):
		return nil, invalid("the text is not valid UTF-8")
	}
	at := spot{offset: len(d.body)}
	if heading != "" {
		var err error
		if at, err = sectionEnd(d.body, heading); err != nil {
			return nil, err
		}
	}
	newline := d.newline()
	var added strings.Builder
	for l := range lines(text, 0) {
		added.WriteString(l.text + newline)
	}
	body, err := d.insert(added.String(), at)
	if err != nil {
		return nil, err
	}
	return d.withBody(body)
}

// spot is where text goes, and the heading that follows it, if any does.
type spot struct {
	offset    int
	following heading
}

// sectionEnd is after a section's last line that is not blank, so that the gap
// before the next heading stays there.
func sectionEnd(body, name string) (spot, error) {
	own, err := findHeading(body, name)
	if err != nil {
		return spot{}, err
	}
	var at spot
	end := len(body)
	for h := range new(scanner).headings(body, own.next) {
		if h.level <= own.level {
			at.following, end = h, h.start
			break
		}
	}
	at.offset = lineAt(body, len(strings.TrimRight(body[:end], whitespace))).next
	return at, nil
}

// insert returns the body with text at the spot, or refuses if no blank lines
// can keep the text and its neighbours apart.
func (d Document) insert(text string, at spot) (string, error) {
	newline := d.newline()
	before, after := d.body[:at.offset], d.body[at.offset:]
	if before != "" && !endsLine(before) {
		before += newline
	}
	var above scanner
	for l := range lines(before, 0) {
		above.feed(before, l)
	}
	start := len(before)
	body := before + text
	state, apart := above.readOn(body, start)
	if !apart {
		// The blank line copies the ending above it, so that CR and LF cannot pair up.
		body = before + before[start-1:] + text
		if strings.HasSuffix(before, "\r\n") {
			body = before + "\r\n" + text
		}
		if state, apart = above.readOn(body, start); !apart {
			return "", malformed("the %s that opens on line %d is never closed, and would swallow the text; close it first",
				above.leaf.name(), d.lineOf(above.leafStart))
		}
	}
	if state.inVerbatim() && state.closer != "" && state.depth == 0 {
		return "", invalid("the text opens a %s that it does not close", state.leaf.name())
	}
	if at.following.level == 0 {
		return body + after, nil
	}
	for _, gap := range []string{"", newline} {
		whole, below := body+gap+after, state
		for h := range below.headings(whole, len(body)) {
			if h.start-len(whole) == at.following.start-len(d.body) {
				return whole, nil
			}
			break
		}
	}
	return "", malformed("the heading on line %d is indented, and would become part of the text; remove its indentation first",
		d.lineOf(at.following.start))
}

// readOn scans body from start. It reports whether those lines stand apart: not
// inside the code or HTML above them, and making no heading of the text above.
func (s scanner) readOn(body string, start int) (scanner, bool) {
	for l := range lines(body, start) {
		if strings.Trim(l.text, blanks) != "" && s.leafStart < start {
			rest, matched := s.continueContainers(strings.TrimRight(expandTabs(l.text), " "))
			if matched == s.depth && (s.inVerbatim() || s.leaf == paragraph && underlineLevel(rest) > 0) {
				return s, false
			}
		}
		s.feed(body, l)
	}
	return s, true
}

func (l leaf) name() string {
	if l == fencedCode {
		return "code fence"
	}
	return "block of HTML"
}
