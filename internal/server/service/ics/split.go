package ics

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-ical"

	"github.com/calternal/calternal/internal/server/fault"
)

// These limits protect go-ical, whose time is quadratic in a parameter's length and
// whose stack grows with the depth.
const (
	maxParameters = 1024
	maxDepth      = 3
)

// A parsed component or line takes hundreds of bytes, however short its text.
// A file of MaxSize that a calendar program wrote has fewer of both.
const (
	maxComponents = 250_000
	maxLines      = 2_000_000
)

// maxPart has room for the longest description and lists of dates that an event holds.
const maxPart = 1 << 20

// A part is one child of a VCALENDAR. Each is parsed alone, so that one bad
// event does not take the rest of the file with it.
type part struct {
	name string
	// line is where it begins, for the user.
	line int
	// text holds the lines that are used, unfolded.
	text   strings.Builder
	broken string
}

// splitter reads a file's outline.
type splitter struct {
	parts []*part
	// open names the components that have begun and not ended.
	open      []string
	calendars int
	ignored   map[string]int
	// components and lines count what is kept for the parser.
	components, lines int
}

func split(text string) (*splitter, error) {
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	s := &splitter{ignored: map[string]int{}}
	var unfolded strings.Builder
	number, begins := 0, 0
	for line := range strings.Lines(text) {
		number++
		// An empty line does not end a folded one: some files have one after every line.
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			continue
		}
		// Some programs fold inside a character, so this works on bytes.
		if line[0] == ' ' || line[0] == '\t' {
			unfolded.WriteString(line[1:])
			continue
		}
		if err := s.readLine(unfolded.String(), begins); err != nil {
			return nil, err
		}
		unfolded.Reset()
		unfolded.WriteString(line)
		begins = number
	}
	switch err := s.readLine(unfolded.String(), begins); {
	case err != nil:
		return nil, err
	case len(s.open) > 0:
		return nil, malformed("the file ends inside a %s, so it was cut short", s.open[len(s.open)-1])
	case s.calendars == 0:
		return nil, malformed("the file is empty")
	}
	return s, nil
}

func (s *splitter) readLine(line string, number int) error {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	if s.components > maxComponents || s.lines > maxLines {
		return tooLarge("the calendar file has more than %d events and alarms, or %d lines of their details", maxComponents, maxLines)
	}
	head, value, _ := strings.Cut(line, ":")
	name, _, _ := strings.Cut(strings.ToUpper(head), ";")
	if name == "BEGIN" || name == "END" {
		return s.boundary(name, strings.ToUpper(strings.TrimSpace(value)), number)
	}
	switch {
	case len(s.open) == 0:
		return errNotCalendar(number)
	case len(s.open) == 1:
	case isUsed(name):
		s.add(line, number)
	case len(s.open) == 2 && isUnsupported(name):
		s.ignored[name]++
	}
	return nil
}

func (s *splitter) boundary(edge, component string, number int) error {
	depth := len(s.open)
	switch {
	case depth == 0 && (edge == "END" || component != ical.CompCalendar):
		return errNotCalendar(number)
	case edge == "END" && component != s.open[depth-1]:
		return malformed("line %d ends a %.40s, but a %.40s is open", number, component, s.open[depth-1])
	case edge == "END":
		depth--
		s.open = s.open[:depth]
	default:
		s.open = append(s.open, component)
		s.components += min(depth, 1)
	}
	switch {
	case depth == 0:
		s.calendars++
		return nil
	case depth == 1 && edge == "BEGIN":
		s.parts = append(s.parts, &part{name: component, line: number})
	case depth > maxDepth:
		return malformed("line %d nests components too deeply", number)
	}
	s.add(edge+":"+component, number)
	return nil
}

func (s *splitter) add(line string, number int) {
	p := s.parts[len(s.parts)-1]
	s.lines++
	switch {
	case p.text.Len()+len(line) > maxPart:
		p.broken = fmt.Sprintf("it is larger than %d MiB", maxPart>>20)
	case !utf8.ValidString(line):
		p.broken = fmt.Sprintf("line %d is not UTF-8; save the file as UTF-8", number)
	case parametersEnd(line) > maxParameters:
		p.broken = fmt.Sprintf("line %d has parameters longer than %d bytes", number, maxParameters)
	default:
		p.text.WriteString(line + "\r\n")
	}
}

// parametersEnd finds the first colon that is not inside quotes.
func parametersEnd(line string) int {
	quoted := false
	for i := range len(line) {
		if quoted = quoted != (line[i] == '"'); line[i] == ':' && !quoted {
			return i
		}
	}
	return len(line)
}

// parse returns the part's component, or why it has none.
func (p *part) parse() (component *ical.Component, err error) {
	defer func() {
		// go-ical panics on a malformed parameter.
		if recover() != nil {
			component, err = nil, fault.Invalidf("it has a malformed line")
		}
	}()
	calendar, err := ical.NewDecoder(strings.NewReader("BEGIN:VCALENDAR\r\n" + p.text.String() + "END:VCALENDAR\r\n")).Decode()
	if err != nil {
		return nil, fault.Invalidf("it has a malformed line")
	}
	return calendar.Children[0], nil
}

// isUsed reports whether the importer reads a property. Others never reach the
// parser, since that is where programs tend to break the syntax.
func isUsed(property string) bool {
	switch property {
	case "UID", "SEQUENCE", "RECURRENCE-ID", "DTSTART", "DTEND", "DURATION", "SUMMARY", "LOCATION", "DESCRIPTION", "STATUS",
		"RRULE", "EXRULE", "RDATE", "EXDATE", "TRIGGER", "ACTION", "TZID", "TZOFFSETFROM", "TZOFFSETTO", "X-LIC-LOCATION", outlookAllDay:
		return true
	}
	return false
}

// isUnsupported reports whether a property holds user content that events do not store.
func isUnsupported(property string) bool {
	switch property {
	case "ATTENDEE", "ORGANIZER", "ATTACH", "URL", "CATEGORIES", "CONFERENCE", "GEO", "COMMENT":
		return true
	}
	return false
}

func malformed(format string, args ...any) error {
	return fault.New(fault.Invalid, "malformed_calendar", format, args...).Hint("export the .ics file again; if it is in a ZIP, unpack it first")
}

func errNotCalendar(line int) error {
	return malformed("line %d is outside BEGIN:VCALENDAR, so this is not an iCalendar file", line)
}
