package notes_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type (
	body  = servertest.JSON
	reply = servertest.Reply
)

const all = "/api/v1/notes"

func create(s *servertest.Server, note body) reply {
	return s.Do(http.MethodPost, all, note).Want(http.StatusCreated)
}

func uri(note reply) string { return all + "/" + note.Text("id") }

// change edits note at the revision that the reply shows.
func change(c servertest.Client, note reply, method, route string, with any) reply {
	return c.Do(method, uri(note)+route, with, "If-Match", note.Text("etag"))
}

func TestTitleIsTheFileName(t *testing.T) {
	s := servertest.Start(t)
	for _, title := range []string{"Plan", "a/b: c?", "50% off", "x%2Fy", "..", "日本語", "notes.md", " padded "} {
		note := create(s, body{"title": title, "folder": "/Projects/", "body": "<b>&</b>"})
		s.Get(uri(note)).Has("title", title).Has("folder", "Projects").Has("body", "<b>&</b>").Has("properties", "{}")
	}
	s.Do(http.MethodPost, all, body{"title": "Plan", "folder": "Projects"}).Fails(409, "name_taken")
	s.Do(http.MethodPost, all, body{"title": "Inside", "folder": "Projects/Plan.md"}).Fails(409, "not_a_folder")
	s.Do(http.MethodPost, all, body{"title": "Out", "folder": "a/../.."}).Fails(422, "invalid_path")
	s.Do(http.MethodPost, all, body{"title": strings.Repeat("x", 253)}).Fails(422, "invalid_input")

	create(s, body{"title": "cre\u0300me"}).Has("title", "crème")
	s.Do(http.MethodPost, all, body{"title": "crème"}).Fails(409, "name_taken")
}

func TestEveryEditNeedsTheCurrentRevision(t *testing.T) {
	s := servertest.Start(t)
	stale := create(s, body{"title": "Plan", "body": "one"})
	other := create(s, body{"title": "Other"})
	other = change(s.Client, other, "PUT", "/body", body{"body": "two"}).Want(200)
	current := change(s.Client, stale, "PUT", "/body", body{"body": "two"}).Want(200)

	for _, edit := range []struct {
		method, route string
		with          any
	}{
		{"PUT", "/body", body{"body": "lost"}},
		{"POST", "/append", body{"text": "lost"}},
		{"PATCH", "/properties", body{"properties": body{"a": 1}}},
		{"POST", "/retitle", body{"title": "Lost"}},
		{"POST", "/move", body{"folder": "Lost"}},
		{"POST", "/revisions/1/restore", nil},
		{"DELETE", "", nil},
	} {
		s.Do(edit.method, uri(stale)+edit.route, edit.with).Fails(428, "revision_required")
		for _, etag := range []string{stale.Text("etag"), other.Text("etag"), "*"} {
			s.Do(edit.method, uri(stale)+edit.route, edit.with, "If-Match", etag).Fails(412, "stale_revision")
		}
	}
	change(s.Client, stale, "DELETE", "", nil).Has("error.details.current_etag", current.Text("etag"))
	if got := s.Get(uri(stale)); got.Body != current.Body || got.Header.Get("ETag") != current.Text("etag") {
		t.Errorf("refused edits changed the Note: %s", got.Body)
	}
}

func TestOnlyOneOfRacingEditsWins(t *testing.T) {
	s := servertest.Start(t)
	note := create(s, body{"title": "Plan"})
	var won atomic.Int32
	var racers sync.WaitGroup
	for i := range 16 {
		racers.Go(func() {
			if status := change(s.Client, note, "POST", "/append", body{"text": fmt.Sprint(i)}).Status; status == 200 {
				won.Add(1)
			} else if status != 412 {
				t.Errorf("status %d", status)
			}
		})
	}
	racers.Wait()
	if won.Load() != 1 {
		t.Errorf("%d edits won", won.Load())
	}
	s.Get(uri(note)).Has("revision", "2")
}

func TestPropertiesAndBodyAreEditedApart(t *testing.T) {
	s := servertest.Start(t)
	note := s.Do("POST", all, `{"title":"Plan","body":"text\n","properties":{"uid":9007199254740993,"code":"0042","gone":true}}`).Want(201)
	note = change(s.Client, note, "PATCH", "/properties", `{"properties":{"gone":null,"state":"done"}}`).Want(200).Has("body", "text\n")
	const want = `{"uid":9007199254740993,"code":"0042","state":"done"}`
	note = change(s.Client, note, "PUT", "/body", body{"body": "---\nx: 1\n---\n"}).Has("properties", want).Has("body", "---\nx: 1\n---\n")
	s.Get(all).Has("items.0.properties", want).Has("items.0.body", "")

	change(s.Client, note, "PATCH", "/properties", `{"properties":{"uid":null,"code":null,"state":null}}`).Has("properties", "{}")
	s.Get(all).Has("items.0.properties", "{}")
}

func TestAppendUnderHeading(t *testing.T) {
	s := servertest.Start(t)
	note := create(s, body{"title": "Shed", "body": "# A\n## Buy\n- glue\n# B\n## Buy\n"})
	change(s.Client, note, "POST", "/append", body{"text": "- nails", "heading": "Buy"}).Fails(422, "heading_ambiguous").Has("error.details.candidates.#", "2")
	change(s.Client, note, "POST", "/append", body{"text": "- nails", "heading": "Sell"}).Fails(422, "heading_not_found")
	change(s.Client, note, "POST", "/append", body{"text": "- nails", "heading": "A > Buy"}).Has("body", "# A\n## Buy\n- glue\n- nails\n# B\n## Buy\n")
}

func TestTrashFreesTheNameAndRestoreKeepsIdentity(t *testing.T) {
	s := servertest.Start(t)
	note := create(s, body{"title": "Plan", "body": "first"})
	trashed := change(s.Client, note, "DELETE", "", nil).Want(200)
	change(s.Client, trashed, "PUT", "/body", body{"body": "x"}).Fails(409, "in_trash")
	s.Get(all).Has("items.#", "0")
	s.Get(all+"?trashed=true").Has("items.#.title", `["Plan"]`)

	create(s, body{"title": "Plan", "body": "second"})
	s.Do("POST", uri(note)+"/restore", nil).Fails(409, "name_taken")
	s.Do("POST", uri(note)+"/restore", body{"title": "Old plan"}).Has("id", note.Text("id")).Has("body", "first").Has("trashed_at", "")
	s.Do("POST", uri(note)+"/restore", nil).Fails(409, "not_in_trash")
	s.Get(all).Has("items.#.title", `["Old plan","Plan"]`)
	s.Get(uri(note)+"/revisions").Has("items.#.revision", "[3,2,1]").Has("items.#.path", `["Old plan.md","Plan.md","Plan.md"]`)
}

func TestHistoryKeepsWhatWasReplaced(t *testing.T) {
	s := servertest.Start(t)
	large := strings.Repeat("a line of a long Note\n", 20_000)
	note := create(s, body{"title": "Plan", "body": large}).Has("body", "")
	note = change(s.Client, note, "PUT", "/body", body{"body": "short"})
	change(s.Client, note, "PUT", "/body", body{"body": "short"}).Has("etag", note.Text("etag"))
	note = change(s.Client, note, "POST", "/retitle", body{"title": "Later"}).Has("body", "short")
	note = change(s.Client, note, "POST", "/move", body{"folder": "Old"}).Has("path", "Old/Later.md")

	first := s.Get(uri(note)+"/revisions?limit=3").Has("items.#.revision", "[4,3,2]")
	s.Get(uri(note)+"/revisions?cursor="+first.Text("next_cursor")).Has("items.#.path", `["Plan.md"]`).Has("next_cursor", "")
	s.Get(uri(note)+"/revisions/1").Has("body", large).Has("title", "Plan")
	s.Do("GET", uri(note)+"/revisions/9", nil).Fails(404, "not_found")

	change(s.Client, note, "POST", "/revisions/1/restore", nil).Has("revision", "5").Has("path", "Old/Later.md")
	s.Get(uri(note)).Has("body", large)
}

func TestListPagesWithinAFolder(t *testing.T) {
	s := servertest.Start(t)
	for _, note := range [][2]string{{"", "a"}, {"a b", "0"}, {"a", "1"}, {"a/x", "2"}, {"a", "z"}, {"a0", "4"}} {
		create(s, body{"folder": note[0], "title": note[1]})
	}
	first := s.Get(all+"?folder=a&limit=2").Has("items.#.title", `["1","2"]`)
	s.Get(all+"?folder=a&limit=2&cursor="+first.Text("next_cursor")).Has("items.#.title", `["z"]`).Has("next_cursor", "")

	s.Do("GET", all+"?folder=typo", nil).Fails(404, "not_found")
	s.Do("GET", all+"?foldr=a", nil).Fails(422, "invalid_input")
	s.Do("GET", all+"?cursor=junk", nil).Fails(422, "cursor_invalid")
	servertest.Start(t).Do("GET", all+"?cursor="+first.Text("next_cursor"), nil).Fails(409, "cursor_expired")
}

func TestAPageStaysWithinTheResultLimit(t *testing.T) {
	s := servertest.Start(t)
	for i := range 12 {
		create(s, body{"title": fmt.Sprintf("%02d", i), "properties": body{"long": strings.Repeat("x", 100_000)}})
	}
	first := s.Get(all).Has("items.#", "9")
	s.Get(all+"?cursor="+first.Text("next_cursor")).Has("items.#.title", `["09","10","11"]`)
}

func TestAnotherUsersNoteLooksMissing(t *testing.T) {
	s := servertest.Start(t)
	note := create(s, body{"title": "Private", "body": "mine"})
	member := s.Member("member")
	member.Get(all).Has("items", "[]")
	for _, route := range []string{"", "/revisions", "/revisions/1"} {
		member.Do("GET", uri(note)+route, nil).Fails(404, "not_found")
	}
	change(member, note, "PUT", "/body", body{"body": "theirs"}).Fails(404, "not_found")
	change(member, note, "POST", "/retitle", body{"title": "Theirs"}).Fails(404, "not_found")
	change(member, note, "DELETE", "", nil).Fails(404, "not_found")
	member.Do("POST", all, body{"title": "Private"}).Want(201)
	s.Get(uri(note)).Has("etag", note.Text("etag"))
}
