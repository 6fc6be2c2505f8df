package calendar_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

const eventsPath = "/api/v1/calendar/events"

// Wherever a series is split, the two parts have the occurrences that it had.
func TestSplittingKeepsEveryOccurrence(t *testing.T) {
	const all = "/api/v1/calendar/range?from=2027-03-01&to=2027-06-01&tz=Europe/Berlin&limit=1000"
	for _, series := range []servertest.JSON{
		{"start": "2027-03-15T09:00", "rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH;COUNT=7", "exdates": []string{"2027-03-18", "2027-04-15"}},
		{"start": "2027-03-26T02:30", "rrule": "FREQ=DAILY;UNTIL=20270401T120000Z"},
		{"start": "2027-03-25", "end": "2d", "rrule": "FREQ=DAILY;INTERVAL=3;COUNT=5"},
		{"start": "2027-03-25T23:00", "floating": true, "rrule": "FREQ=WEEKLY"},
	} {
		s := servertest.Start(t)
		s.Do(http.MethodPatch, "/api/v1/preferences", servertest.JSON{"time_zone": "Europe/Berlin"}).Want(http.StatusOK)
		series["title"] = "Class"
		s.Do(http.MethodPost, eventsPath, series).Want(http.StatusCreated)
		before := s.Get(all)
		for _, nth := range []string{"2", "4", "1", "0"} {
			now := s.Get(all)
			s.Do(http.MethodPatch, eventsPath+"/"+now.Text("items."+nth+".instance_id")+"?scope=following",
				servertest.JSON{"location": "From " + nth}, "If-Match", now.Text("items."+nth+".etag")).Want(http.StatusOK)
		}
		s.Get(all).Has("items.#.start", before.Text("items.#.start")).Has("items.#.end", before.Text("items.#.end")).
			Has("items.0.location", "From 0").Has("items.3.location", "From 2").Has("items.4.location", "From 4")
	}
}

func TestOneReplyGivesWhatTheNextMoveNeeds(t *testing.T) {
	s := servertest.Start(t)
	last := s.Do(http.MethodPost, eventsPath, servertest.JSON{"title": "Class", "start": "2027-03-01T09:00", "repeat": "weekly"}).Want(http.StatusCreated)
	for _, day := range []string{"2027-03-08", "2027-03-15"} {
		last = s.Do(http.MethodPatch, eventsPath+"/"+last.Text("id")+"?scope=occurrence&occurrence="+day,
			servertest.JSON{"start": "14:00"}, "If-Match", last.Text("etag")).Want(http.StatusOK)
	}
	last.Has("changed.#", "2")
}

func TestANameMeansOneEventOrNone(t *testing.T) {
	s := servertest.Start(t)
	add := func(title, start string) string {
		return s.Do(http.MethodPost, eventsPath, servertest.JSON{"title": title, "start": start}).Want(http.StatusCreated).Text("id")
	}
	find := func(name, more string) servertest.Reply {
		return s.Do(http.MethodGet, "/api/v1/calendar/find?name="+url.QueryEscape(name)+more, nil)
	}
	past, coming := add("Zahnärztin", "2020-03-02"), add("Zahnärztin", "2096-03-02")
	find("ZAHNÄ", "").Has("id", coming)
	find("zahn", "&on=2020-03-02").Has("id", past)
	find(past[:6], "").Has("id", past)
	add("Lunch", "2020-03-02")
	add("Lunch and learn", "2096-03-02")
	find("lunch", "").Fails(http.StatusUnprocessableEntity, "ambiguous")
	find("supper", "").Want(http.StatusNotFound)
}
