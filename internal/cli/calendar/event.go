package calendar

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const nameHelp = "An EVENT is a title, a part of one, an ID or its start. One that could mean several changes nothing, and lists them."

// event is what these commands read of an event, a series or an occurrence.
type event struct {
	ID            string   `json:"id"`
	InstanceID    string   `json:"instance_id"`
	ETag          string   `json:"etag"`
	Title         string   `json:"title"`
	Start         string   `json:"start"`
	OriginalStart string   `json:"original_start"`
	End           string   `json:"end"`
	TZ            string   `json:"tz"`
	Recurring     bool     `json:"recurring"`
	Repeat        string   `json:"repeat"`
	Status        string   `json:"status"`
	Location      string   `json:"location"`
	Description   string   `json:"description"`
	Reminders     []string `json:"reminders"`
	Calendar      string   `json:"calendar"`
	TrashedAt     string   `json:"trashed_at"`
	Organizer     person   `json:"organizer"`
	Attendees     []person `json:"attendees"`
	MeetingURL    string   `json:"meeting_url"`
	URL           string   `json:"url"`
}

type person struct{ Name, Email, Status string }

// found is the result of find_event.
type found struct {
	event
	Occurrence *event `json:"occurrence"`
	Named      bool   `json:"named"`
	ViewerTZ   string `json:"viewer_tz"`
}

// shown returns the occurrence that was named, or else the event or series. Only a
// series has its times in its own zone and not the viewer's.
func (f found) shown() event {
	if f.Occurrence == nil || f.Recurring && !f.Named {
		return f.event
	}
	o := *f.Occurrence
	if o.ID, o.TZ = o.InstanceID, f.ViewerTZ; clockOf(o.Start) == "" {
		o.TZ = ""
	}
	return o
}

// when spells out the start and the end. An all-day event ends with its last day.
func (e event) when() string {
	text, last := dates.Readable(e.Start), lastDay(e.Start, e.End)
	switch {
	case clockOf(e.Start) == "" && last > dayNumber(e.Start):
		return text + " to " + dates.Readable(dayAt(last).Format(time.DateOnly))
	case clockOf(e.Start) == "":
		return text + ", all day"
	case last > dayNumber(e.Start):
		text += " to " + dates.Readable(e.End)
	case e.End != e.Start:
		text += "–" + clockOf(e.End)
	}
	return text + " (" + cmp.Or(e.TZ, "in any zone") + ")"
}

// describe says all that was understood of an event, on one line.
func (e event) describe() string {
	parts := []string{e.ID + " " + strconv.Quote(e.Title), e.when()}
	if e.Repeat != "" {
		parts = append(parts, e.Repeat)
	}
	if e.Location != "" {
		parts = append(parts, "at "+strings.Join(strings.Fields(e.Location), " "))
	}
	if len(e.Reminders) > 0 {
		parts = append(parts, "remind "+strings.Join(e.Reminders, " and "))
	}
	return strings.Join(parts, ", ")
}

// target holds the flags that say which event, and how much of a series, is meant.
type target struct {
	query     registry.Values
	following bool
}

// newTarget gives cmd its EVENT argument, and the flags that go with it.
func newTarget(cmd *cobra.Command, onUsage string) *target {
	t := &target{query: registry.Values{}}
	cmd.Args = app.Args("EVENT")
	cmd.ValidArgsFunction = complete.First(complete.List("calendar_range", registry.Values{"from": "today", "to": "366d", "limit": agendaPage}, "event_id", "title"))
	app.FieldFlag(cmd, t.query, "on", onUsage)
	app.FieldFlag(cmd, t.query, "tz", "read and show days and times in `ZONE` instead of the Home's")
	return t
}

func (t *target) find(ctx context.Context, a *app.App, name string) (found, error) {
	t.query["name"] = name
	return invoke.Get[found](ctx, a.Session(), "find_event", t.query)
}

// resolve finds the event, and returns the values that name it to an action that
// changes it, at the revision that was read.
func (t *target) resolve(ctx context.Context, a *app.App, name string) (found, registry.Values, error) {
	f, err := t.find(ctx, a, name)
	values := registry.Values{"id": f.ID, "If-Match": f.ETag, "scope": "series"}
	switch {
	case err != nil:
	case t.following && f.Recurring && !f.Named:
		err = failure.New(failure.Usage, "--following needs the occurrence to start from").WithHint("add --on DAY")
	case f.Named && t.following:
		values["id"], values["scope"] = f.Occurrence.InstanceID, "following"
	case f.Named:
		values["id"], values["scope"] = f.Occurrence.InstanceID, "occurrence"
	}
	return f, values, err
}

// write runs an action whose result is an event, and prints the line that report makes
// of that.
func write(ctx context.Context, a *app.App, action string, values registry.Values, report func(event) string) error {
	if a.DryRun || a.Printer().Machine() {
		return a.Show(ctx, action, values)
	}
	e, err := invoke.Get[event](ctx, a.Session(), action, values)
	if err != nil {
		return err
	}
	return app.WriteText(a.Stdout, report(e)+"\n")
}

// eventFlags are the fields that both add and edit can set.
type eventFlags struct {
	fields    registry.Values
	reminders []string
}

func newEventFlags(cmd *cobra.Command, startUsage string) *eventFlags {
	f := &eventFlags{fields: registry.Values{}}
	app.FieldFlag(cmd, f.fields, "start", startUsage)
	app.FieldFlag(cmd, f.fields, "end", "the `END`: a time, a length such as 45m or 3d, or the last day")
	app.FieldFlag(cmd, f.fields, "repeat", "how it repeats, as `WORDS` such as 'every tuesday' or an RRULE, or none")
	app.FieldFlag(cmd, f.fields, "location", "the `PLACE`")
	app.FieldFlag(cmd, f.fields, "notes", "more `TEXT` about it, as its description")
	cmd.Flags().StringArrayVar(&f.reminders, "remind", nil, "remind this `SPAN` before, such as 15m, or none (repeatable)")
	app.FieldFlag(cmd, f.fields, "calendar", "the `CALENDAR` to put it in, by name or ID")
	app.CompleteFlag(cmd, "calendar", completeCalendar())
	return f
}

// copyTo sets the fields that were given in an action's values.
func (f *eventFlags) copyTo(values registry.Values) {
	for name, value := range f.fields {
		switch text, _ := value.(string); name {
		case "notes":
			values["description"] = value
		case "repeat":
			if delete(values, "rrule"); app.IsNone(text) {
				text = ""
			}
			values[name] = text
		default:
			values[name] = value
		}
	}
	if f.reminders != nil {
		values["reminders"] = app.Reminders(f.reminders)
	}
}

func isDay(text string) bool { return dates.IsDay(text, dates.DateOf(time.Now())) }

// includeLastDay turns the last day of an all-day event, as --end gives it, into the
// exclusive end that actions take. The server counts, since it knows which day is meant.
func includeLastDay(values registry.Values) {
	if end, ok := values["end"].(string); ok && isDay(end) {
		values["end"] = "1 day from " + end
	}
}
