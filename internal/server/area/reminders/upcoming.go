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

func (r UpcomingReminder) turn() turn { return turn{r.FiresAt, r.ID} }

func (t turn) compare(o turn) int { return cmp.Or(t.At.Compare(o.At), strings.Compare(t.ID, o.ID)) }

// window is the part of a range that a list has yet to show.
type window struct {
	// After is exclusive; with no ID it lets in all that fires at its time.
	After turn `json:"a"`
	// To travels in the cursor, so that a range counted from now stays put.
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
	rest := window{After: turn{At: from.Time}, To: alarm.Reminder{Days: -in.Days}.Fires(from, loc)}
	return api.List(c, in.Paging, api.Keyset[UpcomingReminder, window, UpcomingReminder]{
		Fetch: func(after window, limit int) ([]UpcomingReminder, error) {
			if !after.To.IsZero() {
				rest = after
			}
			return (&gathering{window: rest, limit: limit, loc: loc}).fetch(c.Home)
		},
		Key:  func(r UpcomingReminder) window { return window{r.turn(), rest.To} },
		Item: api.Same[UpcomingReminder],
	})
}

// gathering collects the first reminders of a window from each source in turn.
type gathering struct {
	window
	limit int
	loc   *time.Location
	found []UpcomingReminder
}

func (p *gathering) fetch(home *tree.Home) ([]UpcomingReminder, error) {
	where := home.Live().And("r.user = ? AND i.kind = 'note' AND r.fires_at < ?", home.Reach.User, p.To)
	blocks, err := onBlocks(home, where, p.After, p.limit, p.loc)
	if err != nil {
		return nil, err
	}
	for _, r := range blocks {
		p.found = append(p.found, UpcomingReminder{ID: r.ID, FiresAt: r.FiresAt, Kind: "note", SubjectID: r.NoteID, Title: r.Title, Block: &r.Block})
	}
	if !home.Reach.Whole {
		return p.found, nil // Tasks and events lie outside every prefix
	}
	firings, err := alarm.Between(home, p.After.At, p.To, p.limit, p.loc)
	if err != nil {
		return nil, err
	}
	for _, f := range firings {
		p.addFiring(f, f.ID)
	}
	p.trim()
	if err := p.addEvents(home); err != nil {
		return nil, err
	}
	return p.found, nil
}

// addFiring takes f if it is in the window. owner names its Task or occurrence.
func (p *gathering) addFiring(f alarm.Firing, owner string) {
	r := UpcomingReminder{ID: owner + "@" + f.Reminder.Text, FiresAt: f.At.In(p.loc), Kind: f.Kind, SubjectID: f.ID, Title: f.Title, Reminder: f.Reminder.Text}
	if f.Anchor != nil {
		r.Due = alarm.Format(*f.Anchor, p.loc)
	}
	if r.turn().compare(p.After) > 0 && f.At.Before(p.To) {
		p.found = append(p.found, r)
	}
}

// trim orders what was found. Once that fills the page, nothing later matters.
func (p *gathering) trim() {
	slices.SortFunc(p.found, func(a, b UpcomingReminder) int { return a.turn().compare(b.turn()) })
	if len(p.found) >= p.limit {
		p.found = p.found[:p.limit]
		p.To = p.found[p.limit-1].FiresAt.Add(time.Millisecond)
	}
}
