package calendar_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func act(bot servertest.Agent, subAction string, with body) servertest.Reply {
	return bot.Call("arinova_calendar", body{"sub_action": subAction, "params": with})
}

func newCalendar(s *servertest.Server, wanted body) servertest.Reply {
	return s.Do(http.MethodPost, "/api/v1/calendars", wanted).Want(http.StatusCreated)
}

func TestAnAgentKeepsEventsInItsOwnCalendar(t *testing.T) {
	s := servertest.Start(t)
	bot := s.Agent("bot")
	act(bot, "create_event", body{"title": "Lost", "start": "2027-01-04"}).Has("error.code", "INVALID_ARGUMENTS")
	act(bot, "create_calendar", body{"name": "Team", "default": true}).Has("error.code", "PERMISSION_DENIED")
	s.Get("/api/v1/calendars").Has("items.#", "0")
	s.Do(http.MethodPost, "/api/v1/calendar/events", body{"title": "Private", "start": "2027-01-04"}).Want(http.StatusCreated)

	act(bot, "create_calendar", body{"name": "personal"}).Has("error.details.reason", "name_taken").Has("error.details.id", "")
	id := act(bot, "create_calendar", body{"name": "Team"}).Text("result.id")
	act(bot, "create_event", body{"calendarId": id, "title": "Standup", "start": "2027-01-04T09:00", "tz": "Europe/Berlin",
		"allDay": false, "rrule": "FREQ=DAILY;COUNT=2", "reminders": []string{"5m"}}).Has("result.reminders", `["5m"]`)
	act(bot, "query_range", body{"from": "2027-01-01", "to": "2027-02-01"}).Has("result.items.#.title", `["Standup","Standup"]`)
	act(bot, "list_events", body{}).Has("result.items.#.title", `["Standup"]`)
	act(bot, "list_calendars", body{}).Has("result.items.#.name", `["Team"]`)
}

func TestOnlyAnEditorChangesACalendar(t *testing.T) {
	s := servertest.Start(t)
	work := newCalendar(s, body{"name": "Work"})
	id := work.Text("id")
	event := s.Do(http.MethodPost, "/api/v1/calendar/events", body{"title": "Review", "start": "2027-01-04", "calendar": id})
	bot := s.Agent("bot")
	own := act(bot, "create_calendar", body{"name": "Own"}).Text("result.id")
	mine := act(bot, "create_event", body{"calendarId": own, "title": "Mine", "start": "2027-01-04"})
	theEvent := body{"eventId": event.Text("id"), "expectedVersion": event.Text("etag")}
	move := body{"eventId": mine.Text("result.id"), "expectedVersion": mine.Text("result.etag"), "calendarId": "Work"}

	expect := func(read, write string) {
		t.Helper()
		act(bot, "get_calendar", body{"calendarId": "Work"}).Has("error.code", read)
		act(bot, "get_event", body{"eventId": event.Text("id")}).Has("error.code", read)
		act(bot, "list_events", body{"calendarId": id}).Has("error.code", read)
		act(bot, "query_range", body{"calendarId": id, "from": "2027-01-01", "to": "7d"}).Has("error.code", read)
		act(bot, "create_event", body{"calendarId": id, "title": "New", "start": "2027-01-04"}).Has("error.code", write)
		act(bot, "update_calendar", body{"calendarId": id, "expectedVersion": work.Text("etag"), "name": "x"}).Has("error.code", write)
		act(bot, "delete_calendar", body{"calendarId": id}).Has("error.code", write)
		act(bot, "update_event", move).Has("error.code", write)
		for _, subAction := range []string{"update_event", "trash_event", "restore_event"} {
			act(bot, subAction, theEvent).Has("error.code", write)
		}
	}
	expect("RESOURCE_NOT_FOUND", "RESOURCE_NOT_FOUND")
	bot.Grant("calendar", id, "viewer")
	expect("", "PERMISSION_DENIED")
	bot.Grant("calendar", id, "editor")
	act(bot, "update_event", move).Has("result.calendar", "Work")
}

func TestDeletingACalendar(t *testing.T) {
	s := servertest.Start(t)
	home, mirror, work := newCalendar(s, body{"name": "Home", "default": true}), newCalendar(s, body{"name": "Club"}), newCalendar(s, body{"name": "Work"})
	s.Write(func(tx *store.Tx) error {
		return tx.Exec("UPDATE calendars SET read_only = 1 WHERE id = ?", mirror.Text("id"))
	})
	bot := s.Agent("bot")
	for _, calendar := range []servertest.Reply{home, mirror, work} {
		bot.Grant("calendar", calendar.Text("id"), "editor")
	}
	remove := func(calendar servertest.Reply) servertest.Reply {
		return act(bot, "delete_calendar", body{"calendarId": calendar.Text("id")})
	}
	remove(home).Has("error.details.reason", "default_calendar")
	remove(mirror).Has("error.details.reason", "calendar_read_only")
	act(bot, "update_calendar", body{"calendarId": "Home", "expectedVersion": home.Text("etag"), "default": false}).Has("error.code", "PERMISSION_DENIED")
	act(bot, "create_event", body{"title": "Dinner", "start": "2027-01-04"}).Has("result.calendar", "Home")

	uri := "/api/v1/calendars/" + work.Text("id")
	s.Do(http.MethodDelete, uri, nil).Fails(http.StatusPreconditionRequired, "revision_required")
	drifted := remove(work)
	s.Do(http.MethodPatch, uri, body{"name": "Job"}, "If-Match", work.Text("etag")).Want(http.StatusOK)
	s.Approve(drifted)
	s.Get(uri).Want(http.StatusOK)
	s.Approve(remove(work)).Has("status", "success")
	s.Get("/api/v1/calendars?trashed=true").Has("items.#.name", `["Job"]`)
}
