// Package taskwarrior turns what Taskwarrior's "task export" prints into VTODOs.
//
// An attribute that iCalendar has no property for becomes one whose name begins with
// X-TASKWARRIOR-. Only those that Taskwarrior works out at each export are dropped.
package taskwarrior

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/icalendar"
)

const (
	prefix = "X-TASKWARRIOR-"
	// Deleted marks a task that was deleted.
	Deleted = prefix + "DELETED"
	layout  = "20060102T150405Z"
)

// Task is one task of an export.
type Task struct {
	*icalendar.Component
	// Notes say what of it will have no effect.
	Notes []string
}

// Convert reads an export: an array, or one object on each line. A due time that is
// midnight in zone becomes a date, as that is how Taskwarrior stores one.
//
// A recurring task is a template and its turns. The repeat goes to the last turn that is
// pending, and the template is left out unless there is none.
func Convert(export string, zone *time.Location, found func(Task) error) error {
	all, err := split(export)
	if err != nil {
		return err
	}
	last := map[string]gjson.Result{}
	for _, t := range all {
		if parent := t.Get("parent").Str; parent != "" && isPending(t) && t.Get("due").Str >= last[parent].Get("due").Str {
			last[parent] = t
		}
	}
	for _, t := range all {
		uuid := t.Get("uuid").Str
		template := t.Get("status").Str == "recurring"
		if template && last[uuid].Exists() {
			continue
		}
		if err := found(convert(t, zone, template || uuid != "" && last[t.Get("parent").Str].Get("uuid").Str == uuid)); err != nil {
			return err
		}
	}
	return nil
}

func isPending(t gjson.Result) bool {
	return t.Get("status").Str == "pending" || t.Get("status").Str == "waiting"
}

func split(export string) (all []gjson.Result, _ error) {
	if export = strings.TrimSpace(export); strings.HasPrefix(export, "[") {
		if !gjson.Valid(export) {
			return nil, errors.New("the JSON is malformed or was cut short")
		}
		all = gjson.Parse(export).Array()
	} else {
		for number, line := range strings.Split(export, "\n") {
			if line = strings.TrimRight(line, ", \t\r"); line == "" {
				continue
			} else if !gjson.Valid(line) {
				return nil, fmt.Errorf("line %d is not a task in JSON", number+1)
			}
			all = append(all, gjson.Parse(line))
		}
	}
	if n := slices.IndexFunc(all, func(t gjson.Result) bool { return t.Get("description").Type != gjson.String }); n >= 0 {
		return nil, fmt.Errorf("item %d has no description, so this is not Taskwarrior's export", n+1)
	}
	return all, nil
}

func convert(from gjson.Result, zone *time.Location, repeats bool) Task {
	t := Task{Component: &icalendar.Component{Name: "VTODO"}}
	rest := from.Map()
	take := func(name string) gjson.Result {
		defer delete(rest, name)
		return rest[name]
	}
	for _, name := range []string{"id", "urgency", "mask", "imask"} {
		take(name)
	}
	t.AddText("UID", take("uuid").Str)
	t.AddText("SUMMARY", take("description").Str)
	t.AddText("CREATED", take("entry").Str)
	t.AddText("DTSTAMP", rest["modified"].Str)
	t.AddText("LAST-MODIFIED", take("modified").Str)
	switch take("status").Str {
	case "completed":
		t.Add("STATUS", "COMPLETED")
		t.AddText("COMPLETED", take("end").Str)
	case "deleted":
		t.Add("STATUS", "CANCELLED")
		t.Add(Deleted, "TRUE")
	default:
		t.Add("STATUS", "NEEDS-ACTION")
	}
	if priority := map[string]string{"H": "1", "M": "5", "L": "9"}[rest["priority"].Str]; priority != "" {
		take("priority")
		t.Add("PRIORITY", priority)
	}
	var categories, notes []string
	if project := rest["project"].Str; project != "" {
		categories = append(categories, icalendar.Escape(strings.ReplaceAll(project, ".", "/")))
	}
	for _, tag := range list(take("tags")) {
		categories = append(categories, icalendar.Escape(tag))
	}
	if categories != nil {
		t.Add("CATEGORIES", strings.Join(categories, ","))
	}
	for _, annotation := range take("annotations").Array() {
		note := annotation.Get("description").Str
		if at, err := time.Parse(layout, annotation.Get("entry").Str); err == nil {
			note = at.In(zone).Format("2006-01-02 15:04 ") + note
		}
		notes = append(notes, note)
	}
	t.AddText("DESCRIPTION", strings.Join(notes, "\n"))
	idle := slices.DeleteFunc([]string{"wait", "scheduled", "depends"}, func(name string) bool { return !rest[name].Exists() })
	if len(idle) > 0 && isPending(from) {
		t.Notes = append(t.Notes, "kept, but with no effect here: "+strings.Join(idle, ", "))
	}
	for _, uuid := range list(take("depends")) {
		t.Properties = append(t.Properties, icalendar.Property{Name: "RELATED-TO", Params: ";RELTYPE=DEPENDS-ON", Value: icalendar.Escape(uuid)})
	}
	date := t.addDue(take("due").Str, zone)
	if repeats {
		t.addRule(rest["recur"].Str, rest["until"].Str, date, zone)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		t.AddText(prefix+propertyName(name), rest[name].String())
	}
	return t
}

// list reads an array, or the comma-separated text that older versions write.
func list(value gjson.Result) (texts []string) {
	if value.Type == gjson.String {
		return strings.Split(value.Str, ",")
	}
	for _, one := range value.Array() {
		texts = append(texts, one.String())
	}
	return texts
}

func propertyName(attribute string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return unicode.ToUpper(r)
	}, attribute)
}

// addDue reports whether it added a date.
func (t *Task) addDue(text string, zone *time.Location) (date bool) {
	at, err := time.Parse(layout, text)
	if err != nil {
		// The importer reports one that is malformed.
		t.AddText("DUE", text)
		return false
	}
	due := icalendar.Property{Name: "DUE", Params: ";TZID=" + zone.String(), Value: at.In(zone).Format("20060102T150405")}
	if day, midnight := strings.CutSuffix(due.Value, "T000000"); midnight {
		due.Params, due.Value, date = ";VALUE=DATE", day, true
	}
	t.Properties = append(t.Properties, due)
	return date
}

func (t *Task) addRule(recur, until string, date bool, zone *time.Location) {
	rule, ok := ruleOf(recur)
	if !ok {
		t.Notes = append(t.Notes, fmt.Sprintf("recur:%.40s is kept, but is not understood, so the Task does not repeat", recur))
		return
	}
	if end, err := time.Parse(layout, until); err == nil && date {
		rule += ";UNTIL=" + end.In(zone).Format("20060102")
	} else if err == nil {
		rule += ";UNTIL=" + until
	}
	t.Add("RRULE", rule)
}

// ruleOf reads a period such as weekly, 3d, 2 months or P14D.
func ruleOf(recur string) (string, bool) {
	if recur == "weekdays" {
		return "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", true
	}
	switch {
	case strings.HasPrefix(recur, "PT"):
		recur = strings.Replace(recur[2:], "M", "min", 1)
	case strings.HasPrefix(recur, "P"):
		recur = recur[1:]
	}
	unit := strings.TrimLeft(recur, "0123456789")
	count, err := strconv.Atoi(recur[:len(recur)-len(unit)])
	if unit == recur {
		count, err = 1, nil
	}
	for _, period := range []struct {
		frequency string
		interval  int
		names     string
	}{
		{"MINUTELY", 1, "min mins minute minutes"}, {"HOURLY", 1, "h hr hrs hour hours hourly"}, {"DAILY", 1, "d day days daily"},
		{"WEEKLY", 1, "w wk wks week weeks weekly sennight"}, {"WEEKLY", 2, "biweekly fortnight"},
		{"MONTHLY", 1, "m mo mos mth mths mnths month months monthly"}, {"MONTHLY", 2, "bimonthly"},
		{"MONTHLY", 3, "q qtr qtrs qrtr qrtrs quarter quarters quarterly"}, {"MONTHLY", 6, "semiannual"},
		{"YEARLY", 1, "y yr yrs year years yearly annual"}, {"YEARLY", 2, "biannual biyearly"},
	} {
		if err == nil && count > 0 && slices.Contains(strings.Fields(period.names), strings.ToLower(strings.TrimSpace(unit))) {
			return fmt.Sprintf("FREQ=%s;INTERVAL=%d", period.frequency, count*period.interval), true
		}
	}
	return "", false
}
