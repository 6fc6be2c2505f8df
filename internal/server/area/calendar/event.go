package calendar

import (
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/ics"
)

// EventDetails is what an event and an occurrence both show.
type EventDetails struct {
	Title       string        `json:"title"`
	AllDay      bool          `json:"all_day"`
	Start       string        `json:"start" doc:"A date if all_day, and otherwise a time"`
	End         string        `json:"end" doc:"Exclusive, so the day after the last if all_day"`
	TZ          string        `json:"tz,omitempty" doc:"The zone whose clocks it keeps to"`
	Floating    bool          `json:"floating,omitempty" doc:"It has no zone, and keeps its time of day everywhere"`
	Status      events.Status `json:"status" enum:"confirmed,tentative,cancelled"`
	Location    string        `json:"location,omitempty"`
	Reminders   []string      `json:"reminders,omitempty" doc:"Offsets before the start; after it, with a minus sign"`
	Description string        `json:"description,omitempty"`
	ics.Meeting
}

// EventSummary is an event or a series, without its exceptions.
type EventSummary struct {
	ID string `json:"id"`
	EventDetails
	Recurring  bool       `json:"recurring"`
	Rule       string     `json:"rrule,omitempty"`
	Repeat     string     `json:"repeat,omitempty" doc:"The rule in words"`
	Calendar   string     `json:"calendar" doc:"The calendar's name"`
	CalendarID string     `json:"calendar_id"`
	UID        string     `json:"uid" doc:"What other calendar programs know it by"`
	ETag       string     `json:"etag" doc:"For If-Match"`
	Revision   int64      `json:"revision"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	TrashedAt  *time.Time `json:"trashed_at,omitempty"`
}

// Event is a single event or a whole series. Its times are in its own zone.
type Event struct {
	EventSummary
	RDates  []string       `json:"rdates,omitempty" doc:"Starts that the rule does not give"`
	ExDates []string       `json:"exdates,omitempty" doc:"The original starts of cancelled occurrences"`
	Changed []EventChanged `json:"changed,omitempty" doc:"Occurrences with details of their own, which a range shows in full"`
}

// EventChanged is an occurrence that differs from its series.
type EventChanged struct {
	InstanceID    string `json:"instance_id"`
	OriginalStart string `json:"original_start"`
	Start         string `json:"start"`
	End           string `json:"end"`
}

// formatWall formats a wall clock in t's form: a date, a floating time, or a time with
// its offset.
func formatWall(t events.Timing, wall time.Time) string {
	t.Start, t.Length = wall, 0
	start, _ := formatSpan(t)
	return start
}

func formatSpan(t events.Timing) (start, end string) {
	layout := "2006-01-02T15:04:05"
	if t.AllDay {
		layout = time.DateOnly
	} else if zone, err := t.Clock(nil); err == nil && zone != nil {
		from, to := t.Instants(zone)
		return dates.At(from).String(), dates.At(to).String()
	}
	return t.Start.Format(layout), t.Start.Add(t.Length).Format(layout)
}

func formatWalls(t events.Timing, walls []time.Time) (texts []string) {
	for _, wall := range walls {
		texts = append(texts, formatWall(t, wall))
	}
	return texts
}

func showDetails(c *api.Call, d events.Details, start, end string) EventDetails {
	shown := EventDetails{Title: d.Title, AllDay: d.AllDay, Start: start, End: end, TZ: d.Zone, Floating: d.Floating(),
		Status: d.Status, Location: d.Location, Description: d.Description}
	// A grant of a calendar does not tell an agent other people's addresses.
	if c.Caller.Agent == nil {
		shown.Meeting = ics.MeetingOf(d)
	}
	for _, before := range d.Reminders {
		shown.Reminders = append(shown.Reminders, dates.FormatOffset(before))
	}
	return shown
}

func summarize(c *api.Call, e events.Event) EventSummary {
	start, end := formatSpan(e.Timing)
	return EventSummary{ID: e.ID, EventDetails: showDetails(c, e.Details, start, end), Recurring: e.Recurs(), Rule: e.Rule, Repeat: describeRepeat(e),
		Calendar: e.Calendar.Name, CalendarID: e.Calendar.ID, UID: e.UID,
		ETag: c.Tx.ETag(e.ID, e.Revision), Revision: e.Revision, CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt, TrashedAt: e.TrashedAt}
}

func replyEvent(c *api.Call, e events.Event) Event {
	shown := Event{EventSummary: summarize(c, e), RDates: formatWalls(e.Timing, e.RDates), ExDates: formatWalls(e.Timing, e.ExDates)}
	for _, o := range e.Overrides {
		start, end := formatSpan(o.Timing)
		shown.Changed = append(shown.Changed, EventChanged{e.InstanceID(o.Original), formatWall(e.Timing, o.Original), start, end})
	}
	c.Header.Set("ETag", shown.ETag)
	return shown
}

func saveEvent(c *api.Call, e events.Event) (Event, error) {
	e, err := events.Save(c.Home, e)
	if err != nil {
		return Event{}, err
	}
	return replyEvent(c, e), nil
}

func getEvent(c *api.Call, in *ByEvent) (Event, error) {
	e, err := findEvent(c, in.eventID(), agentgrant.Viewer)
	if err != nil {
		return Event{}, err
	}
	return replyEvent(c, e), nil
}

type listEventsInput struct {
	Calendar string `query:"calendar" maxLength:"200" doc:"Only this calendar, by ID or name"`
	Trashed  bool   `query:"trashed" doc:"List the events in the Trash instead"`
	api.Paging
}

func listEvents(c *api.Call, in *listEventsInput) (page api.Page[EventSummary], err error) {
	calendars := granted(c)
	if in.Calendar != "" {
		k, err := findCalendar(c, in.Calendar, agentgrant.Viewer)
		if err != nil {
			return page, err
		}
		calendars = calendars.And("e.calendar = ?", k.Key)
	}
	return api.List(c, in.Paging, api.Keyset[events.Event, events.ListKey, EventSummary]{
		Fetch: func(after events.ListKey, limit int) ([]events.Event, error) {
			return events.List(c.Home, calendars, in.Trashed, after, limit)
		},
		Key:  func(e events.Event) events.ListKey { return events.ListKey{Start: e.Start, Key: e.Key} },
		Item: func(e events.Event) EventSummary { return summarize(c, e) },
	})
}
