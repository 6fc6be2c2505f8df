package ics

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

var errObjectTooLarge = fmt.Errorf("with its occurrences it is larger than %d MiB", maxObject>>20)

// An object is what a file says about one event or Task, localized and repaired.
type object struct {
	uid string
	// series is the item with no RECURRENCE-ID, if there is one.
	series *item
	// occurrences has the latest version of each of the others.
	occurrences []item
	replies     []item
}

// objectsOf sorts the items that share a UID. They are one object, unless the file gives
// that UID to things that have nothing to do with each other. A time with no zone gets
// the calendar's, or else fallback.
func (f *File) objectsOf(items []item, fallback string, report *Report) []*object {
	first := &object{uid: identity(items[0].Component)}
	all := []*object{first}
	l := f.zones.localizer(report)
	occurrences, others := map[string]int{}, map[string]bool{}
	for _, i := range items {
		if i.Text("UID") == "" {
			i.Set("UID", first.uid)
		}
		err := l.localize(i, cmp.Or(i.zone, fallback))
		if err == nil {
			err = repair(i, report)
		}
		if err == nil && i.method == "CANCEL" {
			i.Set("STATUS", "CANCELLED")
		}
		switch {
		case err != nil:
			report.skip(i, "%v", err)
		case i.method == "REPLY" && i.Name == vevent:
			first.replies = append(first.replies, i)
		case !slices.Contains([]string{"", "REQUEST", "CANCEL", "ADD"}, i.method):
			report.skip(i, "it is a %s message, which asks for an answer that only a mail program can send", i.method)
		case i.Find(recurrenceID) != nil:
			key := timeOf(i.Component, recurrenceID).String()
			if n, seen := occurrences[key]; seen {
				first.occurrences[n] = later(first.occurrences[n], i, report)
			} else {
				occurrences[key], first.occurrences = len(first.occurrences), append(first.occurrences, i)
			}
		case first.series == nil:
			first.series = &i
		case unrelated(*first.series, i):
			uid := fmt.Sprintf("%s-%.6x", first.uid, sha256.Sum256([]byte(i.Value("DTSTART")+i.Value("DUE")+i.Value("SUMMARY"))))
			for others[uid] {
				uid = fmt.Sprintf("%s-%.6x", first.uid, sha256.Sum256([]byte(uid+fingerprint(i.Component))))
			}
			report.note(i, "the item at line %d has the same UID, so this one gets %s", first.series.line, uid)
			others[uid], all = true, append(all, &object{uid: uid, series: &i})
		default:
			first.series = new(later(*first.series, i, report))
		}
	}
	return all
}

// unrelated reports whether two items with one UID are not versions of each other.
func unrelated(a, b item) bool {
	differs := func(name string) bool { return a.Value(name) != b.Value(name) }
	moved := differs("DTSTART") || differs("DUE")
	switch {
	case a.method != "" || b.method != "" || sequence(a.Component) != sequence(b.Component):
		return false
	case differs("LAST-MODIFIED") || differs("DTSTAMP"):
		return moved && differs("SUMMARY")
	}
	return moved || differs("SUMMARY")
}

// later returns the later of two versions in one file. Of equals, b is later.
func later(a, b item, report *Report) item {
	if compareVersions(b, a.Component) < 0 {
		a, b = b, a
	}
	switch {
	case b.method == "CANCEL" && a.method != "CANCEL":
		cancel(a.Component, b.Component)
		a.method = "REQUEST"
		return a
	case fingerprint(a.Component) == fingerprint(b.Component):
		report.note(a, "line %d repeats it, and it is imported once", b.line)
	default:
		report.note(a, "line %d has a later version of it, which is the one imported", b.line)
	}
	return b
}

// first returns the item that stands for o in a report.
func (o *object) first() item {
	if o.series != nil {
		return *o.series
	}
	return slices.Concat(o.occurrences, o.replies)[0]
}
