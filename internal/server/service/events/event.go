// Package events keeps a Home's calendars and events, and works out when they occur.
//
// Times are stored as wall clocks with a zone's name, never as offsets, so a
// series keeps its hour across daylight saving, and dates stay dates. A wall
// clock is a time.Time whose fields are read as UTC. Every change is validated,
// indexed and logged in the caller's transaction, and every query is limited to
// the Home's user. Expansion never gives a short answer without saying so.
package events

import "time"

// Kind is what an event is called in the change log and in search.
const Kind = "event"

// Status says whether an event will happen.
type Status string

// The statuses. An empty one is stored as Confirmed.
const (
	Confirmed Status = "confirmed"
	Tentative Status = "tentative"
	Cancelled Status = "cancelled"
)

// Day is the Length of a one-day all-day event.
const Day = 24 * time.Hour

// Timing says when something happens.
type Timing struct {
	// Start is a wall clock in Zone, and a midnight if AllDay.
	Start time.Time `json:"start"`
	// Length is elapsed time if there is a Zone, and wall-clock time if not.
	// It is a whole number of days, at least one, if AllDay.
	Length time.Duration `json:"length"`
	AllDay bool          `json:"all_day,omitempty"`
	// Zone is an IANA name or "UTC". It is empty for all-day and floating
	// events, which happen by the clock of whoever is looking.
	Zone string `json:"zone,omitempty"`
}

// Floating reports whether t has a time of day but no zone.
func (t Timing) Floating() bool { return !t.AllDay && t.Zone == "" }

// Details holds the fields that one occurrence can override.
type Details struct {
	Timing
	Title       string `json:"title,omitempty"`
	Location    string `json:"location,omitempty"`
	Description string `json:"description,omitempty"`
	Status      Status `json:"status"`
	// Reminders say how long before the start each is due; after it, if negative.
	Reminders []time.Duration `json:"reminders,omitempty"`
	// Source is the VEVENT that these details came from, if any, as unfolded lines. It
	// stays as it is through every edit, so it holds all that is not modelled here.
	Source string `json:"-"`
}

// Override replaces one occurrence of a series, whole, as a VEVENT with a
// RECURRENCE-ID does. It is shown even if the series has no such occurrence.
type Override struct {
	// Original is when the series would have started it.
	Original time.Time `json:"original"`
	Details
	// Following gives the later occurrences these details too, and moves them as far.
	Following bool `json:"following,omitempty"`
}

// Exceptions are the ways in which a series differs from its rule. RDates, ExDates
// and each Original are wall clocks in the series' Zone, and midnights if it is
// AllDay.
type Exceptions struct {
	RDates []time.Time `json:"rdates,omitempty"`
	// ExDates are the cancelled occurrences. They win over RDates and Overrides.
	ExDates   []time.Time `json:"exdates,omitempty"`
	Overrides []Override  `json:"overrides,omitempty"`
}

func (x Exceptions) count() int { return len(x.RDates) + len(x.ExDates) + len(x.Overrides) }

// Content is the part of an event that its author sets. Its Start is always an
// occurrence, unless it is among the ExDates.
type Content struct {
	Details
	// Rule is the value of an RRULE, or empty.
	Rule string
	Exceptions
}

// Recurs reports whether c is a series.
func (c Content) Recurs() bool { return c.Rule != "" || c.count() > 0 }

// Event is a single event or a whole series.
type Event struct {
	// UID is unique in the calendar, and is what other programs know it by.
	UID string
	Content

	// Save sets the remaining fields.
	Key       int64
	ID        string
	Calendar  Calendar
	Revision  int64
	CreatedAt time.Time
	UpdatedAt time.Time
	TrashedAt *time.Time
}
