package calendar

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/lookup"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const (
	// maxInDay bounds the occurrences of one day that a name is compared with.
	maxInDay = 10_000
	// yearsAhead is how far a series' next occurrence is looked for. A rule for 29
	// February can skip eight years.
	yearsAhead = 9
)

// FoundEvent is an event with the occurrence that a person would think of.
type FoundEvent struct {
	Event
	Occurrence *Occurrence `json:"occurrence,omitempty" doc:"The one that was named, or else the first from today on; in viewer_tz"`
	Named      bool        `json:"named" doc:"The name or the day chose that occurrence, and not the whole series"`
	ViewerTZ   string      `json:"viewer_tz" doc:"The zone in which the day was read"`
}

type findInput struct {
	Name     string `query:"name" required:"true" minLength:"1" maxLength:"1000" doc:"An ID or instance_id, a title, a part of one, or an ID's first four or more characters" example:"needle"`
	On       string `query:"on" maxLength:"100" doc:"The day on which it happens, or its start"`
	Calendar string `query:"calendar" maxLength:"200" doc:"Only this calendar, by ID or name; by default all that are not archived"`
	TZ       string `query:"tz" maxLength:"100" doc:"The zone of the day and of the occurrence; the Home's by default"`
}

// search is a validated findInput.
type search struct {
	*api.Call
	name      lookup.Name
	calendars []int64
	zone      *time.Location
	today     dates.Date
}

func findByName(c *api.Call, in *findInput) (found FoundEvent, err error) {
	s := search{Call: c}
	if s.name, err = lookup.Parse(in.Name); err != nil {
		return found, err
	}
	if s.zone, err = preferences.Zone(c.Home, in.TZ); err != nil {
		return found, err
	}
	if s.calendars, err = (&rangeInput{Calendar: in.Calendar}).calendars(c); err != nil {
		return found, err
	}
	s.today = dates.DateOf(c.Tx.Now().In(s.zone))
	id := string(s.name)
	if eventID, stamp, _ := strings.Cut(id, "_"); stamp != "" {
		id = eventID + "_" + strings.ToUpper(stamp)
	}
	if in.On != "" {
		id, err = s.onDay(in.On)
	} else if _, err = findEvent(c, ByEvent{id}.eventID(), agentgrant.Viewer); fault.Is(err, fault.NotFound) {
		id, err = s.anyDay()
	}
	if err != nil {
		return found, err
	}
	target := Target{ByEvent: ByEvent{id}}
	e, err := findEvent(c, target.eventID(), agentgrant.Viewer)
	if err != nil {
		return found, err
	}
	found = FoundEvent{Event: replyEvent(c, e), Named: target.namesOccurrence(), ViewerTZ: s.zone.String()}
	original := e.Start
	if found.Named {
		original, err = target.locate(c, e)
	} else if e.Recurs() {
		found.Occurrence, err = s.next(e)
		return found, err
	}
	if err == nil {
		found.Occurrence, err = s.occurrence(e, original)
	}
	return found, err
}

// onDay returns the instance ID of the occurrence that the name means on a day.
func (s search) onDay(text string) (string, error) {
	day, err := dates.Parse(text, s.Tx.Now(), s.zone)
	if err != nil {
		return "", fault.Invalidf("on: %v", err)
	}
	from := day.Date.Start(s.zone)
	all, _, err := events.Range(s.Home, events.Query{From: from, To: day.Date.AddDays(1).Start(s.zone), Viewer: s.zone, Calendars: s.calendars, Limit: maxInDay})
	if err != nil {
		return "", err
	}
	var candidates []lookup.Candidate
	starts := map[string]string{}
	for _, o := range all {
		shown := showOccurrence(s.Call, o, s.zone)
		// Last night's shift does not stand in the way of tonight's.
		k := lookup.Candidate{ID: shown.InstanceID, Title: shown.Title, Current: o.SortKey.Start >= from.Unix()}
		if !s.name.Fits(k) {
			k.Title = o.Event.Title
		}
		if day.AllDay || o.SortKey.Start == day.Time.Unix() {
			candidates, starts[k.ID] = append(candidates, k), shown.Start
		}
	}
	id, err := s.name.Pick("event", candidates, func(id string) (string, error) { return dates.Readable(starts[id]), nil })
	if fault.Is(err, fault.NotFound) {
		err = fault.Missing("%v on %s", err, day).Hint("see 'calternal calendar agenda --from %s'", day.Date)
	}
	return id, err
}

// anyDay returns the ID of the event or series that the name means.
func (s search) anyDay() (string, error) {
	all, err := store.All(s.Tx, func(k *lookup.Candidate) []any { return []any{&k.ID, &k.Title} },
		`SELECT e.id, e.title FROM events e WHERE e.user = ? AND e.trashed_at IS NULL AND +e.calendar IN (SELECT value FROM json_each(?))`,
		s.Home.Reach.User, store.JSON(&s.calendars))
	if err != nil {
		return "", err
	}
	all = slices.DeleteFunc(all, func(k lookup.Candidate) bool { return !s.name.Fits(k) })
	starts := map[string]string{}
	for i := 0; i < len(all) && len(all) > 1; i++ {
		e, err := events.Get(s.Home, all[i].ID)
		if err != nil {
			return "", err
		}
		next, err := s.next(e)
		if err != nil {
			return "", err
		}
		if starts[e.ID] = formatWall(e.Timing, e.Start); next != nil {
			all[i].Current, starts[e.ID] = true, next.Start
		}
	}
	slices.SortStableFunc(all, func(a, b lookup.Candidate) int { return strings.Compare(starts[a.ID], starts[b.ID]) })
	id, err := s.name.Pick("event", all, func(id string) (string, error) { return dates.Readable(starts[id]), nil })
	if fault.Is(err, fault.NotFound) {
		err = fault.Missing("%v", err).Hint("see 'calternal calendar agenda'; quote a title that holds spaces")
	}
	return id, err
}

// next returns e's first occurrence from today on, or nil if it is over.
func (s search) next(e events.Event) (*Occurrence, error) {
	from := s.today.Start(s.zone)
	to := from.AddDate(yearsAhead, 0, 0)
	if e.Start.After(from) {
		to = e.Start.AddDate(yearsAhead, 0, 0)
	}
	all, err := events.NewInstances().Of(e, events.Query{From: from, To: to, Viewer: s.zone, Limit: len(e.ExDates) + len(e.Overrides) + 1})
	if at := slices.IndexFunc(all, func(o events.Occurrence) bool { return !o.Cancelled() }); at >= 0 {
		return new(showOccurrence(s.Call, all[at], s.zone)), nil
	}
	if errors.Is(err, recurrence.ErrBudget) {
		err = nil // An event can be found, and mended, whatever its rule.
	}
	return nil, err
}

func (s search) occurrence(e events.Event, original time.Time) (*Occurrence, error) {
	details := e.At(original)
	clock, err := details.Clock(s.zone)
	if err != nil {
		return nil, err
	}
	start, end := details.Instants(clock)
	key := events.SortKey{Start: start.Unix(), End: end.Unix(), Event: e.ID, Original: original.Unix()}
	shown := showOccurrence(s.Call, events.Occurrence{SortKey: key, Event: &e}, s.zone)
	if e.IsCancelled(original) {
		shown.Status = events.Cancelled
	}
	return &shown, nil
}
