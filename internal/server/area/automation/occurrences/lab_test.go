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

// lab is a Home with the calendars Team, Club and Private, and a bot that may
// read the first two and the Tasks.
type lab struct {
	*servertest.Server
	t   *testing.T
	bot servertest.Client
}

func start(t *testing.T) lab {
	s := servertest.Start(t)
	for _, name := range []string{"Team", "Club", "Private"} {
		s.Do("POST", "/api/v1/calendars", body{"name": name}).Want(201)
	}
	return lab{s, t, s.Automation([]string{"Team", "Club", "tasks"})}
}

// event makes an event, in Team and in Berlin unless more says otherwise, and returns its ID.
func (l lab) event(title, start string, more body) string {
	l.t.Helper()
	e := body{"title": title, "start": start, "calendar": "Team"}
	if more["floating"] == nil {
		e["tz"] = "Europe/Berlin"
	}
	for name, value := range more {
		e[name] = value
	}
	return l.Do("POST", eventsPath, e).Want(201).Text("id")
}

func (l lab) task(title, due string, reminders ...string) string {
	l.t.Helper()
	task := body{"title": title, "tz": "Europe/Berlin", "notes": "secret notes", "tags": []string{"secret"}, "reminders": append([]string{}, reminders...)}
	if due != "" {
		task["due"] = due
	}
	return l.Do("POST", "/api/v1/tasks", task).Want(201).Text("id")
}

// change calls a route of what is at uri, at its current revision.
func (l lab) change(method, uri, rest string, with any) servertest.Reply {
	l.t.Helper()
	return l.Do(method, uri+rest, with, "If-Match", l.Get(uri).Text("etag"))
}

func (l lab) edit(method, id, rest string, with any) servertest.Reply {
	l.t.Helper()
	return l.change(method, eventsPath+"/"+id, rest, with)
}

func (l lab) archive(calendar string, archived bool) {
	l.t.Helper()
	l.change("PATCH", "/api/v1/calendars/"+calendar, "", body{"archived": archived}).Want(200)
}

// all reads every page of a query, and calls between after each.
func (l lab) all(query string, between func()) (items []gjson.Result, anchor string) {
	l.t.Helper()
	for after := ""; ; {
		page := l.bot.Get(queryPath + query + after)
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
func (l lab) follow(cursor *string, limit string, between func()) (changes []gjson.Result) {
	l.t.Helper()
	for {
		page := l.bot.Get(feedPath + *cursor + "&limit=" + cmp.Or(limit, "0"))
		changes, *cursor = append(changes, gjson.Get(page.Body, "items").Array()...), page.Text("position")
		if page.Text("next_cursor") == "" {
			return changes
		}
		if between != nil {
			between()
		}
	}
}

func (l lab) same(items []gjson.Result, field, want string) {
	l.t.Helper()
	var values []string
	for _, item := range items {
		values = append(values, item.Get(field).String())
	}
	if got := strings.Join(values, " "); got != want {
		l.t.Errorf("%s:\n got %s\nwant %s", field, got, want)
	}
}

// want checks one field of a query's items, read at once and one by one.
func (l lab) want(query, field, values string) {
	l.t.Helper()
	for _, limit := range []string{"", "&limit=1"} {
		items, _ := l.all(query+limit, nil)
		l.same(items, field, values)
	}
}

func (l lab) refused(client servertest.Client, uri string, status int, code string) {
	l.t.Helper()
	client.Do("GET", uri, nil).Want(status).Has("error.code", code).Has("error.retryable", "false")
}
