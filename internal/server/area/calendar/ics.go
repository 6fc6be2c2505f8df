package calendar

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/ics"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const readTimeout = 5 * time.Minute

// icsRoutes returns the routes that import and export iCalendar files. An import is
// one transaction, and makes no duplicates.
func icsRoutes() []api.Route {
	file := api.Wire{Request: "text/calendar"}
	return []api.Route{
		api.RawJSON(api.Op{ID: "import_calendar", Verb: "import", Method: http.MethodPost, Path: "/api/v1/calendar/import",
			Help: "Add the events of an .ics file", Description: "For a large file, use 'calternal calendar import'."}, file,
			importHandler(events.Destination, ics.Import)),
		api.RawJSON(api.Op{ID: "preview_calendar_import", Verb: "preview-import", Method: http.MethodPost, Path: "/api/v1/calendar/import/preview",
			Help: "Show what importing an .ics file would do"}, file,
			importHandler(findOrEmptyDefault, ics.Preview)),
		api.Raw(api.Op{ID: "export_calendar", Verb: "export", Method: http.MethodGet, Path: "/api/v1/calendar/export",
			Help: "Read a calendar as an .ics file"}, api.Wire{Response: "text/calendar"}, exportICS),
	}
}

// InCalendar is the input that chooses a calendar.
type InCalendar struct {
	Calendar string `query:"calendar" doc:"A calendar's name or ID; the default one if left out"`
}

type importInput struct {
	InCalendar
	Replace bool `query:"replace" doc:"Overwrite events that differ from the file's"`
}

func importHandler(
	find func(*tree.Home, string) (events.Calendar, error),
	merge func(*tree.Home, events.Calendar, ics.File, bool) (ics.ImportReport, error),
) func(*api.Exchange, *importInput) (ics.ImportReport, error) {
	return func(x *api.Exchange, in *importInput) (report ics.ImportReport, err error) {
		file, err := readICS(x)
		if err != nil {
			return report, err
		}
		err = x.Transact(func(c *api.Call) error {
			calendar, err := find(c.Home, in.Calendar)
			if err := cmp.Or(err, calendar.Writable()); err != nil {
				return err
			}
			report, err = merge(c.Home, calendar, file, in.Replace)
			return err
		})
		return report, err
	}
}

func readICS(x *api.Exchange) (ics.File, error) {
	if x.Request.ContentLength > ics.MaxSize {
		return ics.File{}, ics.ErrTooLarge()
	}
	// An in-process ResponseWriter has no deadlines, and needs none.
	_ = http.NewResponseController(x.Writer).SetReadDeadline(time.Now().Add(readTimeout))
	data, err := io.ReadAll(io.LimitReader(x.Request.Body, ics.MaxSize+1))
	if err != nil {
		return ics.File{}, fault.Invalidf("the file did not arrive whole")
	}
	return ics.Decode(data)
}

// findOrEmptyDefault finds a calendar without creating the default one. If that does not
// exist yet, an empty calendar is returned in its place.
func findOrEmptyDefault(home *tree.Home, ref string) (events.Calendar, error) {
	if ref != "" {
		return events.FindCalendar(home, ref)
	}
	found, err := events.CalendarsWhere(home, store.Cond("c.is_default"))
	if len(found) > 0 {
		return found[0], nil
	}
	return events.Calendar{Name: "Personal"}, err
}

func exportICS(x *api.Exchange, in *InCalendar) error {
	var calendar events.Calendar
	var all []events.Event
	err := x.Snapshot(func(c *api.Call) (err error) {
		if calendar, err = findOrEmptyDefault(c.Home, in.Calendar); err == nil {
			all, err = events.In(c.Home, calendar)
		}
		return err
	})
	if err != nil {
		return err
	}
	data, err := ics.Encode(calendar.Name, all)
	if err != nil {
		return err
	}
	_, err = x.Attachment(calendar.Name+".ics", ics.ContentType).Write(data)
	return err
}
