package ics

import (
	"cmp"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/service/events"
)

// update works out what an object does to the events that have its UID. The result does
// not depend on the order in which the messages about a meeting arrive.
type update struct {
	*object
	replace bool
	report  *Report

	// event is the one with the UID. exists is false until there is one.
	event           events.Event
	exists, changed bool
	// singles are the occurrences that arrived while their series was not here.
	singles []events.Event
	// known has those, and any that have been made a series of their own since.
	known []events.Event

	saved, deleted []events.Event
	// wanted has the UIDs of the events that the object stands for.
	wanted []string
}

// newUpdate takes what events.WithUID returns.
func newUpdate(o *object, calendar events.Calendar, known []events.Event, replace bool, report *Report) *update {
	u := &update{object: o, replace: replace, report: report, known: known, event: events.Event{UID: o.uid, Calendar: calendar}}
	for _, e := range known {
		if e.UID == o.uid {
			u.event, u.exists = e, true
		} else if !e.Recurs() && (e.Source == "" || isSingleMeeting(e, icalendar.Parse(e.Source))) {
			u.singles = append(u.singles, e)
		}
	}
	return u
}

func (u *update) run() {
	if u.series == nil && !u.exists {
		for _, i := range u.occurrences {
			u.report.refused(i, u.applySingle(i))
		}
		for _, i := range u.replies {
			u.report.skip(i, "it answers an invitation to an event that is not here")
		}
		return
	}
	u.wanted = []string{u.uid}
	created := u.series != nil && (!u.exists || u.event.TrashedAt != nil && u.series.method == "")
	failed := false
	if u.series != nil && u.report.refused(*u.series, u.applySeries(*u.series, created)) {
		u.deleted = nil
		return
	}
	for _, i := range u.occurrences {
		failed = u.report.refused(i, u.applyOccurrence(i, created)) || failed
	}
	for _, i := range u.replies {
		failed = u.report.refused(i, u.applyReply(i)) || failed
	}
	if u.changed {
		if u.report.refused(u.first(), u.save(u.event, created)) {
			u.deleted = nil
		}
	} else if !failed {
		u.report.Unchanged++
	}
}

func (u *update) save(e events.Event, created bool) error {
	if err := e.Prepare(); err != nil {
		return err
	}
	if u.saved = append(u.saved, e); created {
		u.report.Created++
	} else {
		u.report.Updated++
	}
	return nil
}

func (u *update) applySeries(i item, created bool) error {
	added, err := periods(i)
	if err != nil {
		return err
	}
	for _, period := range added {
		if !slices.ContainsFunc(u.occurrences, func(o item) bool { return o.Value(recurrenceID) == period.Value(recurrenceID) }) {
			u.occurrences = append(u.occurrences, period)
		}
	}
	e, taken := &u.event, true
	if created {
		e.TrashedAt = nil
		if e.Content, err = readSeries(i.Component); err == nil {
			e.Source = i.String()
		}
	} else {
		taken, err = u.revise(e, i)
	}
	if err != nil {
		return err
	}
	if taken && e.TrashedAt != nil && i.method != "CANCEL" {
		u.report.note(i, "it is in the Trash, and was updated there")
	}
	u.changed = taken
	u.absorbSingles()
	if i.method == "CANCEL" || !taken && !u.replace {
		return nil
	}
	return u.dropOverrides(i, created)
}

// revise applies an item to an event that is here, but not to its overrides.
func (u *update) revise(e *events.Event, i item) (taken bool, err error) {
	h := held{writeSeries(*e), e.Source, e.Revision, e.UpdatedAt}
	if i.method == "CANCEL" {
		if h.source == "" {
			h.source = writeSeries(events.Event{UID: e.UID, Content: e.Content}).String()
		}
		i.Component = cancel(icalendar.Parse(h.source), i.Component)
	}
	theirs, err := readSeries(i.Component)
	if err != nil {
		return false, err
	}
	ours := e.Content
	sameModel := h.source == "" && same(ours.Details, theirs.Details) && ours.Rule == theirs.Rule && same(ours.RDates, theirs.RDates)
	if sameModel {
		// Without sources, a cancelled occurrence was stored as an EXDATE.
		sameModel = !slices.ContainsFunc(ours.ExDates, func(wall time.Time) bool { return !theirs.IsCancelled(wall) && !u.cancels(wall) })
	}
	action, err := judge(i, h, sameModel, u.replace)
	if action == leave {
		return false, err
	}
	if action == merge {
		base, err := readSeries(icalendar.Parse(h.source))
		if err != nil {
			return false, err
		}
		found := carryDetails(base.Details, ours.Details, &theirs.Details)
		carry(&found, "repeat", base.Rule, ours.Rule, &theirs.Rule)
		carrySet(base.RDates, ours.RDates, &theirs.RDates)
		carrySet(base.ExDates, ours.ExDates, &theirs.ExDates)
		if theirs, err = events.Normalize(theirs); err != nil || found != nil {
			return false, cmp.Or(err, found.err())
		}
	}
	theirs.Source, theirs.Overrides = i.String(), ours.Overrides
	e.Content = theirs
	return true, nil
}

// cancels reports whether the object cancels an occurrence of the event.
func (u *update) cancels(wall time.Time) bool {
	return slices.ContainsFunc(u.occurrences, func(i item) bool {
		original, _, _ := originalOf(i.Component, u.event.Timing)
		return isCancelled(i.Component) && original.Equal(wall)
	})
}

func carryDetails(base, ours events.Details, theirs *events.Details) (found collisions) {
	base.Start, ours.Start = base.Start.UTC(), ours.Start.UTC()
	carry(&found, "time", base.Timing, ours.Timing, &theirs.Timing)
	carry(&found, "title", base.Title, ours.Title, &theirs.Title)
	carry(&found, "location", base.Location, ours.Location, &theirs.Location)
	carry(&found, "description", base.Description, ours.Description, &theirs.Description)
	if theirs.Status != events.Cancelled || base.Status == events.Cancelled {
		carry(&found, "status", base.Status, ours.Status, &theirs.Status)
	}
	carrySet(base.Reminders, ours.Reminders, &theirs.Reminders)
	return found
}
