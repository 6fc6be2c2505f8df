package ics

import (
	"slices"
	"strconv"
	"time"

	"github.com/calternal/calternal/internal/format/icalendar"
)

// A statement is a component that states only what is modelled of an event or a Task,
// and always in the same way, so two differ only where their models do.
type statement struct {
	*icalendar.Component
	// trigger returns the TRIGGER that this statement would give an alarm of its source.
	// It reports false for an alarm that is no reminder.
	trigger func(alarm *icalendar.Component) (icalendar.Property, bool)
}

// revision says which stored version of an event or a Task is being written.
type revision struct {
	uid    string
	number int64
	at     time.Time
}

// rewrite changes source from stating was to stating now, and leaves every other line
// as it is. If there is no source, was is empty.
func rewrite(source *icalendar.Component, was, now statement, r revision) *icalendar.Component {
	edited := true
	if was.Component == nil {
		source = now.Component
	} else {
		properties, alarms := rewriteProperties(source, was, now), rewriteAlarms(source, was, now)
		edited = properties || alarms
	}
	if source.Text("UID") != r.uid {
		source.Set("UID", icalendar.Escape(r.uid))
	}
	at := utcStamp(r.at).property("").Value
	if edited || source.Find("DTSTAMP") == nil {
		source.Set("DTSTAMP", at)
	}
	if edited {
		source.Set("LAST-MODIFIED", at)
	}
	// Only its organizer numbers the versions of a meeting.
	if edited && source.Find("ORGANIZER") == nil {
		source.Set("SEQUENCE", strconv.FormatInt(int64(sequence(source))+max(r.number-1, 0), 10))
	}
	return source
}

func rewriteProperties(source *icalendar.Component, was, now statement) (edited bool) {
	if slices.Equal(was.Properties, now.Properties) {
		return false
	}
	// The dates that further rules stand for are among the RDATEs and EXDATEs of a statement.
	tangled := source.Find("EXRULE") != nil || len(source.All("RRULE")) > 1
	// The properties of one facet are rewritten together.
	facet := func(name string) string {
		switch {
		case name == "DTEND", name == "DUE", name == "DURATION", name == outlookAllDay:
			return "DTSTART"
		case name == "COMPLETED", name == "PERCENT-COMPLETE":
			return "STATUS"
		case tangled && (name == "EXRULE" || name == "RDATE" || name == "EXDATE"):
			return "RRULE"
		}
		return name
	}
	byFacet := func(s statement) map[string][]icalendar.Property {
		all := map[string][]icalendar.Property{}
		for _, p := range s.Properties {
			all[facet(p.Name)] = append(all[facet(p.Name)], p)
		}
		return all
	}
	before, after := byFacet(was), byFacet(now)
	changed := func(p icalendar.Property) bool { return !slices.Equal(before[facet(p.Name)], after[facet(p.Name)]) }
	stale := map[string]bool{}
	for _, p := range slices.Concat(was.Properties, now.Properties) {
		if _, known := stale[facet(p.Name)]; !known {
			stale[facet(p.Name)] = changed(p)
		}
	}
	old := map[string]icalendar.Property{}
	source.Properties = slices.DeleteFunc(source.Properties, func(p icalendar.Property) bool {
		if _, known := old[p.Name]; !known {
			old[p.Name] = p
		}
		return stale[facet(p.Name)]
	})
	for _, p := range now.Properties {
		if stale[facet(p.Name)] {
			source.Properties = append(source.Properties, inherit(p, old[p.Name]))
		}
	}
	return true
}

// inherit gives p the parameters of the line that it replaces, except those that say
// how to read a value.
func inherit(p, old icalendar.Property) icalendar.Property {
	old = old.Without("VALUE", "TZID", "RELATED", "RANGE", "ENCODING", "CHARSET")
	p.Params += old.Params
	return p
}

func rewriteAlarms(source *icalendar.Component, was, now statement) (edited bool) {
	has := func(s statement, trigger icalendar.Property) bool {
		return slices.ContainsFunc(s.Children, func(alarm *icalendar.Component) bool { return *alarm.Find("TRIGGER") == trigger })
	}
	source.Children = slices.DeleteFunc(source.Children, func(alarm *icalendar.Component) bool {
		trigger, ok := was.trigger(alarm)
		if !ok || !has(was, trigger) {
			return false
		}
		if !has(now, trigger) {
			edited = true
			return true
		}
		// An alarm at a fixed time, or before the end, no longer means the same reminder.
		if means, ok := now.trigger(alarm); !ok || means != trigger {
			*alarm.Find("TRIGGER") = inherit(trigger, *alarm.Find("TRIGGER"))
		}
		return false
	})
	for _, alarm := range now.Children {
		if !has(was, *alarm.Find("TRIGGER")) {
			source.Children, edited = append(source.Children, alarm), true
		}
	}
	return edited
}
