package calendar

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/format/dates"
)

// details is a whole event as people read it.
type details struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	When        string `json:"when"`
	Repeat      string `json:"repeat,omitempty"`
	Next        string `json:"next,omitempty"`
	Status      string `json:"status,omitempty"`
	Location    string `json:"location,omitempty"`
	Meeting     string `json:"meeting,omitempty"`
	URL         string `json:"url,omitempty"`
	Organizer   string `json:"organizer,omitempty"`
	Attendees   string `json:"attendees,omitempty"`
	Reminders   string `json:"reminders,omitempty"`
	Calendar    string `json:"calendar"`
	Description string `json:"description,omitempty"`
}

func newShow(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show EVENT",
		Short:   "Show all about an event",
		Long:    "Show all about an event. " + nameHelp,
		Example: "  calternal calendar show dentist\n  calternal calendar show standup --on monday",
	}
	t := newTarget(cmd, "show the occurrence on this `DAY`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.Printer().Machine() {
			t.query["name"] = args[0]
			return a.Show(cmd.Context(), "find_event", t.query)
		}
		f, err := t.find(cmd.Context(), a, args[0])
		if err != nil {
			return err
		}
		return a.Printer().Value(f.details(), nil)
	}
	return cmd
}

func (f found) details() details {
	e := f.shown()
	d := details{
		ID: e.ID, Title: e.Title, When: e.when(), Repeat: f.Repeat, Location: e.Location, Meeting: e.MeetingURL, URL: e.URL,
		Organizer: e.Organizer.String(), Reminders: strings.Join(e.Reminders, " and "), Calendar: e.Calendar, Description: e.Description,
	}
	if f.Recurring && !f.Named && f.Occurrence != nil {
		d.Next = dates.Readable(f.Occurrence.Start)
	}
	if f.TrashedAt != "" {
		d.Status = "in the Trash"
	} else if e.Status != "confirmed" {
		d.Status = e.Status
	}
	var attendees []string
	for _, p := range e.Attendees {
		attendees = append(attendees, p.String())
	}
	d.Attendees = strings.Join(attendees, "\n")
	return d
}

func (p person) String() string {
	text := p.Name + p.Email
	if p.Name != "" && p.Email != "" {
		text = p.Name + " <" + p.Email + ">"
	}
	if p.Status != "" {
		text += " (" + p.Status + ")"
	}
	return text
}
