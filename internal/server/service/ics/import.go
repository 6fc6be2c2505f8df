package ics

import (
	"reflect"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// ImportReport says what became of each event of a file.
type ImportReport struct {
	Created   int            `json:"created"`
	Updated   int            `json:"updated"`
	Unchanged int            `json:"unchanged"`
	Skipped   []SkippedItem  `json:"skipped"`
	Ignored   map[string]int `json:"ignored" doc:"How often each property that events do not hold was passed over"`
}

// Import puts a file's events into a calendar, where their UIDs identify them.
// An event that is there already with other content is skipped unless replace
// is set, since what it held could not be brought back.
func Import(home *tree.Home, calendar events.Calendar, file File, replace bool) (ImportReport, error) {
	return merge(home, calendar, file, replace, func(e events.Event) error { return events.Upsert(home, calendar, e) })
}

// Preview reports what Import would do.
func Preview(home *tree.Home, calendar events.Calendar, file File, replace bool) (ImportReport, error) {
	return merge(home, calendar, file, replace, func(events.Event) error { return nil })
}

func merge(home *tree.Home, calendar events.Calendar, file File, replace bool, save func(events.Event) error) (ImportReport, error) {
	report := ImportReport{Skipped: append([]SkippedItem{}, file.Skipped...), Ignored: file.Ignored}
	for _, e := range file.Events {
		known, err := events.WithUID(home, calendar, e.UID)
		if err != nil {
			return report, err
		}
		known.Start = known.Start.UTC()
		exists := known.Key != 0 && known.TrashedAt == nil
		count, skip := &report.Created, SkippedItem{UID: e.UID, Title: e.Title}
		switch {
		case exists && reflect.DeepEqual(known.Content, e.Content):
			report.Unchanged++
			continue
		case exists && !replace:
			skip.Reason = "the calendar has a different version of it; import with replace to take the file's"
			report.Skipped = append(report.Skipped, skip)
			continue
		case exists:
			count = &report.Updated
		}
		switch err := save(e); {
		case fault.Is(err, fault.Invalid):
			skip.Reason = err.Error()
			report.Skipped = append(report.Skipped, skip)
		case err != nil:
			return report, err
		default:
			*count++
		}
	}
	return report, nil
}
