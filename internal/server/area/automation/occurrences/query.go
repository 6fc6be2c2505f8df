package occurrences

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
)

const (
	maxSpanDays = 366
	// maxUnexpanded is how many series one query may skip for exceeding the work budget.
	maxUnexpanded = 4
)

type queryInput struct {
	From        string `query:"from" required:"true" maxLength:"100" doc:"The inclusive start: a date or a time" example:"2027-03-01"`
	To          string `query:"to" required:"true" maxLength:"100" doc:"The exclusive end, within 366 days" example:"2027-03-08"`
	TimeZone    string `query:"timeZone" required:"true" maxLength:"100" doc:"An IANA name" example:"Europe/Berlin"`
	Done        bool   `query:"includeDone" doc:"Also Tasks that are done"`
	Archived    bool   `query:"includeArchived" doc:"Also archived calendars"`
	Unscheduled bool   `query:"includeUnscheduled" doc:"Also Tasks with no due date"`
	Limit       int    `query:"limit" doc:"Most items in one page, up to 200"`
	After       string `query:"after" maxLength:"4096" doc:"The next_cursor of the page before"`
}

// CalendarItems is a page of a query.
type CalendarItems struct {
	automation.Envelope
	api.Page[CalendarItem]
	Truncation *CalendarTruncation `json:"truncation,omitempty" doc:"Why this page is not all that is left"`
	Anchor     string              `json:"anchor" doc:"A cursor for the changes since the first page was read"`
	From       string              `json:"from" doc:"Inclusive"`
	To         string              `json:"to" doc:"Exclusive"`
	TimeZone   string              `json:"timeZone"`
	Projection int                 `json:"projectionVersion" doc:"When it changes, cursors expire"`
}

// CalendarTruncation names the bound that a page reached.
type CalendarTruncation struct {
	Reason   string   `json:"reason" enum:"page_size,work_budget,expansion_limit" doc:"Go on with next_cursor, if there is one"`
	EventIDs []string `json:"eventIds,omitempty" doc:"With expansion_limit: the series left out, whose rules take too much work"`
}

// queryCursor is what a query's cursor holds.
type queryCursor struct {
	Selection  selection       `json:"s"`
	Anchor     int64           `json:"a"`
	After      *events.SortKey `json:"p"`
	Unexpanded []string        `json:"x"`
}

func (in *queryInput) binding() string {
	return fmt.Sprintf("calendar-occurrences %q %q %q %t %t %t", in.From, in.To, in.TimeZone, in.Done, in.Archived, in.Unscheduled)
}

// resolve reads the interval, to the second.
func (in *queryInput) resolve(now time.Time) (s selection, err error) {
	// Elsewhere a Windows name will do, as will the few abbreviations that are also zones.
	zone, err := dates.Zone(in.TimeZone)
	if err != nil || in.TimeZone != "UTC" && !strings.Contains(in.TimeZone, "/") {
		return s, fault.Invalidf("timeZone: %q is not an IANA name of an area and a place", in.TimeZone).Hint("give one such as America/Los_Angeles, or UTC")
	}
	from, err := dates.Parse(in.From, now, zone)
	if err != nil {
		return s, fault.Invalidf("from: %v", err)
	}
	to, err := dates.Parse(in.To, now, zone)
	if err != nil {
		return s, fault.Invalidf("to: %v", err)
	}
	s = selection{From: from.Time.Unix(), To: to.Time.Unix(), Zone: in.TimeZone, Done: in.Done, Archived: in.Archived, Unscheduled: in.Unscheduled}
	if s.To <= s.From {
		return s, fault.Invalidf("to must be after from").Hint("the end is exclusive, so one day is from %s to %s", from.Date, from.Date.AddDays(1))
	}
	if last := from.Date.AddDays(maxSpanDays); to.Date.Compare(last) > 0 {
		return s, fault.Invalidf("a query spans at most %d days", maxSpanDays).Hint("end this one on %s, and start another there", last)
	}
	return s, nil
}

// start returns where the page begins.
func (in *queryInput) start(c *api.Call) (cursor queryCursor, err error) {
	if in.After != "" {
		return automation.Unseal[queryCursor](c, in.binding(), in.After)
	}
	cursor.Selection, err = in.resolve(c.Tx.Now())
	return cursor, err
}

func query(c *api.Call, in *queryInput) (reply CalendarItems, err error) {
	cursor, err := in.start(c)
	if err != nil {
		return reply, err
	}
	v, err := open(c, cursor.Selection, in.After != "")
	if err != nil {
		return reply, err
	}
	if in.After == "" {
		cursor.Selection = v.selection
		if _, cursor.Anchor, err = v.home.LogSpan(); err != nil {
			return reply, err
		}
	}
	limit := automation.Clamp(in.Limit, defaultPage, maxPage)
	found, resume, err := v.gather(&cursor, limit+1)
	if err != nil {
		return reply, err
	}
	reply = CalendarItems{Envelope: automation.Stamp(c), From: instant(time.Unix(v.From, 0), v.zone), To: instant(time.Unix(v.To, 0), v.zone),
		TimeZone: v.Zone, Projection: projection}
	reply.Items = make([]CalendarItem, len(found))
	for i := range found {
		reply.Items[i] = found[i].item
	}
	count, err := fit(c, reply.Items, limit)
	if err != nil {
		return reply, err
	}

	switch reply.Items, cursor.After = reply.Items[:count], resume; {
	case count < len(found):
		cursor.After, reply.Truncation = &found[count-1].place, &CalendarTruncation{Reason: "page_size"}
	case resume != nil:
		reply.Truncation = &CalendarTruncation{Reason: "work_budget"}
	}
	if len(cursor.Unexpanded) > 0 {
		reply.Truncation = &CalendarTruncation{Reason: "expansion_limit", EventIDs: cursor.Unexpanded}
	}
	if cursor.After != nil {
		reply.NextCursor = new(string)
		if *reply.NextCursor, err = automation.Seal(c, in.binding(), cursor); err != nil {
			return reply, err
		}
	}
	reply.Anchor, err = v.seal(c, progress{Seq: cursor.Anchor})
	return reply, err
}

type sortedItem struct {
	place events.SortKey
	item  CalendarItem
}

// gather merges the first limit events and Tasks after cursor. If it returns fewer and a
// place to resume from, it has returned all of them before that place.
func (v view) gather(cursor *queryCursor, limit int) (found []sortedItem, resume *events.SortKey, err error) {
	occurrences, resume, err := v.expand(cursor, limit)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range occurrences {
		item, err := v.showEvent(o)
		if err != nil {
			return nil, nil, err
		}
		found = append(found, sortedItem{o.SortKey, item})
	}
	tasks, err := v.tasks(cursor.After, limit)
	for _, t := range tasks {
		if at := t.place(v.zone); resume == nil || at.Compare(*resume) < 0 {
			item, err := v.showTask(t)
			if err != nil {
				return nil, nil, err
			}
			found = append(found, sortedItem{at, item})
		}
	}
	slices.SortFunc(found, func(a, b sortedItem) int { return a.place.Compare(b.place) })
	return found[:min(limit, len(found))], resume, err
}

// expand skips, and lists in cursor, each series that exceeds the work budget, so that one
// bad rule in a subscription does not hide the rest of the calendar.
func (v view) expand(cursor *queryCursor, limit int) (found []events.Occurrence, resume *events.SortKey, err error) {
	q := v.interval(cursor.After, limit)
	if q.Calendars, err = v.calendars(); err != nil {
		return nil, nil, err
	}
	for {
		q.Without = cursor.Unexpanded
		found, resume, err = events.Range(v.home, q)
		costly := events.TooCostly(err)
		if costly == "" || len(cursor.Unexpanded) == maxUnexpanded {
			return found, resume, err
		}
		cursor.Unexpanded = append(cursor.Unexpanded, costly)
	}
}
