package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/service/events"
)

// absorbSingles makes overrides of the occurrences that arrived before their series.
func (u *update) absorbSingles() {
	e := &u.event
	for _, single := range u.singles {
		source := icalendar.Parse(single.Source)
		if single.Source == "" {
			source.Add(recurrenceID, strings.TrimPrefix(single.UID, u.uid+"/"))
		}
		original, following, err := originalOf(source, e.Timing)
		if err != nil {
			continue
		}
		if single.TrashedAt != nil {
			e.ExDates = append(e.ExDates, original)
			slices.SortFunc(e.ExDates, time.Time.Compare)
		}
		u.setOverride(events.Override{Original: original, Details: single.Details, Following: following})
		u.deleted = append(u.deleted, single)
	}
}

func (u *update) override(original time.Time) (int, bool) {
	return slices.BinarySearchFunc(u.event.Overrides, original, func(o events.Override, at time.Time) int { return o.Original.Compare(at) })
}

func (u *update) setOverride(o events.Override) {
	if n, found := u.override(o.Original); found {
		u.event.Overrides[n] = o
	} else {
		u.event.Overrides = slices.Insert(u.event.Overrides, n, o)
	}
	u.changed = true
}

// occurs reports whether the series itself has an occurrence at original.
func (u *update) occurs(original time.Time) bool {
	plain := u.event
	plain.Overrides = nil
	walls, err := plain.Originals(original, original.Add(time.Second))
	return err != nil || len(walls) > 0
}

// dropOverrides removes those that a new version of the series does away with. A message
// need not repeat the overrides that still hold, but any other file does.
func (u *update) dropOverrides(series item, created bool) (err error) {
	if len(u.event.Overrides) == 0 {
		return nil
	}
	inFile := map[int64]bool{}
	for _, i := range u.occurrences {
		original, _, _ := originalOf(i.Component, u.event.Timing)
		inFile[original.Unix()] = true
	}
	u.event.Overrides = slices.DeleteFunc(slices.Clone(u.event.Overrides), func(o events.Override) bool {
		source := icalendar.Parse(o.Source)
		base, unread := readDetails(source)
		edited := unread != nil || source.Find(recurrenceID) == nil || !same(base, o.Details)
		switch {
		case inFile[o.Original.Unix()]:
			return false
		case u.replace && series.method == "":
		case u.occurs(o.Original) && (edited || created || series.method != ""), !edited && compareVersions(series, source) <= 0:
			return false
		case edited && !u.replace:
			err = fmt.Errorf("it no longer has the occurrence of %s, which you have changed; import with replace to take the file's", o.Original.Format(time.DateOnly))
		}
		u.changed = true
		return true
	})
	return err
}

// applyOccurrence applies an item that has a RECURRENCE-ID to its series.
func (u *update) applyOccurrence(i item, created bool) error {
	e := &u.event
	original, following, err := originalOf(i.Component, e.Timing)
	if err != nil {
		return err
	}
	u.complete(i, following)
	n, found := u.override(original)
	if found {
		return u.reviseOverride(i, e.Overrides[n], following)
	}
	theirs, err := readDetails(i.Component)
	if err != nil {
		return err
	}
	if source := icalendar.Parse(e.Source); !created && !u.replace {
		if u.series == nil && sequence(i.Component) < sequence(source) && !u.occurs(original) {
			return errOutdated
		}
		// What was edited in the series holds for this occurrence too, unless it has its own.
		if base, err := readDetails(source); err == nil && !i.own {
			base.Timing = e.Timing
			carryDetails(base, e.Details, &theirs)
		}
		if e.IsCancelled(original) && theirs.Status != events.Cancelled {
			u.report.note(i, "that occurrence is cancelled here, and stays so")
		}
	}
	if u.series == nil && e.TrashedAt != nil {
		u.report.note(i, "its series is in the Trash, and was updated there")
	}
	return u.take(i, events.Override{Original: original, Details: theirs, Following: following})
}

func (u *update) take(i item, o events.Override) error {
	content, err := events.Normalize(events.Content{Details: o.Details})
	if err == nil {
		o.Details = content.Details
		o.Source = i.String()
		u.setOverride(o)
	}
	return err
}

// complete adds to an occurrence's lines what it takes from its series.
func (u *update) complete(i item, following bool) {
	e := &u.event
	// Outlook leaves out of an exception the text that did not change.
	if i.Find("SUMMARY") == nil {
		if i.AddText("SUMMARY", e.Title); i.Find("LOCATION") == nil {
			i.AddText("LOCATION", e.Location)
		}
	}
	// Occurrences that kept to UTC would drift with daylight saving.
	if start, _, err := readEnds(i.Component); following && err == nil && start.zone == time.UTC && e.Zone != "" {
		stampOf(start.inSeries(e.Timing), e.Timing).overwrite(i.Find("DTSTART"))
	}
}

func (u *update) reviseOverride(i item, ours events.Override, following bool) error {
	e := &u.event
	h := held{writeOverride(*e, ours), ours.Source, e.Revision, e.UpdatedAt}
	source := icalendar.Parse(ours.Source)
	base, err := readDetails(source)
	switch {
	case err != nil && i.method == "CANCEL":
		h.source, base = "BEGIN:VEVENT\nEND:VEVENT\n", ours.Details
	case source.Find(recurrenceID) == nil:
		// It was changed here, from what its series gave it.
		base.Timing = (&events.Content{Details: base}).Planned(ours.Original)
	case i.method == "CANCEL":
		id := *i.Find(recurrenceID)
		i.Component = cancel(source, i.Component)
		*i.Find(recurrenceID) = id
	}
	theirs, err := readDetails(i.Component)
	if err != nil {
		return err
	}
	action, err := judge(i, h, same(ours.Details, theirs), u.replace)
	if action == leave {
		return err
	}
	if action == merge {
		// Where a cancellation differs in more than that, it no longer matters.
		if found := carryDetails(base, ours.Details, &theirs); found != nil && theirs.Status != events.Cancelled {
			return found.err()
		}
	}
	return u.take(i, events.Override{Original: ours.Original, Details: theirs, Following: following})
}

// applySingle stores an occurrence whose series is not here as an event of its own.
func (u *update) applySingle(i item) error {
	e := events.Event{UID: u.uid + "/" + i.Value(recurrenceID), Calendar: u.event.Calendar}
	if _, err := parseStamp(*i.Find(recurrenceID)); err != nil {
		return err
	}
	for _, single := range u.known {
		if single.UID == e.UID || timeOf(icalendar.Parse(single.Source), recurrenceID).Equal(timeOf(i.Component, recurrenceID)) {
			e = single
		}
	}
	u.wanted = append(u.wanted, e.UID)
	if i.Find("RRULE") != nil || i.Find("RDATE") != nil {
		u.report.note(i, "it is one occurrence of a series that is not here, so its rule and dates are kept but add no others")
	}
	if e.Key == 0 || e.TrashedAt != nil && i.method == "" {
		details, err := readDetails(i.Component)
		if err != nil {
			return err
		}
		e.Content, e.TrashedAt = events.Content{Details: details}, nil
		e.Source = i.String()
		return u.save(e, true)
	}
	taken, err := u.revise(&e, i)
	if taken {
		return u.save(e, false)
	} else if err == nil || errors.Is(err, errOutdated) {
		u.report.Unchanged++
	}
	return err
}
