package calendar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Calendar is a named set of events.
type Calendar struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Default   bool       `json:"default" doc:"It takes the events for which no calendar is named"`
	Archived  bool       `json:"archived" doc:"It cannot be changed, and a range shows it only when asked for it"`
	ReadOnly  bool       `json:"read_only" doc:"It mirrors a subscription"`
	ETag      string     `json:"etag" doc:"For If-Match"`
	Revision  int64      `json:"revision"`
	TrashedAt *time.Time `json:"trashed_at,omitempty"`
}

func showCalendar(c *api.Call, k events.Calendar) Calendar {
	return Calendar{ID: k.ID, Name: k.Name, Default: k.Default, Archived: k.Archived, ReadOnly: k.ReadOnly,
		ETag: c.Tx.ETag(k.ID, k.Revision), Revision: k.Revision, TrashedAt: k.TrashedAt}
}

func replyCalendar(c *api.Call, k events.Calendar, err error) (Calendar, error) {
	shown := showCalendar(c, k)
	c.Header.Set("ETag", shown.ETag)
	return shown, err
}

// ByCalendar is the input that names a calendar.
type ByCalendar struct {
	ID string `path:"id" doc:"The calendar's ID or name" example:"Work"`
}

// CurrentCalendar names a calendar at the revision that the caller read.
type CurrentCalendar struct {
	ByCalendar
	api.IfMatch
}

func (in CurrentCalendar) load(c *api.Call) (events.Calendar, error) {
	k, err := findCalendar(c, in.ID, agentgrant.Editor)
	if err != nil {
		return k, err
	}
	return k, store.Match(k.Name, c.Tx.ETag(k.ID, k.Revision), in.ETag)
}

type createCalendarInput struct {
	Body struct {
		Name    string `json:"name" minLength:"1" maxLength:"200" doc:"A name that no other calendar has" example:"Work"`
		Default bool   `json:"default,omitempty" doc:"Make it the default calendar"`
	}
}

func createCalendar(c *api.Call, in *createCalendarInput) (Calendar, error) {
	k, err := saveCalendar(c, events.Calendar{Name: in.Body.Name}, &in.Body.Default)
	if err == nil {
		err = agentgrant.Created(c.Home, grantKind, k.ID)
	}
	return replyCalendar(c, k, err)
}

func getCalendar(c *api.Call, in *ByCalendar) (Calendar, error) {
	k, err := findCalendar(c, in.ID, agentgrant.Viewer)
	return replyCalendar(c, k, err)
}

type listCalendarsInput struct {
	Trashed bool `query:"trashed" doc:"List the calendars in the Trash instead"`
	api.Paging
}

func listCalendars(c *api.Call, in *listCalendarsInput) (api.Page[Calendar], error) {
	key := func(k events.Calendar) string { return strings.ToLower(k.Name) + "\n" + k.ID }
	return api.List(c, in.Paging, api.Keyset[events.Calendar, string, Calendar]{
		Fetch: func(after string, limit int) ([]events.Calendar, error) {
			all, err := events.CalendarsWhere(c.Home, granted(c).And("(c.trashed_at IS NOT NULL) = ?", in.Trashed))
			all = slices.DeleteFunc(all, func(k events.Calendar) bool { return key(k) <= after })
			slices.SortFunc(all, func(a, b events.Calendar) int { return strings.Compare(key(a), key(b)) })
			return all[:min(limit, len(all))], err
		},
		Key:  key,
		Item: func(k events.Calendar) Calendar { return showCalendar(c, k) },
	})
}

type updateCalendarInput struct {
	CurrentCalendar
	Body struct {
		Name     *string `json:"name,omitempty" minLength:"1" maxLength:"200" doc:"A new name" example:"Work"`
		Archived *bool   `json:"archived,omitempty" doc:"Freeze it, and leave it out of ranges"`
		Default  *bool   `json:"default,omitempty" doc:"Let it take the events for which no calendar is named"`
	}
}

func updateCalendar(c *api.Call, in *updateCalendarInput) (Calendar, error) {
	k, err := in.load(c)
	if err != nil {
		return Calendar{}, err
	}
	field.Set(&k.Name, in.Body.Name)
	field.Set(&k.Archived, in.Body.Archived)
	k, err = saveCalendar(c, k, in.Body.Default)
	return replyCalendar(c, k, err)
}

type trashCalendarInput struct {
	ByCalendar
	ETag string `header:"If-Match" doc:"The etag that you last read; required, except of an agent" example:"1-5d41402abc"`
}

func (in *trashCalendarInput) load(c *api.Call) (events.Calendar, error) {
	switch {
	case in.ETag != "":
		return CurrentCalendar{in.ByCalendar, api.IfMatch{ETag: in.ETag}}.load(c)
	case c.Caller.Agent == nil:
		return events.Calendar{}, fault.New(fault.RevisionRequired, "revision_required", "a calendar is trashed only at the revision in If-Match").
			Hint("read it first, and send its etag")
	}
	// An agent needs no etag, because its approval is valid only for the calendar as it
	// was when approved.
	return findCalendar(c, in.ID, agentgrant.Editor)
}

func trashCalendar(c *api.Call, in *trashCalendarInput) (Calendar, error) {
	k, err := in.load(c)
	if err != nil {
		return Calendar{}, err
	}
	if k.ReadOnly {
		return Calendar{}, fault.New(fault.Conflict, "calendar_read_only", "the calendar %q mirrors a subscription", k.Name).
			Hint("end that with 'calternal calendar subscription-remove'")
	}
	k, err = events.SetCalendarTrashed(c.Home, k, true)
	return replyCalendar(c, k, err)
}

type restoreCalendarInput struct {
	ID string `path:"id" doc:"The calendar's ID" example:"c7c2kq4xw5hrb3zm"`
	api.IfMatch
	Name string `query:"name" maxLength:"200" doc:"A new name"`
}

func restoreCalendar(c *api.Call, in *restoreCalendarInput) (Calendar, error) {
	k, err := events.TrashedCalendar(c.Home, in.ID)
	if err != nil {
		return Calendar{}, err
	}
	if err := store.Match(k.Name, c.Tx.ETag(k.ID, k.Revision), in.ETag); err != nil {
		return Calendar{}, err
	}
	k.Name = cmp.Or(in.Name, k.Name)
	k, err = events.SetCalendarTrashed(c.Home, k, false)
	return replyCalendar(c, k, err)
}
