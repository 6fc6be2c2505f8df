// Package reminders has the routes that say when reminders fire, and those for
// reminders on the blocks of Notes.
//
// A reminder on a block writes nothing into its Note. It finds its block again
// each time that it is read, and says so when the block is gone.
package reminders

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
)

// Area returns the reminders routes.
func Area() api.Area {
	const all, onNote = "/api/v1/reminders", "/api/v1/notes/{id}/reminders"
	return api.Area{Name: "reminders", Help: "Reminders on Tasks, events and blocks of Notes", Routes: []api.Route{
		api.JSON(api.Op{ID: "list_upcoming_reminders", Verb: "upcoming", Method: http.MethodGet, Path: all,
			Help:    "List the reminders of open Tasks, events and Notes, in the order that they fire",
			Columns: []string{"fires_at", "kind", "subject_id", "title", "reminder", "block.text", "block.state"}}, upcoming),
		api.JSON(api.Op{ID: "preview_reminders", Verb: "preview", Method: http.MethodPost, Path: all + "/preview",
			Help:        "Show when reminders would fire for a date or time",
			Description: "Days and weeks keep the time of day across daylight saving; hours and minutes are elapsed time. A date starts at midnight."}, preview),
		api.JSON(api.Op{ID: "create_block_reminder", Verb: "create", Method: http.MethodPost, Path: onNote, Status: http.StatusCreated,
			Help: "Set a reminder on a block of a Note", Description: "Name the block by its ^id, its words or its line. The Note does not change."}, create),
		api.JSON(api.Op{ID: "list_block_reminders", Verb: "list", Method: http.MethodGet, Path: onNote,
			Help: "List the reminders on a Note's blocks", Columns: []string{"id", "fires_at", "block.state", "block.line", "block.text"}}, list),
		api.Empty(api.Op{ID: "delete_block_reminder", Verb: "delete", Method: http.MethodDelete, Path: all + "/{id}",
			Help: "Delete a reminder on a block of a Note"}, remove),
	}}
}
