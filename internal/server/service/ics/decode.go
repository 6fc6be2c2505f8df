// Package ics reads and writes iCalendar files.
//
// Reading never guesses a time and never drops an event quietly: what cannot be
// taken is listed with the reason, and the rest of the file still counts. A file
// that was cut short is refused whole. What Encode writes, Decode reads back equal.
package ics

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/emersion/go-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 32 << 20

// File is what an iCalendar file holds.
type File struct {
	// Events have distinct UIDs, and are normalized.
	Events  []events.Event
	Skipped []SkippedItem
	// Ignored counts the properties, such as ATTENDEE, that events do not hold.
	Ignored map[string]int
}

// SkippedItem is a component of a file that was not imported.
type SkippedItem struct {
	Line   int    `json:"line,omitempty" doc:"Where it begins in the file"`
	UID    string `json:"uid"`
	Title  string `json:"title"`
	Reason string `json:"reason"`
}

// item is one VEVENT: a single event, a series, or one occurrence of a series.
type item struct {
	*ical.Component
	line int
	uid  string
}

func (i item) sequence() int {
	number, _ := strconv.Atoi(value(i.Component, "SEQUENCE"))
	return number
}

type decoder struct {
	File
	zones zones
}

// Decode reads a file in UTF-8, or in UTF-16 with a byte order mark.
func Decode(data []byte) (File, error) {
	if len(data) > MaxSize {
		return File{}, ErrTooLarge()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return File{}, malformed("the file is not text")
	}
	outline, err := split(string(decoded))
	if err != nil {
		return File{}, err
	}
	d := &decoder{File: File{Ignored: outline.ignored}, zones: newZones()}
	var order []string
	byUID := map[string][]item{}
	for _, p := range outline.parts {
		if found, ok := d.read(p); ok {
			if byUID[found.uid] == nil {
				order = append(order, found.uid)
			}
			byUID[found.uid] = append(byUID[found.uid], found)
		}
	}
	for _, uid := range order {
		d.assemble(byUID[uid])
	}
	slices.SortStableFunc(d.Skipped, func(a, b SkippedItem) int { return cmp.Compare(a.Line, b.Line) })
	return d.File, nil
}

// ErrTooLarge returns the error for a file larger than MaxSize.
func ErrTooLarge() error {
	return tooLarge("the calendar file is larger than %d MiB", MaxSize>>20)
}

func tooLarge(format string, args ...any) error {
	return fault.New(fault.TooLarge, "too_large", format, args...).Hint("export fewer years at a time")
}

// read parses a part and returns it if it is an event. It records a time zone, and
// reports anything else as skipped.
func (d *decoder) read(p *part) (item, bool) {
	component, err := p.parse()
	if err != nil {
		d.skip(item{Component: ical.NewComponent(p.name), line: p.line}, "the %.40s cannot be read: %v", p.name, cmp.Or(p.broken, err.Error()))
		return item{}, false
	}
	found := item{Component: component, line: p.line, uid: text(component, "UID")}
	switch {
	case p.name == ical.CompTimezone:
		d.zones.defined[text(component, "TZID")] = component
	case p.broken != "":
		d.skip(found, "%s", p.broken)
	case p.name != ical.CompEvent:
		d.skip(found, "it is a %.40s, and only events are imported", p.name)
	default:
		// Its content stands in for a missing UID, so that a second import finds it.
		sum := sha256.Sum256([]byte(p.text.String()))
		found.uid = cmp.Or(found.uid, fmt.Sprintf("%x@import", sum[:12]))
		return found, true
	}
	return item{}, false
}

func (d *decoder) skip(i item, format string, args ...any) {
	d.Skipped = append(d.Skipped, SkippedItem{Line: i.line, UID: i.uid, Title: text(i.Component, "SUMMARY"), Reason: fmt.Sprintf(format, args...)})
}

// assemble makes one event of the items that share a UID.
func (d *decoder) assemble(items []item) {
	var series *item
	var occurrences []item
	for _, i := range d.latest(items) {
		if i.Props.Get("RECURRENCE-ID") == nil {
			series = &i
		} else {
			occurrences = append(occurrences, i)
		}
	}
	if series == nil {
		// These are invitations to single meetings of someone else's series.
		for _, i := range occurrences {
			details, err := d.details(i.Component)
			d.keep(i, i.uid+"/"+value(i.Component, "RECURRENCE-ID"), events.Content{Details: details}, err)
		}
		return
	}
	content, err := d.content(series.Component)
	for i := 0; err == nil && i < len(occurrences); i++ {
		if err := d.override(&content, occurrences[i].Component); err != nil {
			d.skip(occurrences[i], "this change to one occurrence was left out: %v", err)
		}
	}
	d.keep(*series, series.uid, content, err)
}

// latest keeps the version of each occurrence that has the highest SEQUENCE.
func (d *decoder) latest(items []item) []item {
	var kept []item
	indexes := map[string]int{}
	for _, i := range items {
		key := value(i.Component, "RECURRENCE-ID")
		index, seen := indexes[key]
		if !seen {
			indexes[key], kept = len(kept), append(kept, i)
			continue
		}
		if i.sequence() >= kept[index].sequence() {
			i, kept[index] = kept[index], i
		}
		d.skip(i, "the event at line %d has the same UID, and is newer", kept[index].line)
	}
	return kept
}

func (d *decoder) keep(i item, uid string, content events.Content, err error) {
	if err == nil {
		content, err = events.Normalize(content)
	}
	if err != nil {
		d.skip(i, "%v", err)
		return
	}
	d.Events = append(d.Events, events.Event{UID: uid, Content: content})
}
