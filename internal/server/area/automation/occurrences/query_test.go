package occurrences_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOverlapAndOrder(t *testing.T) {
	f := start(t)
	f.event("ends-at-from", "2040-03-04T23:00", body{"end": "1h"})
	f.event("over-from", "2040-03-04T23:30", body{"end": "1h"})
	f.event("point-at-from", "2040-03-05T00:00", body{"end": "0m"})
	f.event("short", "2040-03-05T00:00", body{"end": "5m"})
	f.event("days", "2040-03-05", body{"end": "2d"})
	f.event("over-to", "2040-03-05T23:30", body{"end": "1h"})
	f.event("starts-at-to", "2040-03-06T00:00", nil)
	f.event("point-at-to", "2040-03-06T00:00", body{"end": "0m"})
	f.event("yesterday", "2040-03-04", nil)
	f.event("called-off", "2040-03-05T12:00", body{"status": "cancelled"})
	f.task("due-day", "2040-03-05")
	f.task("due-noon", "2040-03-05T12:00")
	f.task("due-before", "2040-03-04")
	f.task("due-at-to", "2040-03-06T00:00")
	f.task("due-after", "2040-03-06")
	f.want("from=2040-03-05&to=2040-03-06&timeZone=Europe/Berlin", "label", "over-from point-at-from short due-day days due-noon over-to")
	f.want("from=2040-03-05T11:00:00Z&to=2040-03-05T11:00:01Z&timeZone=Europe/Berlin", "label", "due-day days due-noon")
	f.want("from=2041-01-01&to=2041-01-02&timeZone=UTC", "label", "")
}

func TestEqualTimesAreOrderedByID(t *testing.T) {
	f := start(t)
	var points, days, unscheduled []string
	for range 4 {
		points = append(points, f.event("E", "2040-03-05T09:00", body{"end": "0m"}), f.task("T", "2040-03-05T09:00"))
		days = append(days, f.event("E", "2040-03-06", body{"calendar": "Club"}), f.task("T", "2040-03-06"))
		unscheduled = append(unscheduled, f.task("T", ""))
	}
	for _, ids := range [][]string{points, days, unscheduled} {
		f.Do("POST", "/api/v1/tasks/"+ids[1]+"/done", nil).Want(200)
		slices.Sort(ids)
	}
	f.want(march+"&includeUnscheduled=true&includeDone=true", "eventId", strings.Join(slices.Concat(points, days, unscheduled), " "))
}

func TestFiltersAndGrant(t *testing.T) {
	f := start(t)
	f.event("team", "2040-03-01T09:00", nil)
	f.event("club", "2040-03-02T09:00", body{"calendar": "Club"})
	f.event("private", "2040-03-02T10:00", body{"calendar": "Private"})
	f.Do("POST", "/api/v1/calendars", body{"name": "New"}).Want(201)
	f.event("new", "2040-03-02T11:00", body{"calendar": "New"})
	f.task("open", "2040-03-03")
	f.task("someday", "")
	f.Do("POST", "/api/v1/tasks/"+f.task("done", "2040-03-04")+"/done", nil).Want(200)
	f.Do("DELETE", "/api/v1/tasks/"+f.task("trashed", "2040-03-04"), nil).Want(200)
	f.Member("member").Do("POST", "/api/v1/tasks", body{"title": "other", "due": "2040-03-04"}).Want(201)
	f.archive("Club", true)
	f.archive("Private", true)

	f.want(march, "label", "team open")
	f.want(march+"&includeDone=true", "status", "confirmed open done")
	f.want(march+"&includeArchived=true", "label", "team club open")
	f.want(march+"&includeUnscheduled=true", "timing.kind", "timed all_day unscheduled")
	f.bot = f.Automation([]string{"Club"})
	f.want(march+"&includeUnscheduled=true", "label", "")
	f.refused(f.bot, queryPath+march+"&calendar=Team", 422, "VALIDATION_FAILED")
	f.bot = f.Automation([]string{"tasks"})
	f.want(march+"&includeArchived=true", "label", "open")
	f.refused(f.Client, queryPath+march, 403, "AUTHORIZATION_DENIED")
}

func TestBounds(t *testing.T) {
	f := start(t)
	const day = "from=2040-03-01&to=2040-03-02"
	for _, query := range []string{
		day, day + "&timeZone=PST", day + "&timeZone=HST", day + "&timeZone=%2B01:00", day + "&timeZone=Pacific+Standard+Time", day + "&timeZone=Mars/Base",
		"from=2040-03-01&timeZone=UTC", "from=soon&to=2040-03-01&timeZone=UTC", "from=2040-03-01&to=2040-03-01&timeZone=UTC",
		"from=2040-03-02&to=2040-03-01&timeZone=UTC", "from=2040-01-01&to=2041-01-02&timeZone=UTC",
	} {
		f.refused(f.bot, queryPath+query, 422, "VALIDATION_FAILED")
	}
	f.event(strings.Repeat("é", 300), "2040-01-01T09:00", body{"rrule": "FREQ=DAILY"})
	for limit, count := range map[string]string{"-3": "1", "0": "50", "9999": "200"} {
		f.bot.Get(queryPath+"from=2040-01-01&to=2041-01-01&timeZone=UTC&limit="+limit).
			Has("items.#", count).Has("truncation.reason", "page_size").Has("items.0.label", strings.Repeat("é", 200))
	}
	f.bot.Get(queryPath+day+"&timeZone=UTC&limit=1").Has("items.#", "1").Has("truncation", "").Has("next_cursor", "")
}

func TestRecurrenceAcrossTransitions(t *testing.T) {
	for _, c := range []struct{ zone, start, rule, recurrence, want string }{
		{"America/New_York", "2026-03-07T02:30", "DAILY", "wall_clock", "2026-03-07T02:30:00-05:00 2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00"},
		{"Europe/Berlin", "2026-10-24T02:30", "DAILY", "wall_clock", "2026-10-24T02:30:00+02:00 2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00"},
		{"Australia/Lord_Howe", "2026-10-03T02:15", "DAILY", "wall_clock", "2026-10-03T02:15:00+10:30 2026-10-04T02:45:00+11:00 2026-10-05T02:15:00+11:00"},
		{"Etc/UTC", "2026-10-24T07:00", "DAILY", "absolute", "2026-10-24T07:00:00Z 2026-10-25T07:00:00Z 2026-10-26T07:00:00Z"},
		{"Etc/UTC", "2026-01-31T07:00", "MONTHLY", "absolute", "2026-01-31T07:00:00Z 2026-03-31T07:00:00Z 2026-05-31T07:00:00Z"},
		{"Asia/Kathmandu", "2026-12-31T23:50", "MONTHLY;BYMONTHDAY=-1", "wall_clock", "2026-12-31T23:50:00+05:45 2027-01-31T23:50:00+05:45 2027-02-28T23:50:00+05:45"},
	} {
		f := start(t)
		f.event("E", c.start, body{"tz": c.zone, "rrule": "FREQ=" + c.rule + ";COUNT=3"})
		query := "from=" + c.start[:8] + "01&to=2027" + c.start[4:8] + "01&timeZone=Asia/Tokyo"
		f.want(query, "timing.startDateTime", c.want)
		f.bot.Get(queryPath+query).Has("items.0.recurrence", c.recurrence).Has("items.0.timing.timeZone", c.zone)
	}
}

func TestWholeDaysOfASeriesKeepToTheClock(t *testing.T) {
	f := start(t)
	// The first week is an hour short, and the one that ends on 26 October an hour long.
	f.event("on-call", "2026-03-23T09:00", body{"end": "2026-03-30T09:00", "rrule": "FREQ=WEEKLY"})
	f.want("from=2026-03-29&to=2026-03-31&timeZone=UTC", "timing.endDateTime", "2026-03-30T09:00:00+02:00 2026-04-06T09:00:00+02:00")
	f.want("from=2026-10-26T08:59&to=2026-10-27&timeZone=Europe/Berlin", "timing.endDateTime", "2026-10-26T09:00:00+01:00 2026-11-02T09:00:00+01:00")
}

func TestDatesStayDates(t *testing.T) {
	f := start(t)
	f.event("leap", "2024-02-29", body{"rrule": "FREQ=YEARLY"})
	f.want("from=2027-01-01&to=2028-01-01&timeZone=UTC", "label", "")
	f.want("from=2028-01-01&to=2029-01-01&timeZone=Pacific/Kiritimati", "timing",
		`{"kind":"all_day","startDate":"2028-02-29","endDate":"2028-03-01","timeZone":"Pacific/Kiritimati"}`)
	f.event("weekend", "2026-10-24", body{"end": "2d"})
	f.want("from=2026-10-25T23:30&to=2026-10-26&timeZone=Europe/Berlin", "timing.endDate", "2026-10-26")
	f.event("weekend", "2026-03-28", body{"end": "2d"})
	f.want("from=2026-03-30&to=2026-03-31&timeZone=Europe/Berlin", "label", "")
}

// The whole reply is compared, so a new field cannot reach a token unnoticed.
func TestProjection(t *testing.T) {
	f := start(t)
	id := f.event("Sync", "2040-03-24T09:00", body{"rrule": "FREQ=DAILY;COUNT=2", "location": "secret place", "description": "secret link", "reminders": []string{"15m"}})
	f.edit("PATCH", id, "?scope=occurrence&occurrence=2040-03-24", body{"start": "2040-03-25T11:00", "reminders": []string{"1d"}, "location": "secret room"}).Want(200)
	task := f.task("Pay", "2040-03-26", "2020-01-01T09:00")
	reply := f.bot.Get(queryPath + march)
	reply.Has("@keys", `["requestId","serverTime","items","next_cursor","anchor","from","to","timeZone","projectionVersion"]`)

	got := strings.NewReplacer(id, "E", task, "T", f.Get("/api/v1/calendars/Team").Text("id"), "C",
		gjson.Get(reply.Body, "items.0.version").Raw, "1", gjson.Get(reply.Body, "items.2.version").Raw, "2").Replace(reply.Text("items"))
	want := strings.Join(strings.Fields(`[
		{"eventId":"E","instanceId":"E_20400325T090000","version":1,"label":"Sync","status":"confirmed","archived":false,
		"timing":{"kind":"timed","startDateTime":"2040-03-25T09:00:00+02:00","endDateTime":"2040-03-25T10:00:00+02:00","timeZone":"Europe/Berlin"},
		"originalTiming":{"kind":"timed","startDateTime":"2040-03-25T09:00:00+02:00","endDateTime":"2040-03-25T10:00:00+02:00","timeZone":"Europe/Berlin"},
		"recurrence":"wall_clock","provenance":{"source":"event","schedule":"recurrence_rule","calendarId":"C"},
		"reminders":[{"reminderId":"E_20400325T090000_15m","triggerAt":"2040-03-25T08:45:00+02:00","offset":"15m","status":"pending",
			"provenance":{"source":"event","schedule":"reminder_policy"}}]},
		{"eventId":"E","instanceId":"E_20400324T090000","version":1,"label":"Sync","status":"confirmed","archived":false,
		"timing":{"kind":"timed","startDateTime":"2040-03-25T11:00:00+02:00","endDateTime":"2040-03-25T12:00:00+02:00","timeZone":"Europe/Berlin"},
		"originalTiming":{"kind":"timed","startDateTime":"2040-03-24T09:00:00+01:00","endDateTime":"2040-03-24T10:00:00+01:00","timeZone":"Europe/Berlin"},
		"recurrence":"wall_clock","provenance":{"source":"event","schedule":"override","calendarId":"C"},
		"reminders":[{"reminderId":"E_20400324T090000_1d","triggerAt":"2040-03-24T11:00:00+01:00","offset":"1d","status":"pending",
			"provenance":{"source":"override","schedule":"reminder_policy"}}]},
		{"eventId":"T","instanceId":"T","version":2,"label":"Pay","status":"open","archived":false,
		"timing":{"kind":"all_day","startDate":"2040-03-26","endDate":"2040-03-27","timeZone":"Europe/Berlin"},
		"provenance":{"source":"task","schedule":"task_due"},
		"reminders":[{"reminderId":"T_2020-01-01T08:00:00Z","triggerAt":"2020-01-01T09:00:00+01:00","status":"elapsed",
			"provenance":{"source":"task","schedule":"fixed_time"}}]}]`), "")
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}

	f.edit("PATCH", id, "?scope=series", body{"title": "Renamed", "rdates": []string{"2040-03-27T09:00"}}).Want(200)
	f.event("Once", "2040-03-28T09:00", nil)
	f.want("from=2040-03-25&to=2040-03-26&timeZone=Asia/Tokyo", "instanceId", id+"_20400325T090000 "+id+"_20400324T090000")
	f.want(march, "provenance.schedule", "recurrence_rule override task_due recurrence_date source_event")
}

func TestCostlyRuleIsNamedAndHidesNothingElse(t *testing.T) {
	f := start(t)
	_, anchor := f.all(march, nil)
	f.event("before", "2040-03-05T09:00", nil)
	costly := f.event("costly", "2000-01-01T00:00", body{"rrule": "FREQ=MINUTELY;BYSECOND=0;COUNT=90000000"})
	f.event("after", "2040-03-06T09:00", body{"rrule": "FREQ=YEARLY"})
	f.bot.Get(queryPath+march).Has("items.#.label", `["before","after"]`).
		Has("truncation", `{"reason":"expansion_limit","eventIds":["`+costly+`"]}`)
	f.same(f.follow(&anchor, "", nil), "type", "reset upsert reset truncated reset upsert")
}

func TestASpentBudgetIsContinuedWithNothingLost(t *testing.T) {
	f := start(t)
	// A count is reckoned from the first day, again for each stretch of a query.
	for range 2 {
		f.event("old", "1000-01-01", body{"rrule": "FREQ=DAILY;BYMONTH=1,7;BYMONTHDAY=1;COUNT=90000"})
	}
	f.task("early", "2040-01-02")
	f.task("late", "2040-12-30")
	f.task("sometime", "")
	const year = "from=2040-01-01&to=2041-01-01&timeZone=UTC&includeUnscheduled=true"
	f.bot.Get(queryPath+year).Has("truncation", `{"reason":"work_budget"}`)
	items, _ := f.all(year, nil)
	f.same(items, "label", "old old early old old late sometime")
}

func TestAnOccurrenceMovedAcrossAGapOrAFoldKeepsItsIdentity(t *testing.T) {
	f := start(t)
	id := f.event("E", "2026-03-01T09:00", body{"rrule": "FREQ=DAILY;COUNT=2"})
	f.edit("PATCH", id, "?scope=occurrence&occurrence=2026-03-01", body{"start": "2026-10-25T02:30"}).Want(200)
	f.edit("PATCH", id, "?scope=occurrence&occurrence=2026-03-02", body{"start": "2026-03-29T01:30"}).Want(200)
	const year = "from=2026-01-01&to=2027-01-01&timeZone=America/New_York"
	f.want(year, "instanceId", id+"_20260302T090000 "+id+"_20260301T090000")
	f.want(year, "timing.startDateTime", "2026-03-29T01:30:00+01:00 2026-10-25T02:30:00+02:00")
	f.want(year, "timing.endDateTime", "2026-03-29T03:30:00+02:00 2026-10-25T02:30:00+01:00")
	f.want(year, "originalTiming.startDateTime", "2026-03-02T09:00:00+01:00 2026-03-01T09:00:00+01:00")
}
