package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/service/events"
)

// repair mends what programs get wrong in a VEVENT or a VTODO, in its lines, so that an
// export is valid. It notes each choice.
func repair(i item, report *Report) error {
	for _, name := range []string{"DTSTART", "DTEND", "DUE", "DURATION", "SUMMARY", "LOCATION", "DESCRIPTION", "STATUS", "UID", recurrenceID} {
		if all := i.All(name); slices.ContainsFunc(all, func(p icalendar.Property) bool { return p.Value != all[0].Value }) {
			report.note(i, "it has %s more than once, and the first is used", name)
		}
	}
	if err := repairRules(i, report); err != nil {
		return err
	}
	noteAlarms(i, report)
	if i.Name != vevent {
		return nil
	}
	if status := strings.ToUpper(i.Value("STATUS")); !slices.Contains([]string{"", "CONFIRMED", "TENTATIVE", "CANCELLED"}, status) {
		report.note(i, "its STATUS is %.40q, so it is shown as confirmed", status)
	}
	if id := i.Find(recurrenceID); id != nil {
		if extent := id.Param("RANGE"); extent != "" && !strings.EqualFold(extent, "THISANDFUTURE") {
			return fmt.Errorf("it has RANGE=%.40s, which RFC 5545 dropped", extent)
		}
	}
	if i.Find("DTSTART") == nil && (i.method == "CANCEL" || i.method == "REPLY" || isCancelled(i.Component)) {
		// These need only say which event they mean.
		for _, name := range []string{recurrenceID, "DTSTAMP"} {
			if p := i.Find(name); p != nil {
				i.Properties = append(i.Properties, icalendar.Property{Name: "DTSTART", Params: p.Without("RANGE").Params, Value: p.Value})
				break
			}
		}
	}
	if i.method == "ADD" && i.Find(recurrenceID) == nil && i.Find("DTSTART") != nil {
		start := *i.Find("DTSTART")
		start.Name = recurrenceID
		i.Properties = append(i.Properties, start)
	}
	if _, err := readTiming(i.Component); errors.Is(err, errEndsBefore) {
		repairEnd(i, report)
	} else if err != nil && i.method != "REPLY" {
		return err
	}
	return nil
}

func isCancelled(c *icalendar.Component) bool {
	return strings.EqualFold(c.Value("STATUS"), "CANCELLED")
}

// repairEnd mends an event that ends before it starts.
func repairEnd(i item, report *Report) {
	start, end, _ := readEnds(i.Component)
	if i.Value("DTEND") == "" {
		i.Remove("DURATION", "DTEND")
		end.addTo(i.Component, "DTEND")
	} else if !start.date && !end.date && start.wall.Truncate(events.Day).Equal(end.wall.Truncate(events.Day)) {
		end.wall = end.wall.Add(events.Day)
		end.overwrite(i.Find("DTEND"))
		report.note(i, "it ends before it starts, so its end was taken to be on the next day")
		return
	}
	end.overwrite(i.Find("DTSTART"))
	start.overwrite(i.Find("DTEND"))
	report.note(i, "it ends before it starts, so the two were swapped")
}

// maxRules is how many rules one item may have.
const maxRules = 8

func repairRules(i item, report *Report) error {
	rules := i.All("RRULE")
	if len(rules)+len(i.All("EXRULE")) > maxRules {
		return fmt.Errorf("it has more than %d recurrence rules", maxRules)
	}
	var kept []icalendar.Property
	for _, p := range rules {
		if mended, dropped := withoutEmptyParts(p.Value); dropped != nil {
			p.Value = mended
			report.note(i, "its RRULE has %s, which was read as no limit", strings.Join(dropped, " and "))
		}
		if slices.Contains(kept, p) {
			report.note(i, "it has the same RRULE twice, and one is kept")
		} else if strings.TrimSpace(p.Value) != "" {
			kept = append(kept, p)
		}
	}
	if !slices.Equal(kept, rules) {
		i.Remove("RRULE")
		i.Properties = append(i.Properties, kept...)
	}
	if i.Name == vevent && (len(kept) > 1 || i.Find("EXRULE") != nil) {
		report.note(i, "it has an EXRULE or several RRULEs; those after the first RRULE count for up to %d dates", maxExpanded)
	}
	return nil
}

// withoutEmptyParts drops the parts by which some programs mean that a rule has no such
// part, as in COUNT=-1.
func withoutEmptyParts(rule string) (mended string, dropped []string) {
	parts := slices.DeleteFunc(strings.Split(rule, ";"), func(part string) bool {
		empty := slices.Contains([]string{"COUNT=-1", "COUNT=0", "COUNT=", "UNTIL=", "INTERVAL=0", "BYDAY="}, strings.ToUpper(strings.TrimSpace(part)))
		if empty {
			dropped = append(dropped, part)
		}
		return empty
	})
	return strings.Join(parts, ";"), dropped
}

// noteAlarms says which alarms are kept but will not go off.
func noteAlarms(i item, report *Report) {
	timed := 0
	timing, _ := readTiming(i.Component)
	for _, alarm := range i.Children {
		trigger := triggerOf(alarm)
		if trigger == nil {
			continue
		}
		if timed++; timed > maxReminders {
			report.note(i, "all its alarms are kept, but only the first %d are reminders", maxReminders)
			return
		}
		if _, ok := leadOf(alarm, timing); !ok && i.Name == vevent {
			report.note(i, "its alarm at %.40q is kept, but is not a reminder", trigger.Value)
		}
	}
}

// periods returns an occurrence for each RDATE that has a length of its own.
func periods(series item) (occurrences []item, _ error) {
	timing, _ := readTiming(series.Component)
	var text string
	for _, p := range splitValues(series.Component, "RDATE") {
		first, last, isPeriod := strings.Cut(p.Value, "/")
		if !isPeriod {
			continue
		}
		p.Value = first
		start, err := parseStamp(p)
		if err != nil {
			return nil, err
		}
		p.Value = last
		end, err := parseStamp(p)
		if strings.Contains(last, "P") {
			end, err = start.add(last)
		}
		if err != nil {
			return nil, err
		}
		if own, err := start.until(end); err != nil {
			return nil, err
		} else if own.Length == timing.Length {
			continue
		}
		one := series
		if text == "" {
			one.Component = icalendar.Parse(series.String())
			one.Remove("RRULE", "EXRULE", "RDATE", "EXDATE", "DTSTART", "DTEND", "DURATION")
			text = one.String()
		}
		if len(occurrences)*len(text) > maxObject {
			return nil, errObjectTooLarge
		}
		one.Component = icalendar.Parse(text)
		start.addTo(one.Component, recurrenceID)
		start.addTo(one.Component, "DTSTART")
		end.addTo(one.Component, "DTEND")
		occurrences = append(occurrences, one)
	}
	return occurrences, nil
}
