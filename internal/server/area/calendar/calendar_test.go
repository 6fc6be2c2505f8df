package calendar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type (
	body  = servertest.JSON
	reply = servertest.Reply
)

const all, berlin = "/api/v1/calendar/events", "&tz=Europe/Berlin"

// create makes an event called E, in Berlin unless it floats or says otherwise.
func create(s *servertest.Server, event body) reply {
	for name, value := range (body{"title": "E", "tz": "Europe/Berlin"}) {
		if event[name] == nil && (name != "tz" || event["floating"] == nil) {
			event[name] = value
		}
	}
	return s.Do("POST", all, event)
}

// change calls a route of the event at its current revision.
func change(s *servertest.Server, event reply, method, rest string, with any) reply {
	uri := all + "/" + event.Text("id")
	return s.Do(method, uri+rest, with, "If-Match", s.Get(uri).Text("etag"))
}

// listed returns one field of every occurrence, from all pages.
func listed(s *servertest.Server, query, field string) (values []string) {
	for cursor := ""; ; {
		page := s.Get("/api/v1/calendar/range?" + query + cursor)
		for _, value := range gjson.Get(page.Body, "items.#."+field).Array() {
			values = append(values, value.String())
		}
		if cursor = "&cursor=" + page.Text("next_cursor"); page.Text("next_cursor") == "" {
			return values
		}
	}
}

func wantListed(t *testing.T, s *servertest.Server, query, field, values string) {
	t.Helper()
	if got := strings.Join(listed(s, query, field), " "); got != values {
		t.Errorf("%s of %s:\n got %s\nwant %s", field, query, got, values)
	}
}

func TestDaysAreLocalAndEndsExclusive(t *testing.T) {
	s := servertest.Start(t)
	const denver = "America/Denver"
	create(s, body{"title": "day", "start": "2026-03-08"}).Want(201).Has("all_day", "true").Has("end", "2026-03-09")
	create(s, body{"title": "eve", "start": "2026-03-07T23:00", "end": "1h", "tz": denver}).Want(201)
	create(s, body{"title": "point", "start": "2026-03-08T00:00", "end": "0m", "tz": denver}).Want(201)
	create(s, body{"title": "next", "start": "2026-03-09T00:00", "end": "0m", "tz": denver}).Want(201)
	create(s, body{"title": "long", "start": "1990-01-01", "end": "2040-01-01"}).Want(201)
	create(s, body{"title": "float", "start": "2026-03-08T23:30", "floating": true}).Want(201).Has("start", "2026-03-08T23:30:00")
	wantListed(t, s, "from=2026-03-08&to=2026-03-09&limit=1&tz="+denver, "title", "long point day float")
	wantListed(t, s, "from=2026-03-08&to=1d&tz=Pacific/Kiritimati", "start", "1990-01-01 2026-03-08 2026-03-08T20:00:00+14:00 2026-03-08T21:00:00+14:00 2026-03-08T23:30:00+14:00")
	s.Do("GET", "/api/v1/calendar/range?from=2026-03-08&to=2026-03-08", nil).Fails(422, "invalid_input")
}

func TestSeriesKeepTheirClock(t *testing.T) {
	for _, c := range [][3]string{
		{"W. Europe Standard Time", "2026-10-24T09:00", "2026-10-24T07:00:00Z 2026-10-25T08:00:00Z 2026-10-26T08:00:00Z"},
		{"America/New_York", "2027-03-13T02:30", "2027-03-13T07:30:00Z 2027-03-14T07:30:00Z 2027-03-15T06:30:00Z"},
		{"America/New_York", "2027-11-06T01:30", "2027-11-06T05:30:00Z 2027-11-07T05:30:00Z 2027-11-08T06:30:00Z"},
		{"Australia/Lord_Howe", "2027-10-02T02:15", "2027-10-01T15:45:00Z 2027-10-02T15:45:00Z 2027-10-03T15:15:00Z"},
	} {
		s := servertest.Start(t)
		create(s, body{"tz": c[0], "start": c[1], "rrule": "FREQ=DAILY;COUNT=3"}).Want(201)
		wantListed(t, s, "from=2026-01-01&to=2028-01-01&tz=UTC&limit=2", "start", c[2])
	}
}

func TestBadEventsAreRefused(t *testing.T) {
	s := servertest.Start(t)
	for _, event := range []body{
		{"start": "03/04/27 10:00"}, {"start": "2026-03-29T02:30"}, {"start": "2027-01-04T09:00", "tz": "PST"},
		{"start": "2027-01-04", "end": "2027-01-04"}, {"start": "2027-01-04T09:00", "end": "08:00"},
		{"start": "2027-01-04T09:00", "all_day": true}, {"start": "2027-01-04", "rrule": "FREQ=WEEKLY;BYDAY=TU"},
		{"start": "2027-01-04", "rrule": "often"}, {"start": "2027-01-04", "reminders": []string{"15"}}, {"start": "2027-01-04", "title": " "},
	} {
		create(s, event).Fails(422, "invalid_input")
	}
	s.Get("/api/v1/calendars").Has("items.#", "0")
	create(s, body{"start": "2026-10-25T02:30:00+01:00"}).Want(201).Has("start", "2026-10-25T01:30:00Z")
}

func TestOccurrenceOrSeries(t *testing.T) {
	s := servertest.Start(t)
	const january = "from=2027-01-01&to=2027-02-01" + berlin
	e := create(s, body{"start": "2027-01-04T09:00", "rrule": "FREQ=DAILY;UNTIL=20270108T080000Z"}).Want(201)
	ids := listed(s, january, "instance_id")
	change(s, e, "DELETE", "_20270105T090000", nil).Fails(422, "scope_required")
	change(s, e, "DELETE", "?scope=occurrence", nil).Fails(422, "invalid_input")
	change(s, e, "DELETE", "?scope=occurrence&occurrence=2027-01-09", nil).Fails(404, "not_found")
	change(s, e, "DELETE", "?scope=occurrence&occurrence=2027-01-05", nil).Want(200)
	change(s, e, "PATCH", "_20270106T090000?scope=occurrence", body{"start": "14:00", "location": "Attic"}).Want(200)
	wantListed(t, s, january, "instance_id", strings.Join(slices.Delete(ids, 1, 2), " "))
	s.Do("DELETE", all+"/"+e.Text("id")+"?scope=series", nil, "If-Match", e.Text("etag")).Fails(412, "stale_revision")

	change(s, e, "PATCH", "_20270107T090000?scope=series", body{"start": "2027-01-07T10:00"}).Fails(422, "invalid_input")
	change(s, e, "PATCH", "?scope=series", body{"start": "10:00", "title": "F", "location": "Hall"}).Want(200)
	wantListed(t, s, january, "start", "2027-01-04T10:00:00+01:00 2027-01-06T14:00:00+01:00 2027-01-07T10:00:00+01:00 2027-01-08T10:00:00+01:00")
	wantListed(t, s, january, "title", "F F F F")
	wantListed(t, s, january, "location", "Hall Attic Hall Hall")

	change(s, e, "POST", "/restore?occurrence=2027-01-05", nil).Want(200).Has("exdates", "")
	change(s, e, "PATCH", "?scope=series", body{"rrule": "FREQ=DAILY;COUNT=2"}).Fails(409, "orphaned_exceptions")
	change(s, e, "PATCH", "?scope=series", body{"rrule": "FREQ=DAILY;COUNT=2", "drop_exceptions": true}).Want(200)
	change(s, e, "DELETE", "?scope=series", nil).Want(200)
	wantListed(t, s, january, "title", "")
	s.Get(all+"?trashed=true").Has("items.#", "1")
	change(s, e, "POST", "/restore", nil).Want(200)
	wantListed(t, s, january, "title", "F F")
}

func TestExceptionsFollowASeriesToOtherDays(t *testing.T) {
	s := servertest.Start(t)
	e := create(s, body{"start": "2027-01-04T09:00", "rrule": "FREQ=WEEKLY;COUNT=3", "exdates": []string{"2027-01-11"}, "rdates": []string{"2027-01-30"}}).Want(201)
	change(s, e, "PATCH", "?scope=series", body{"start": "2027-01-06", "all_day": true}).Want(200)
	wantListed(t, s, "from=2027-01-01&to=2027-02-01", "start", "2027-01-06 2027-01-20 2027-01-30")
}

func TestCalendars(t *testing.T) {
	s := servertest.Start(t)
	const day, work = "from=2027-01-04&to=1d", "/api/v1/calendars/work"
	edit := func(method, uri string, with any) reply {
		return s.Do(method, uri, with, "If-Match", s.Get(uri).Text("etag"))
	}
	s.Do("POST", "/api/v1/calendars", body{"name": "Work"}).Want(201)
	s.Do("POST", "/api/v1/calendars", body{"name": "WORK"}).Fails(409, "name_taken")
	e := create(s, body{"start": "2027-01-04"}).Want(201).Has("calendar", "Personal")
	change(s, e, "PATCH", "", body{"calendar": "work"}).Want(200).Has("calendar", "Work")
	edit("DELETE", "/api/v1/calendars/Personal", nil).Fails(409, "default_calendar")

	member := s.Member("member")
	member.Do("GET", all+"/"+e.Text("id"), nil).Fails(404, "not_found")
	member.Get("/api/v1/calendar/range?"+day).Has("items.#", "0")

	gone := edit("DELETE", work, nil).Want(200)
	wantListed(t, s, day, "title", "")
	s.Do("POST", "/api/v1/calendars/"+gone.Text("id")+"/restore", nil, "If-Match", gone.Text("etag")).Want(200)
	wantListed(t, s, day, "title", "E")
	edit("PATCH", work, body{"archived": true}).Want(200)
	wantListed(t, s, day, "title", "")
	wantListed(t, s, day+"&calendar=Work", "title", "E")
	change(s, e, "DELETE", "", nil).Fails(409, "calendar_archived")
}

func TestAnExhaustedBudgetNeverTruncatesSilently(t *testing.T) {
	s := servertest.Start(t)
	// These occur once in 28 years or so, and every day between has to be looked at.
	for range 40 {
		create(s, body{"start": "2028-02-29", "rrule": "FREQ=YEARLY;BYYEARDAY=60;BYMONTHDAY=29;BYDAY=TU"}).Want(201)
	}
	page := s.Get("/api/v1/calendar/range?from=2029-01-01&to=9000-01-01&limit=1000")
	if page.Text("next_cursor") == "" {
		t.Errorf("the range ended after %s occurrences", page.Text("items.#"))
	}

	// A COUNT has to be counted from the start.
	create(s, body{"start": "2027-01-04T09:00", "rrule": "FREQ=SECONDLY;INTERVAL=7;BYSECOND=0;COUNT=2000000000"}).Want(201)
	s.Do("GET", "/api/v1/calendar/range?from=2500-01-01&to=1d", nil).Fails(422, "expansion_limit")
}

// The index and the paging must agree with counting days one by one.
func TestRangesMatchAPlainCount(t *testing.T) {
	s := servertest.Start(t)
	random, base := rand.New(rand.NewPCG(4, 4)), time.Now().UTC().Truncate(24*time.Hour)
	date := func(n int) string { return base.AddDate(0, 0, n).Format(time.DateOnly) }
	type series struct{ first, length, step, count int }
	var made []series
	for range 30 {
		e := series{random.IntN(4000) - 3000, 1 + random.IntN(1<<random.IntN(8)), 1 + random.IntN(1<<random.IntN(10)), 1 + random.IntN(1<<random.IntN(12))}
		create(s, body{"start": date(e.first), "end": date(e.first + e.length), "rrule": fmt.Sprintf("FREQ=DAILY;INTERVAL=%d;COUNT=%d", e.step, e.count)}).Want(201)
		made = append(made, e)
	}
	for range 40 {
		from := random.IntN(9000) - 3000
		to := from + 1 + random.IntN(1<<random.IntN(9))
		var starts []string
		for _, e := range made {
			for n := range e.count {
				if start := e.first + n*e.step; start < to && start+e.length > from {
					starts = append(starts, date(start))
				}
			}
		}
		slices.Sort(starts)
		wantListed(t, s, fmt.Sprintf("from=%s&to=%s&limit=%d%s", date(from), date(to), 5+random.IntN(60), berlin), "start", strings.Join(starts, " "))
	}
}
