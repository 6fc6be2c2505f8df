package tasks_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type (
	body  = servertest.JSON
	reply = servertest.Reply
)

const all = "/api/v1/tasks"

func create(s *servertest.Server, task body) reply {
	return s.Do(http.MethodPost, all, task).Want(http.StatusCreated)
}

func uri(task reply) string { return all + "/" + task.Text("id") }

func edit(c servertest.Client, task reply, fields body) reply {
	return c.Do(http.MethodPatch, all, body{"task_id": task.Text("id"), "fields": fields}, "If-Match", task.Text("etag"))
}

func TestAbsentEmptyZeroAndNullDiffer(t *testing.T) {
	s := servertest.Start(t)
	task := create(s, body{"title": "Rent", "notes": "n", "due": "2031-03-04", "priority": 2, "tags": []string{"B", "a", "b"}, "reminders": []string{"1d"}})
	edit(s.Client, task, body{}).Want(200).Has("etag", task.Text("etag")).Has("due", "2031-03-04").Has("tags", `["a","b"]`)
	edit(s.Client, task, body{"due": ""}).Fails(422, "invalid_input")
	edit(s.Client, task, body{"title": nil}).Fails(422, "invalid_input")
	edit(s.Client, task, body{"dew": "today"}).Fails(422, "invalid_input")
	edit(s.Client, task, body{"priority": 4}).Fails(422, "invalid_input")
	// The reminder would be left with nothing to count from.
	edit(s.Client, task, body{"due": nil}).Fails(422, "invalid_input")

	next := edit(s.Client, task, body{"priority": 0}).Want(200).Has("priority", "0").Has("due", "2031-03-04").Has("notes", "n")
	edit(s.Client, task, body{"title": "Stale"}).Fails(412, "stale_revision")
	edit(s.Client, next, body{"due": nil, "reminders": nil, "tags": nil, "notes": nil}).Want(200)
	s.Get(uri(task)).Has("due", "").Has("reminders", "[]").Has("tags", "[]").Has("notes", "").Has("title", "Rent").Has("revision", "3")
	s.Do(http.MethodPatch, all, body{"task_id": task.Text("id"), "fields": body{}}).Fails(428, "revision_required")
}

func TestAmbiguousDatesAreRefused(t *testing.T) {
	s := servertest.Start(t)
	for _, due := range []string{"03/04/27 10:00", "2026-03-29T02:30", "2027-02-30"} {
		s.Do(http.MethodPost, all, body{"title": "x", "due": due, "tz": "Europe/Berlin"}).Fails(422, "invalid_input")
	}
	s.Get(all).Has("items.#", "0")
}

func TestStatesAndTheTrash(t *testing.T) {
	s := servertest.Start(t)
	task := create(s, body{"title": "Crème"})
	done := s.Do(http.MethodPost, uri(task)+"/done", nil).Want(200).Has("state", "done")
	s.Do(http.MethodPost, uri(task)+"/done", nil).Want(200).Has("etag", done.Text("etag"))
	s.Do(http.MethodPost, uri(task)+"/reopen", nil, "If-Match", task.Text("etag")).Fails(412, "stale_revision")
	s.Get(all).Has("items.#", "0")
	s.Get(all+"?state=done&title=CRE%CC%80ME").Has("items.#", "1")

	trashed := s.Do(http.MethodDelete, uri(task), nil).Want(200)
	s.Do(http.MethodPost, uri(task)+"/reopen", nil).Fails(409, "in_trash")
	edit(s.Client, trashed, body{"title": "x"}).Fails(409, "in_trash")
	s.Get(all+"?state=all").Has("items.#", "0")
	s.Get(all+"?trashed=true").Has("items.#", "1")
	s.Do(http.MethodPost, uri(task)+"/restore", nil).Want(200).Has("state", "done").Has("trashed_at", "")

	member := s.Member("member")
	member.Do(http.MethodGet, uri(task), nil).Fails(404, "not_found")
	member.Do(http.MethodDelete, uri(task), nil).Fails(404, "not_found")
	edit(member, task, body{"title": "x"}).Fails(404, "not_found")
	member.Get(all+"?state=all").Has("items.#", "0")
}

func TestADateIsOverdueOnceItHasEndedInTheZone(t *testing.T) {
	s := servertest.Start(t)
	// 21:00 on the 7th in Denver.
	s.Advance(time.Until(time.Date(2099, 3, 8, 4, 0, 0, 0, time.UTC)))
	create(s, body{"title": "date", "due": "today", "tz": "America/Denver"}).Has("due", "2099-03-07").Has("overdue", "false")
	create(s, body{"title": "time", "due": "2099-03-07T20:00", "tz": "America/Denver"}).Has("due", "2099-03-07T20:00:00-07:00").Has("overdue", "true")
	s.Get(all+"?overdue=true&tz=America/Denver").Has("items.#.title", `["time"]`)
	s.Get(all+"?overdue=true&tz=Asia/Tokyo").Has("items.#.due", `["2099-03-07","2099-03-08T12:00:00+09:00"]`)
}

type sample struct {
	id, date, tag string
	at            time.Time
	priority      int
	done          bool
}

func (m sample) start(loc *time.Location) time.Time {
	if day, err := time.ParseInLocation(time.DateOnly, m.date, loc); err == nil {
		return day
	}
	return m.at
}

func TestPagesAgreeWithASortOfEverything(t *testing.T) {
	s := servertest.Start(t)
	random := rand.New(rand.NewPCG(4, 4))
	never := time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
	var samples []sample
	for range 60 {
		m := sample{at: never, priority: random.IntN(4), tag: []string{"a", "a/b", "ab"}[random.IntN(3)], done: random.IntN(3) == 0}
		task := body{"title": "t", "priority": m.priority, "tags": []string{m.tag}}
		switch at := time.Date(2031, 3, 7, random.IntN(96), 0, 0, 0, time.UTC); random.IntN(5) {
		case 0, 1:
			m.date = at.Format(time.DateOnly)
			task["due"] = m.date
		case 2, 3:
			m.at, task["due"] = at, at.Format(time.RFC3339)
		}
		if m.id = create(s, task).Text("id"); m.done {
			s.Do(http.MethodPost, all+"/"+m.id+"/done", nil).Want(200)
		}
		samples = append(samples, m)
	}
	for range 60 {
		zone := []string{"UTC", "America/Denver", "Pacific/Kiritimati"}[random.IntN(3)]
		loc, err := dates.Zone(zone)
		if err != nil {
			t.Fatal(err)
		}
		state, tag, priority := []string{"open", "done", "all"}[random.IntN(3)], []string{"", "a", "a/b"}[random.IntN(3)], max(-1, random.IntN(8)-4)
		query := fmt.Sprintf("?tz=%s&state=%s&tag=%s&priority=%d&limit=%d", zone, state, tag, priority, 1+random.IntN(7))
		ranged := random.IntN(2) == 0
		if ranged {
			query += "&due_from=2031-03-07T12:00&due_to=2031-03-10"
		}
		kept := slices.DeleteFunc(slices.Clone(samples), func(m sample) bool {
			outside := m.start(loc).Before(time.Date(2031, 3, 7, 12, 0, 0, 0, loc)) || !m.start(loc).Before(time.Date(2031, 3, 10, 0, 0, 0, 0, loc))
			return state != "all" && m.done != (state == "done") || priority >= 0 && m.priority != priority ||
				tag != "" && !strings.HasPrefix(m.tag+"/", tag+"/") || ranged && outside
		})
		slices.SortStableFunc(kept, func(a, b sample) int { return cmp.Or(a.start(loc).Compare(b.start(loc)), b.priority-a.priority) })
		var got []string
		for page := s.Get(all + query); ; page = s.Get(all + query + "&cursor=" + page.Text("next_cursor")) {
			got = append(got, strings.FieldsFunc(page.Text("items.#.id"), func(r rune) bool { return strings.ContainsRune(`[",]`, r) })...)
			if page.Text("next_cursor") == "" {
				break
			}
		}
		if !slices.EqualFunc(got, kept, func(id string, m sample) bool { return id == m.id }) {
			t.Fatalf("%s gave %v, want %v", query, got, kept)
		}
	}
}

func TestARenamedTagMovesItsTasks(t *testing.T) {
	s := servertest.Start(t)
	task := create(s, body{"title": "Call", "tags": []string{"work/clients"}})
	s.Do(http.MethodPost, "/api/v1/tags/renames", body{"from": "work", "to": "job"}).Has("to", "job")
	s.Get(all+"?tag=work").Has("items.#", "0")
	s.Get(all+"?tag=job").Has("items.0.tags", `["job/clients"]`)
	edit(s.Client, task, body{"tags": nil}).Fails(412, "stale_revision")
}

func TestADueTimeIsShownAsTheSameInstantInLocalMeanTime(t *testing.T) {
	s := servertest.Start(t)
	create(s, body{"title": "Old", "due": "1850-01-01T12:00:00Z", "tz": "Europe/Berlin"}).Has("due", "1850-01-01T12:00:00Z")
}
