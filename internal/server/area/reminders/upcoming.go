package reminders

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// UpcomingReminder is one firing of a reminder.
type UpcomingReminder struct {
	ID        string         `json:"id" doc:"The same in every list"`
	FiresAt   time.Time      `json:"fires_at"`
	Kind      string         `json:"kind" enum:"task,event,note"`
	SubjectID string         `json:"subject_id" doc:"The ID of the Task, event or Note"`
	Title     string         `json:"title"`
	Due       string         `json:"due,omitempty" doc:"When the Task is due or the occurrence starts"`
	Reminder  string         `json:"reminder,omitempty" doc:"As the Task or event has it"`
	Block     *ReminderBlock `json:"block,omitempty"`
}

func (r UpcomingReminder) sortKey() sortKey { return sortKey{r.FiresAt, r.ID} }

func (t sortKey) compare(o sortKey) int {
	return cmp.Or(t.At.Compare(o.At), strings.Compare(t.ID, o.ID))
}

// window is the part of a range that a list has yet to show.
type window struct {
	// After is exclusive. With no ID, it includes every reminder that fires at its
	// time.
	After sortKey `json:"a"`
	// To is kept in the cursor, so that a range counted from now does not move between
	// pages.
	To time.Time `json:"z"`
}

func upcoming(c *api.Call, in *struct {
	From string `query:"from" maxLength:"100" doc:"The first date or time, inclusive; now by default"`
	Days int    `query:"days" minimum:"1" maximum:"366" default:"7" doc:"How many days to cover"`
	TZ   string `query:"tz" doc:"The zone in which days begin; the Home's by default"`
	api.Paging
}) (page api.Page[UpcomingReminder], err error) {
	loc, err := preferences.Zone(c.Home, in.TZ)
	if err != nil {
		return page, err
	}
	from := dates.Moment{Time: c.Tx.Now()}
	if in.From != "" {
		if from, err = alarm.ParseMoment(in.From, c.Tx.Now(), loc); err != nil {
			return page, err
		}
	}
	// An offset of negative days counts forward on the calendar.
	rest := window{After: sortKey{At: from.Time}, To: alarm.Reminder{Days: -in.Days}.Fires(from, loc)}
	return api.List(c, in.Paging, api.Keyset[UpcomingReminder, window, UpcomingReminder]{
		Fetch: func(after window, limit int) ([]UpcomingReminder, error) {
			if !after.To.IsZero() {
				rest = after
			}
			return (&collector{window: rest, limit: limit, loc: loc}).fetch(c.Home)
		},
		Key:  func(r UpcomingReminder) window { return window{r.sortKey(), rest.To} },
		Item: api.Same[UpcomingReminder],
	})
}

// collector collects the first reminders of a window from each source in turn.
type collector struct {
	window
	limit int
	loc   *time.Location
	// firing leaves out a series that cannot be expanded. A list reports it instead.
	firing bool
	found  []UpcomingReminder
}

func (c *collector) fetch(home *tree.Home) ([]UpcomingReminder, error) {
	where := home.Live().And("r.user = ? AND i.kind = 'note' AND r.fires_at < ?", home.Reach.User, c.To)
	blocks, err := blockReminders(home, where, c.After, c.limit, c.loc)
	if err != nil {
		return nil, err
	}
	for _, r := range blocks {
		c.found = append(c.found, UpcomingReminder{ID: r.ID, FiresAt: r.FiresAt, Kind: "note", SubjectID: r.NoteID, Title: r.Title, Block: &r.Block})
	}
	if !home.Reach.Whole {
		return c.found, nil // Tasks and events lie outside every prefix
	}
	firings, err := alarm.Between(home, c.After.At, c.To, c.limit, c.loc)
	if err != nil {
		return nil, err
	}
	for _, f := range firings {
		c.addFiring(f, f.ID)
	}
	c.trim()
	if err := c.addEvents(home); err != nil {
		return nil, err
	}
	return c.found, nil
}

// addFiring adds f if it is in the window. owner identifies its Task or occurrence.
func (c *collector) addFiring(f alarm.Firing, owner string) {
	r := UpcomingReminder{ID: owner + "@" + f.Reminder.Text, FiresAt: f.At.In(c.loc), Kind: f.Kind, SubjectID: f.ID, Title: f.Title, Reminder: f.Reminder.Text}
	if f.Anchor != nil {
		r.Due = alarm.Format(*f.Anchor, c.loc)
	}
	if r.sortKey().compare(c.After) > 0 && f.At.Before(c.To) {
		c.found = append(c.found, r)
	}
}

// trim sorts the results. Once they fill the page, it shortens the window so that
// later reminders are skipped.
func (c *collector) trim() {
	slices.SortFunc(c.found, func(a, b UpcomingReminder) int { return a.sortKey().compare(b.sortKey()) })
	if len(c.found) >= c.limit {
		c.found = c.found[:c.limit]
		c.To = c.found[c.limit-1].FiresAt.Add(time.Millisecond)
	}
}
