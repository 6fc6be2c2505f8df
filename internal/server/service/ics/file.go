// Package ics imports and exports events and Tasks as iCalendar.
//
// Nothing is lost. An event or Task keeps the component that it came from, its
// source, and an export is that source with only the edited properties rewritten.
// The same comparison tells which of a newer version's changes collide with ours.
//
// Reading never drops or changes anything quietly: an item that cannot be taken is
// listed with the reason, and so is each choice that had to be made. A file that was
// cut short is refused whole. Files of any size pass through a temporary file, and
// only one object, the components that share a UID, is parsed at a time.
package ics

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/fault"
)

// The limits on a file. Its index takes about 100 bytes for each component.
const (
	MaxSize       = 2 << 30
	maxComponents = 2_000_000
	maxObject     = 32 << 20
)

// The names of the components that are modelled.
const (
	vevent = "VEVENT"
	vtodo  = "VTODO"
	valarm = "VALARM"
)

// File is an iCalendar file that has been read whole. It must be closed.
type File struct {
	spool spool
	text  io.ReaderAt
	parts []part
	// objects has the index of the first part of each object.
	objects   []int32
	calendars []envelope
	zones     zones
	// properties are the calendars' own, by name, as unfolded lines.
	properties map[string]string
	// largest is the size of the largest object.
	largest int
	// report has what was found while reading, and broken the UIDs that it skips.
	report Report
	broken map[string]bool
}

// part locates a component in the spool. next is the index of its object's next, or 0.
type part struct {
	offset                     int64
	size, line, calendar, next int32
}

// envelope is what a VCALENDAR says about its components.
type envelope struct {
	// method is empty unless they are a message, such as REQUEST or CANCEL.
	method string
	// zone is the TZID of their times that have none.
	zone string
	// own is set if this program wrote them.
	own bool
}

// item is one component of a file.
type item struct {
	*icalendar.Component
	envelope
	line, calendar int
}

// Read reads a file to its end.
func Read(r io.Reader, scratch Scratch) (*File, error) {
	f := &File{spool: spool{scratch: scratch}, zones: newZones(), properties: map[string]string{}, broken: map[string]bool{}}
	type tail struct{ part, size int32 }
	tails := map[[16]byte]tail{}
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	err := icalendar.Scan(limited, func(p *icalendar.Part) error {
		if len(f.parts)+len(f.calendars) >= maxComponents {
			return tooLarge("the calendar file has more than %d components", maxComponents)
		}
		if keep, err := f.admit(p); !keep || err != nil {
			return err
		}
		text, index := p.String(), int32(len(f.parts))
		f.parts = append(f.parts, part{offset: f.spool.size, size: int32(len(text)), line: int32(p.Line), calendar: int32(len(f.calendars))})
		sum := sha256.Sum256([]byte(p.Name + ":" + identity(p.Component)))
		last, known := tails[[16]byte(sum[:])]
		if known {
			f.parts[last.part].next = index
		} else {
			f.objects = append(f.objects, index)
		}
		size := min(int(last.size)+len(text), maxObject)
		tails[[16]byte(sum[:])], f.largest = tail{index, int32(size)}, max(f.largest, size)
		return f.spool.add([]byte(text))
	})
	if syntax, ok := errors.AsType[icalendar.SyntaxError](err); limited.N == 0 {
		err = ErrTooLarge()
	} else if ok {
		err = fault.New(fault.Invalid, "malformed_calendar", "%v", syntax).Hint("export the .ics file again; if it is in a ZIP, unpack it first")
	} else if err == nil {
		f.text, err = f.spool.finish()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close removes the temporary file.
func (f *File) Close() { f.spool.discard() }

// ErrTooLarge returns the error for a file larger than MaxSize.
func ErrTooLarge() error { return tooLarge("the calendar file is larger than %d GiB", MaxSize>>30) }

func tooLarge(format string, args ...any) error {
	return fault.New(fault.TooLarge, "too_large", format, args...).Hint("export fewer years at a time")
}

// admit reports whether p belongs to an object. It deals with any other part.
func (f *File) admit(p *icalendar.Part) (bool, error) {
	found := item{Component: p.Component, line: p.Line}
	if p.Broken != "" {
		if f.report.skip(found, "%s", p.Broken); len(f.broken) < maxListed {
			f.broken[clip(p.Text("UID"))] = true
		}
	} else {
		for _, note := range p.Notes {
			f.report.note(found, "%s", note)
		}
	}
	switch {
	case p.Name == "VCALENDAR":
		f.endCalendar(p.Component)
	case p.Broken != "":
	case p.Name == "VTIMEZONE":
		return false, f.zones.define(len(f.calendars), p.Component)
	default:
		return true, nil
	}
	return false, nil
}

func (f *File) endCalendar(c *icalendar.Component) {
	e := envelope{method: strings.ToUpper(c.Value("METHOD")), zone: clip(c.Text("X-WR-TIMEZONE")), own: c.Value("PRODID") == productID}
	if !slices.Contains([]string{"REQUEST", "CANCEL", "ADD", "REPLY", "REFRESH", "COUNTER", "DECLINECOUNTER"}, e.method) {
		e.method = ""
	}
	e.method = strings.Clone(e.method)
	f.calendars = append(f.calendars, e)
	lines := map[string]string{}
	for _, p := range c.Properties {
		switch {
		case slices.Contains([]string{"VERSION", "PRODID", "METHOD", "CALSCALE", "X-WR-CALNAME", "X-WR-TIMEZONE"}, p.Name):
		case e.method != "", namesCalendar(p.Name), len(f.properties)+len(lines) >= maxProperties, len(lines[p.Name])+len(p.String()) > maxProperty:
			f.report.ignore(p.Name, 1)
		default:
			lines[p.Name] += p.String() + "\n"
		}
	}
	for name, text := range lines {
		f.properties[name] = text
	}
}

// The limits on a calendar's own properties.
const maxProperties, maxProperty = 100, 64 << 10

// namesCalendar reports whether a property says which calendar a file is, or where it is
// from. That is not true of the one it is imported into, and an address may be secret.
func namesCalendar(property string) bool {
	return slices.Contains([]string{"NAME", "UID", "X-WR-RELCALID", "SOURCE", "URL", "X-ORIGINAL-URL", "LAST-MODIFIED"}, property)
}

// identity returns a component's UID. Its content stands in for a missing one, so that
// a second import finds it.
func identity(c *icalendar.Component) string {
	if uid := c.Text("UID"); uid != "" {
		return uid
	}
	return fmt.Sprintf("%.12x@import", sha256.Sum256(appendDefining(nil, c)))
}

// appendDefining appends the lines that say what an event is, as opposed to those that
// differ in each export, such as DTSTAMP. Stored UIDs depend on exactly these bytes.
func appendDefining(text []byte, c *icalendar.Component) []byte {
	text = append(text, "BEGIN:"+c.Name+"\r\n"...)
	for _, p := range c.Properties {
		switch p.Name {
		case "UID", "SEQUENCE", recurrenceID, "DTSTART", "DTEND", "DUE", "DURATION", "SUMMARY", "LOCATION", "DESCRIPTION", "STATUS",
			"RRULE", "EXRULE", "RDATE", "EXDATE", "TRIGGER", "ACTION", "TZID", "FREEBUSY", outlookAllDay:
			text = append(text, p.String()+"\r\n"...)
		default:
			if c.Name != vevent && c.Name != valarm && p.Name != "DTSTAMP" {
				text = append(text, p.String()+"\r\n"...)
			}
		}
	}
	for _, child := range c.Children {
		text = appendDefining(text, child)
	}
	return append(text, "END:"+c.Name+"\r\n"...)
}

// object returns the items of the object that begins with a part, and their size. Past
// maxObject it stops.
func (f *File) object(index int32) (items []item, size int, err error) {
	for p := f.parts[index]; ; p = f.parts[p.next] {
		text := make([]byte, p.size)
		if _, err := f.text.ReadAt(text, p.offset); err != nil {
			return nil, 0, err
		}
		items = append(items, item{icalendar.Parse(string(text)), f.calendars[p.calendar], int(p.line), int(p.calendar)})
		if size += len(text); p.next == 0 || size > maxObject {
			return items, size, nil
		}
	}
}
