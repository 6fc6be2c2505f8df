// Package occurrences shows an automation token its calendars and Tasks.
//
// A token learns when something happens and what it is called, and nothing else
// of it. An incomplete reply says so, and how to continue. A client that reads
// every page of a query and then applies the changes from its anchor holds what
// the same query would return now, whatever was edited meanwhile.
package occurrences

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
)

// These limit the size of a page.
const defaultPage, maxPage = 50, 200

// Area is the calendar routes for automation.
func Area() api.Area {
	return api.Area{Name: "automation", Routes: []api.Route{
		automation.Route(api.Op{ID: "query_calendar", Verb: "query-calendar", Method: http.MethodGet, Path: "/automation/v1/calendar-occurrences",
			Help:        "List the granted events and Tasks that overlap an interval",
			Description: "In order of start, end and IDs, then the unscheduled. None is cancelled.",
			Columns:     []string{"timing.startDate", "timing.startDateTime", "status", "label"}}, query),
		automation.Route(api.Op{ID: "list_calendar_changes", Verb: "list-calendar-changes", Method: http.MethodGet, Path: "/automation/v1/calendar-changes",
			Help: "List what has changed in a calendar query since its anchor",
			Description: "Apply the changes in order. A reset or a tombstone drops all that you hold of an eventId; " +
				"after a reset come its upserts and cancellations within the query. Keep position for the next call.",
			Columns: []string{"type", "eventId", "instanceId"}}, listChanges),
	}}
}

// fit returns how many of the first items make a page, by number and by size.
func fit[T any](c *api.Call, items []T, limit int) (int, error) {
	page, err := api.List(c, api.Paging{Limit: limit}, api.Keyset[T, struct{}, T]{
		Fetch: func(struct{}, int) ([]T, error) { return items, nil },
		Key:   func(T) struct{} { return struct{}{} },
		Item:  api.Same[T],
	})
	return len(page.Items), err
}
