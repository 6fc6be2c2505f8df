package reminders

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	// drift is more than days on the calendar ever differ from days of 24 hours.
	drift = 25 * time.Hour
	// band is how far apart leads may be and still share one pass over the
	// calendar. One reminder a year ahead must not cost a year of occurrences.
	band = 7 * 24 * time.Hour
	// batch is how many occurrences are read at a time.
	batch = 1000
)

// leadsInUse returns, in order, each span by which a reminder precedes an event
// or one of its changed occurrences.
func leadsInUse(home *tree.Home) ([]time.Duration, error) {
	return store.All(home.Tx, store.Column[time.Duration], `
		SELECT j.value FROM events e, json_each(e.reminders) j WHERE e.user = ?1 AND e.reminders IS NOT NULL
		UNION
		SELECT j.value FROM events e, json_tree(e.exceptions) j WHERE e.user = ?1 AND e.exceptions IS NOT NULL AND j.path LIKE '%.reminders'
		ORDER BY 1`, home.Reach.User)
}

// addEvents offers the reminders of every occurrence that could make the page.
func (p *gathering) addEvents(home *tree.Home) error {
	leads, err := leadsInUse(home)
	for err == nil && len(leads) > 0 {
		count, _ := slices.BinarySearch(leads, leads[0]+band)
		err = p.addLeads(home, leads[0], leads[count-1])
		leads = leads[count:]
	}
	return err
}

func (p *gathering) addLeads(home *tree.Home, least, most time.Duration) error {
	calendars, err := events.Unarchived(home)
	if err != nil {
		return err
	}
	query := events.Query{From: p.After.At.Add(least - drift), Viewer: p.loc, Calendars: calendars, Limit: batch}
	for {
		query.To = p.To.Add(most + drift)
		occurrences, resume, err := events.Range(home, query)
		if err != nil {
			return err
		}
		for _, o := range occurrences {
			details := o.Details()
			start := dates.Moment{Date: dates.DateOf(details.Start), Time: time.Unix(o.Place.Start, 0), AllDay: details.AllDay}
			subject := alarm.Subject{Kind: "event", ID: o.Event.ID, Title: details.Title, Anchor: &start}
			clock, err := details.Clock(p.loc)
			if err != nil {
				return err
			}
			for _, lead := range details.Reminders {
				if r := alarm.Offset(lead); least <= lead && lead <= most {
					p.addFiring(alarm.Firing{Subject: subject, Reminder: r, At: r.Fires(start, clock)}, o.Event.ID+"_"+o.Original().Format("20060102T150405"))
				}
			}
		}
		p.trim()
		if resume == nil && len(occurrences) == batch {
			resume = &occurrences[batch-1].Place
		}
		if query.After = resume; resume == nil {
			return nil
		}
	}
}
