package composer_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func start(t *testing.T) *servertest.Server {
	s := servertest.Start(t)
	s.Do(http.MethodPatch, "/api/v1/preferences", servertest.JSON{"time_zone": "Europe/Berlin"}).Want(http.StatusOK)
	return s
}

func TestParsedTaskCanBeCreated(t *testing.T) {
	s := start(t)
	parsed := s.Do(http.MethodPost, "/api/v1/tasks/parse",
		servertest.JSON{"text": "Buy nails 2036-10-20 5pm #home/shed !high remind 15m remind 9am"}).Want(http.StatusOK).Has("tz", "Europe/Berlin")
	s.Get("/api/v1/tasks").Has("items.#", "0")
	s.Do(http.MethodPost, "/api/v1/tasks", parsed.Body).Want(http.StatusCreated).
		Has("title", "Buy nails").Has("due", "2036-10-20T17:00:00+02:00").Has("priority", "3").Has("tags", `["home/shed"]`).
		Has("reminders", `["15m","2036-10-20T07:00:00Z"]`)
}

func TestParsedSeriesKeepsItsTimeWhenClocksChange(t *testing.T) {
	s := start(t)
	parsed := s.Do(http.MethodPost, "/api/v1/composer/parse",
		servertest.JSON{"text": "Standup every tuesday 9:00 for 15m from 2026-10-19 until 2026-10-27 at Room 2 remind 5m"}).Want(http.StatusOK).
		Has("kind", "event").Has("when", "Tue 2026-10-20 09:00 Europe/Berlin")
	s.Do(http.MethodPost, "/api/v1/calendar/events", parsed.Text("event")).Want(http.StatusCreated).Has("location", "Room 2")
	s.Get("/api/v1/calendar/range?from=2026-10-01&to=2026-12-01").
		Has("items.#.start", `["2026-10-20T09:00:00+02:00","2026-10-27T09:00:00+01:00"]`)
}

func TestKindAndZoneCanBeGiven(t *testing.T) {
	s := start(t)
	parsed := s.Do(http.MethodPost, "/api/v1/composer/parse", servertest.JSON{"text": "Fair 2026-10-20", "kind": "event", "tz": "Asia/Tokyo"}).
		Want(http.StatusOK).Has("when", "Tue 2026-10-20 (all day) Asia/Tokyo")
	s.Do(http.MethodPost, "/api/v1/calendar/events", parsed.Text("event")).Want(http.StatusCreated).Has("start", "2026-10-20").Has("end", "2026-10-21")
	s.Do(http.MethodPost, "/api/v1/composer/parse", servertest.JSON{"text": "Fair", "kind": "event"}).Fails(http.StatusUnprocessableEntity, "invalid_input")
	s.Do(http.MethodPost, "/api/v1/tasks/parse", servertest.JSON{"text": "Fair", "tz": "PST"}).Fails(http.StatusUnprocessableEntity, "invalid_input")
}
