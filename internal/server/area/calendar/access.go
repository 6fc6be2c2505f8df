package calendar

import (
	"errors"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// grantKind is the kind of a calendar in an agent's grants. Package events checks
// only the user, so a route that agents may call must load calendars and events
// through this file.
const grantKind = "calendar"

// granted returns the SQL condition for the calendars that the caller may read. It
// refers to the table as c.
func granted(c *api.Call) store.Where { return agentgrant.Where(c.Home, grantKind, "c.id") }

func findCalendar(c *api.Call, ref string, role agentgrant.Role) (events.Calendar, error) {
	k, err := events.FindCalendar(c.Home, ref)
	if err == nil {
		err = agentgrant.Require(c.Home, grantKind, k.ID, role)
	}
	if fault.Is(err, fault.NotFound) {
		err = events.NoCalendar(ref)
	}
	return k, err
}

func findEvent(c *api.Call, id string, role agentgrant.Role) (events.Event, error) {
	e, err := events.Get(c.Home, id)
	if err == nil {
		err = agentgrant.Require(c.Home, grantKind, e.Calendar.ID, role)
	}
	if fault.Is(err, fault.NotFound) {
		err = events.NoEvent(id)
	}
	return e, err
}

// destination returns the calendar in which to put an event. An agent needs a grant
// for the default calendar, and cannot cause it to be created, which would bypass
// the check on what agents may create.
func destination(c *api.Call, ref string) (events.Calendar, error) {
	if c.Caller.Agent == nil {
		return events.Destination(c.Home, ref)
	}
	if ref == "" {
		found, err := events.CalendarsWhere(c.Home, granted(c).And("c.is_default"))
		if err != nil {
			return events.Calendar{}, err
		}
		if len(found) == 0 {
			return events.Calendar{}, fault.Invalidf("this agent has no default calendar").Hint("give the ID of one of its calendars")
		}
		ref = found[0].ID
	}
	k, err := findCalendar(c, ref, agentgrant.Editor)
	if err != nil {
		return k, err
	}
	return k, k.Writable()
}

// saveCalendar saves k, but does not let an agent change which calendar is the
// default. It could otherwise collect its owner's new events, or remove a
// calendar's protection.
func saveCalendar(c *api.Call, k events.Calendar, isDefault *bool) (events.Calendar, error) {
	if c.Caller.Agent != nil && isDefault != nil && *isDefault != k.Default {
		return k, fault.New(fault.Forbidden, "forbidden", "only its owner chooses the default calendar").Hint("leave out default")
	}
	field.Set(&k.Default, isDefault)
	saved, err := events.SaveCalendar(c.Home, k)
	// The calendar that has the name may be one that an agent was not granted.
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == "name_taken" && c.Caller.Agent != nil {
		err = fault.New(fault.Conflict, "name_taken", "the name %q is taken", k.Name).Hint("choose another name")
	}
	return saved, err
}
