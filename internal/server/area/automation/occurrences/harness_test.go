package occurrences_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const (
	queryPath  = "/automation/v1/calendar-occurrences?"
	feedPath   = "/automation/v1/calendar-changes?cursor="
	eventsPath = "/api/v1/calendar/events"
	march      = "from=2040-03-01&to=2040-04-01&timeZone=Europe/Berlin"
)

// fixture is a Home with the calendars Team, Club and Private, and a bot that may
// read the first two and the Tasks.
type fixture struct {
	*servertest.Server
	t   *testing.T
	bot servertest.Client
}

func start(t *testing.T) fixture {
	s := servertest.Start(t)
	for _, name := range []string{"Team", "Club", "Private"} {
		s.Do("POST", "/api/v1/calendars", body{"name": name}).Want(201)
	}
	return fixture{s, t, s.Automation([]string{"Team", "Club", "tasks"})}
}

// event makes an event, in Team and in Berlin unless more says otherwise, and returns its ID.
func (f fixture) event(title, start string, more body) string {
	f.t.Helper()
	e := body{"title": title, "start": start, "calendar": "Team"}
	if more["floating"] == nil {
		e["tz"] = "Europe/Berlin"
	}
	for name, value := range more {
		e[name] = value
	}
	return f.Do("POST", eventsPath, e).Want(201).Text("id")
}

func (f fixture) task(title, due string, reminders ...string) string {
	f.t.Helper()
	task := body{"title": title, "tz": "Europe/Berlin", "notes": "secret notes", "tags": []string{"secret"}, "reminders": append([]string{}, reminders...)}
	if due != "" {
		task["due"] = due
	}
	return f.Do("POST", "/api/v1/tasks", task).Want(201).Text("id")
}

// change calls a route of what is at uri, at its current revision.
func (f fixture) change(method, uri, rest string, with any) servertest.Reply {
	f.t.Helper()
	return f.Do(method, uri+rest, with, "If-Match", f.Get(uri).Text("etag"))
}

func (f fixture) edit(method, id, rest string, with any) servertest.Reply {
	f.t.Helper()
	return f.change(method, eventsPath+"/"+id, rest, with)
}

func (f fixture) archive(calendar string, archived bool) {
	f.t.Helper()
	f.change("PATCH", "/api/v1/calendars/"+calendar, "", body{"archived": archived}).Want(200)
}

// all reads every page of a query, and calls between after each.
func (f fixture) all(query string, between func()) (items []gjson.Result, anchor string) {
	f.t.Helper()
	for after := ""; ; {
		page := f.bot.Get(queryPath + query + after)
		items, anchor = append(items, gjson.Get(page.Body, "items").Array()...), page.Text("anchor")
		if between != nil {
			between()
		}
		if after = "&after=" + page.Text("next_cursor"); page.Text("next_cursor") == "" {
			return items, anchor
		}
	}
}

// follow reads the feed to its end, and moves cursor there.
func (f fixture) follow(cursor *string, limit string, between func()) (changes []gjson.Result) {
	f.t.Helper()
	for {
		page := f.bot.Get(feedPath + *cursor + "&limit=" + cmp.Or(limit, "0"))
		changes, *cursor = append(changes, gjson.Get(page.Body, "items").Array()...), page.Text("position")
		if page.Text("next_cursor") == "" {
			return changes
		}
		if between != nil {
			between()
		}
	}
}

func (f fixture) same(items []gjson.Result, field, want string) {
	f.t.Helper()
	var values []string
	for _, item := range items {
		values = append(values, item.Get(field).String())
	}
	if got := strings.Join(values, " "); got != want {
		f.t.Errorf("%s:\n got %s\nwant %s", field, got, want)
	}
}

// want checks one field of a query's items, read at once and one by one.
func (f fixture) want(query, field, values string) {
	f.t.Helper()
	for _, limit := range []string{"", "&limit=1"} {
		items, _ := f.all(query+limit, nil)
		f.same(items, field, values)
	}
}

func (f fixture) refused(client servertest.Client, uri string, status int, code string) {
	f.t.Helper()
	client.Do("GET", uri, nil).Want(status).Has("error.code", code).Has("error.retryable", "false")
}
