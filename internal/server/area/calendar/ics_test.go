package calendar_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const january = "from=2027-01-01&to=2027-02-15&tz=UTC"

func send(s *servertest.Server, query string, lines ...string) reply {
	text := "BEGIN:VCALENDAR\n" + strings.Join(lines, "\n") + "\nEND:VCALENDAR\n"
	return s.Do("POST", "/api/v1/calendar/import?"+query, text, "Content-Type", "text/calendar").Want(http.StatusOK)
}

// message is a version of one meeting.
func message(method string, sequence int, lines ...string) string {
	return fmt.Sprintf("METHOD:%s\nBEGIN:VEVENT\nUID:call\nSEQUENCE:%d\nORGANIZER;CN=Desk:mailto:desk@example.org\n%s\nEND:VEVENT",
		method, sequence, strings.Join(lines, "\n"))
}

const weekly = "SUMMARY:Call\nDTSTART;TZID=Europe/Berlin:20270104T100000\nRRULE:FREQ=WEEKLY;COUNT=6"

func exported(s *servertest.Server) string {
	return strings.NewReplacer("\r\n ", "", "\r\n", "\n").Replace(s.Get("/api/v1/calendar/export").Body)
}

func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("no line %q in\n%s", line, text)
		}
	}
}

func onlyEvent(s *servertest.Server) reply {
	return s.Get(all + "/" + s.Get(all).Has("items.#", "1").Text("items.0.id"))
}

func TestMessagesGiveOneResultInAnyOrder(t *testing.T) {
	messages := []string{
		message("REQUEST", 0, weekly),
		message("REQUEST", 1, "SUMMARY:Call", "RECURRENCE-ID:20270111T090000Z", "DTSTART:20270112T120000Z"),
		message("REQUEST", 2, "SUMMARY:Call", "RECURRENCE-ID;TZID=Europe/Berlin:20270111T100000", "DTSTART:20270112T140000Z"),
		message("CANCEL", 3, "RECURRENCE-ID;TZID=Europe/Berlin:20270118T100000"),
		message("REQUEST", 4, "SUMMARY:Call", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270125T090000Z", "DTSTART:20270124T160000Z"),
		message("REQUEST", 5, strings.Replace(weekly, "COUNT=6", "COUNT=5", 1)),
	}
	want := []string{"2027-01-04T09:00:00Z", "2027-01-12T14:00:00Z", "2027-01-24T16:00:00Z", "2027-01-31T16:00:00Z"}
	s, random := servertest.Start(t), rand.New(rand.NewPCG(3, 4))
	for round := range 30 {
		calendar := "calendar=" + s.Do("POST", "/api/v1/calendars", body{"name": fmt.Sprint(round)}).Text("id")
		order := random.Perm(len(messages))
		for _, n := range order {
			send(s, calendar, messages[n]).Has("skipped.#", "0")
		}
		if got := listed(s, january+"&"+calendar, "start"); !slices.Equal(got, want) {
			t.Fatalf("in the order %v: %v", order, got)
		}
		// A cancellation finds the meeting in whichever calendar it is.
		if round == 0 {
			send(s, "", message("CANCEL", 6)+"\n").Has("skipped.#", "1")
			send(s, "", message("CANCEL", 6, "DTSTAMP:20270102T000000Z")).Has("updated", "1")
			if got := listed(s, january, "start"); got != nil {
				t.Fatalf("after the cancellation: %v", got)
			}
		}
	}
}

func TestAnUpdateKeepsEditsOrStops(t *testing.T) {
	s := servertest.Start(t)
	send(s, "", message("REQUEST", 0, weekly, "ATTENDEE;CN=Guest;X-OWN=1:mailto:guest@example.org", "LOCATION;LANGUAGE=de:Saal"))
	change(s, onlyEvent(s), "PATCH", "?scope=series", body{"location": "Attic", "reminders": []string{"5m"}}).Want(http.StatusOK)
	change(s, onlyEvent(s), "PATCH", "?scope=occurrence&occurrence=2027-01-11", body{"title": "Mine"}).Want(http.StatusOK)
	wantLines(t, exported(s), "LOCATION;LANGUAGE=de:Attic", "SEQUENCE:0", "RECURRENCE-ID;TZID=Europe/Berlin:20270111T100000")
	if got := strings.Count(exported(s), "ATTENDEE;CN=Guest;X-OWN=1:"); got != 2 {
		t.Errorf("%d attendees in the series and its override", got)
	}

	second := []string{weekly, "ATTENDEE;CN=Guest:mailto:guest@example.org", "DESCRIPTION:Join <https://us02web.zoom.us/j/1>."}
	send(s, "", message("REQUEST", 1, append(second, "LOCATION:Saal")...)).Has("updated", "1")
	send(s, "", message("REPLY", 1, "DTSTAMP:20270102T000000Z", "ATTENDEE;PARTSTAT=DECLINED:mailto:guest@example.org")).Has("updated", "1")
	onlyEvent(s).Has("location", "Attic").Has("reminders.0", "5m").Has("changed.#", "1").Has("organizer.name", "Desk").
		Has("meeting_url", "https://us02web.zoom.us/j/1").Has("attendees.0.email", "guest@example.org").Has("attendees.0.status", "declined")
	s.Get("/api/v1/calendar/range?"+january).Has("items.0.organizer.name", "Desk")

	third := message("REQUEST", 2, append(second, "LOCATION:Cellar")...)
	if reason := send(s, "", third).Text("skipped.0.reason"); !strings.Contains(reason, "location") {
		t.Errorf("skipped for %q", reason)
	}
	onlyEvent(s).Has("location", "Attic")
	send(s, "replace=true", third).Has("updated", "1")
	e := onlyEvent(s).Has("location", "Cellar")

	seen := s.Agent("Helper").Grant("calendar", e.Text("calendar_id"), "viewer").Call("arinova.calendar.get_event", body{"eventId": e.Text("id")}).Body
	if !strings.Contains(seen, "Cellar") || strings.Contains(seen, "@example.org") {
		t.Errorf("an agent sees %s", seen)
	}
}

func TestTheFirstOfTheFollowingChangesAlone(t *testing.T) {
	s := servertest.Start(t)
	send(s, "", message("REQUEST", 0, strings.Replace(weekly, "COUNT=6", "COUNT=3", 1)))
	send(s, "", message("REQUEST", 1, "SUMMARY:Later", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270111T090000Z", "DTSTART:20270211T120000Z"))
	change(s, onlyEvent(s), "PATCH", "?scope=occurrence&occurrence=2027-01-11", body{"start": "2027-01-11T10:00"}).Want(http.StatusOK)
	want := []string{"2027-01-11T09:00:00Z", "2027-02-18T12:00:00Z"}
	if got := listed(s, "from=2027-01-10&to=2027-03-01&tz=UTC", "start"); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := listed(s, "from=2027-02-18&to=2027-02-19&tz=UTC", "title"); !slices.Equal(got, []string{"Later"}) {
		t.Errorf("got %v", got)
	}
}

func TestAnEventWithNoSourceGainsItsFilesProperties(t *testing.T) {
	s := servertest.Start(t)
	text := "BEGIN:VEVENT\nUID:old\nSUMMARY:Old\nDTSTART:20270104T100000Z\nCLASS:PRIVATE\nEND:VEVENT"
	send(s, "", text)
	s.Write(func(tx *store.Tx) error { return tx.Exec("UPDATE event_rows SET source = ''") })
	wantLines(t, exported(s), "UID:old", "SUMMARY:Old", "DTEND:20270104T100000Z")
	send(s, "", text).Has("updated", "1")
	wantLines(t, exported(s), "CLASS:PRIVATE")
}

func TestTasksAndOtherComponentsComeBack(t *testing.T) {
	s := servertest.Start(t)
	send(s, "", "X-WR-CALDESC:Ours", "SOURCE:https://example.org/secret", "BEGIN:VJOURNAL\nUID:j\nSUMMARY:Diary\nEND:VJOURNAL",
		"BEGIN:VTODO\nUID:t\nSUMMARY:Bins\nDTSTART;VALUE=DATE:20990104\nDUE;VALUE=DATE:20990105\nRRULE:FREQ=WEEKLY\nPRIORITY:2",
		"CATEGORIES:Home Life\nRELATED-TO:other\nBEGIN:VALARM\nTRIGGER:PT9H\nX-KEPT:1\nEND:VALARM\nEND:VTODO").
		Has("created", "1").Has("tasks", "1").Has("kept", "1").Has("ignored.SOURCE", "1")
	task := s.Get("/api/v1/tasks").Has("items.0.due", "2099-01-05").Has("items.0.priority", "3").Has("items.0.tags.0", "home life").Has("items.0.reminders.0", "15h")
	s.Do("POST", "/api/v1/tasks/"+task.Text("items.0.id")+"/done", nil).Want(http.StatusOK)
	wantLines(t, exported(s), "X-WR-CALDESC:Ours", "SUMMARY:Diary", "STATUS:COMPLETED", "PRIORITY:2", "CATEGORIES:Home Life", "X-KEPT:1")

	both := s.Get("/api/v1/task-files/export").Body
	wantLines(t, strings.ReplaceAll(both, "\r", ""), "DTSTART;VALUE=DATE:20990111", "DUE;VALUE=DATE:20990112", "RRULE:FREQ=WEEKLY")
	s.Do("POST", "/api/v1/task-files/import", both, "Content-Type", "text/plain").Has("unchanged", "2")
	other := s.Member("other")
	other.Do("POST", "/api/v1/task-files/import", both, "Content-Type", "text/plain").Has("created", "2")
	other.Get("/api/v1/tasks").Has("items.#", "1").Has("items.0.due", "2099-01-12").Has("items.0.reminders.0", "15h")
}

func TestTasksPastTheLimitComeWithTheNextImport(t *testing.T) {
	s := servertest.Start(t)
	text := []byte("BEGIN:VCALENDAR\n")
	for n := range 10_003 {
		text = fmt.Appendf(text, "BEGIN:VTODO\nUID:%d\nSUMMARY:T\nEND:VTODO\n", n)
	}
	again := func() reply {
		return s.Do("POST", "/api/v1/task-files/import", string(text)+"END:VCALENDAR\n", "Content-Type", "text/plain")
	}
	again().Has("created", "10000").Has("skipped.#.uid", `["10000"]`).Has("more_skipped", "2")
	again().Has("created", "3").Has("unchanged", "10000").Has("skipped.#", "0")
}

// many is enough events for an import to be staged.
func many(title string) string {
	var text strings.Builder
	for n := range 1100 {
		fmt.Fprintf(&text, "BEGIN:VEVENT\nUID:%d\nSUMMARY:%s\nDTSTART:20270104T100000Z\nEND:VEVENT\n", n, title)
	}
	return text.String()
}

func TestALargeImportAddsAndReplaces(t *testing.T) {
	s := servertest.Start(t)
	send(s, "", many("Apple")).Has("created", "1100")
	ids := listed(s, january, "event_id")
	send(s, "replace=true", many("Pear")).Has("updated", "1100")
	if got := listed(s, january, "event_id"); len(got) != 1100 || !slices.Equal(got, ids) {
		t.Errorf("%d events, or other IDs", len(got))
	}
	s.Get("/api/v1/search?query=apple").Has("items.#", "0")
	s.Get("/api/v1/search?query=pear").Has("items.0.title", "Pear")
	if text := exported(s); strings.Count(text, "SUMMARY:Pear") != 1100 {
		t.Error("the export is not whole")
	}
}

func TestAStagedBatchIsUnseenAndLosesToAnEdit(t *testing.T) {
	s := servertest.Start(t)
	made := create(s, body{"start": "2027-01-04T10:00"})
	var batch events.Batch
	in := func(fn func(*tree.Home) error) {
		s.Write(func(tx *store.Tx) error {
			user, err := store.Value[int64](tx, "SELECT user FROM events")
			if err != nil {
				return err
			}
			return fn(tree.New(nil).Home(tx, tree.WholeHome(user)))
		})
	}
	in(func(home *tree.Home) error {
		e, err := events.Get(home, made.Text("id"))
		if err == nil {
			batch, err = events.BeginBatch(home, e.Calendar)
		}
		if e.Title = "Staged"; err != nil {
			return err
		}
		return batch.Stage(home, []events.Event{e, {UID: "new", Content: e.Content, Calendar: e.Calendar}}, nil)
	})
	if got := listed(s, january, "title"); !slices.Equal(got, []string{"E"}) {
		t.Errorf("before publishing: %v", got)
	}
	change(s, made, "PATCH", "", body{"title": "Edited"}).Want(http.StatusOK)
	in(func(home *tree.Home) error {
		if batch.Publish(home) == nil {
			t.Error("the batch overwrote an edit")
		}
		return batch.Abandon(home.Tx)
	})
	send(s, "", many("Apple"))
	s.Get(all+"/"+made.Text("id")).Has("title", "Edited")
	s.Write(func(tx *store.Tx) error {
		rows, err := store.Value[int](tx, "SELECT count(*) FROM event_rows")
		if rows != 1101 {
			t.Errorf("%d rows are stored", rows)
		}
		return err
	})
}
