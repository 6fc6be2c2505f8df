package icalendar

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxPart is the most text that one Part holds, in bytes.
const MaxPart = 16 << 20

const (
	// maxLines bounds a Part's memory, since even a short line takes tens of bytes.
	maxLines = 100_000
	maxDepth = 8
	maxNotes = 20
)

// Unread names the property that holds a line which was not a property.
const Unread = "X-CALTERNAL-UNREAD"

// SyntaxError says why a file as a whole cannot be read.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

// Part is a child of a VCALENDAR, or a VCALENDAR without its children.
type Part struct {
	*Component
	// Line is where it begins.
	Line int
	// Broken, if set, says why it cannot be used. It still has what could be read.
	Broken string
	// Notes say where a line was not taken as it stands.
	Notes []string

	size, lines int
}

func (p *Part) fail(format string, args ...any) {
	p.Broken = cmp.Or(p.Broken, fmt.Sprintf(format, args...))
}

func (p *Part) note(format string, args ...any) {
	if len(p.Notes) < maxNotes {
		p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
	} else if len(p.Notes) == maxNotes {
		p.Notes = append(p.Notes, "more of its lines are like that")
	}
}

// fits counts a line, and breaks the part if there is no room for it.
func (p *Part) fits(line string) bool {
	if p.size, p.lines = p.size+len(line), p.lines+1; p.size > MaxPart || p.lines > maxLines {
		p.fail("it is larger than %d MiB or %d lines", MaxPart>>20, maxLines)
		return false
	}
	return true
}

// Scan reads a file in UTF-8, or in UTF-16 with a byte order mark, and calls found
// with each part as it ends, so a calendar comes after its children. A mistake
// inside one part breaks no other. A file that was cut short is a SyntaxError.
func Scan(r io.Reader, found func(*Part) error) error {
	s := scanner{found: found}
	switch err := unfold(r, s.line); {
	case err != nil:
		return err
	case len(s.open) > 0:
		return SyntaxError(fmt.Sprintf("the file ends inside a %.40s, so it was cut short", s.open[len(s.open)-1].Name))
	case s.calendar == nil:
		return SyntaxError("the file is empty")
	}
	return nil
}

type scanner struct {
	found func(*Part) error
	// open has the components that have begun and not ended, the calendar first.
	open           []*Component
	calendar, part *Part
	// settled counts the calendar's properties that precede its latest child.
	settled int
}

func (s *scanner) line(text string, number int) error {
	if strings.Trim(text, " \t\x00\x1a") == "" {
		return nil
	}
	p, ok := ParseProperty(text)
	var name string
	if p.Name == "BEGIN" || p.Name == "END" {
		name = strings.ToValidUTF8(strings.ToUpper(strings.TrimSpace(p.Value)), "?")
	}
	switch {
	case len(s.open) == 0 && s.calendar != nil && name == "":
		// Some servers add a comment after the end.
		after := &Part{Component: &Component{Name: "VCALENDAR"}, Line: number}
		after.note("line %d is after END:VCALENDAR, and was left out", number)
		return s.found(after)
	case len(s.open) == 0 && (p.Name != "BEGIN" || name != "VCALENDAR"):
		return SyntaxError(fmt.Sprintf("line %d is outside BEGIN:VCALENDAR, so this is not an iCalendar file", number))
	case p.Name == "BEGIN":
		return s.begin(name, number)
	case p.Name == "END":
		return s.end(name, number)
	}
	part := s.calendar
	if len(s.open) > 1 {
		part = s.part
	}
	if !part.fits(text) {
		return nil
	}
	if !ok {
		if statesTime(text) {
			part.fail("line %d is malformed, so its time is not known", number)
		}
		part.note("line %d is not a property; it is kept as %s", number, Unread)
		p = Property{Name: Unread, Value: strings.ReplaceAll(text, `\`, `\\`)}
	}
	p, assumed := decode(p)
	if assumed {
		part.note("line %d is not UTF-8, and was read as Windows-1252", number)
	}
	inner := s.open[len(s.open)-1]
	inner.Properties = append(inner.Properties, p)
	return nil
}

// statesTime reports whether a malformed line was meant to say when something is.
func statesTime(line string) bool {
	name := strings.ToUpper(line[:max(0, strings.IndexAny(line, " ;=0123456789"))])
	return holdsTimes(name) || name == "RRULE" || name == "DURATION"
}

func (s *scanner) begin(name string, number int) error {
	c := &Component{Name: name}
	if len(s.open) > 1 && (name == "VEVENT" || name == "VTODO") {
		if err := s.abandon(number); err != nil {
			return err
		}
	}
	switch depth := len(s.open); {
	case depth == 0:
		s.calendar, s.settled = &Part{Component: c, Line: number}, 0
	case name == "VCALENDAR":
		return SyntaxError(fmt.Sprintf("line %d begins a calendar inside another, so that one was cut short", number))
	case depth == 1:
		s.part, s.settled = &Part{Component: c, Line: number}, len(s.calendar.Properties)
	case depth > maxDepth:
		return SyntaxError(fmt.Sprintf("line %d nests components too deeply", number))
	case s.part.fits(name):
		s.open[depth-1].Children = append(s.open[depth-1].Children, c)
	}
	s.open = append(s.open, c)
	return nil
}

// abandon ends a part that has no END of its own.
func (s *scanner) abandon(number int) error {
	s.part.fail("its %.40s has no END before line %d", s.open[len(s.open)-1].Name, number)
	s.open = s.open[:1]
	return s.found(s.part)
}

func (s *scanner) end(name string, number int) error {
	last := len(s.open) - 1
	switch {
	case name == "VCALENDAR":
		if last > 0 {
			if err := s.abandon(number); err != nil {
				return err
			}
		}
		s.open = nil
		return s.found(s.calendar)
	case last == 0:
		// What looked like the calendar's own properties were this component's.
		headless := &Part{Component: &Component{Name: name, Properties: slices.Clone(s.calendar.Properties[s.settled:])}, Line: number}
		headless.fail("line %d ends a %.40s that has no BEGIN", number, name)
		s.calendar.Properties = s.calendar.Properties[:s.settled]
		return s.found(headless)
	case name == s.open[last].Name:
	case name == s.part.Name:
		return s.abandon(number)
	default:
		s.part.fail("line %d ends a %.40s, but a %.40s is open", number, name, s.open[last].Name)
	}
	if s.open = s.open[:last]; last > 1 {
		return nil
	}
	return s.found(s.part)
}
