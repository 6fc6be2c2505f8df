package tags_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type (
	body  = servertest.JSON
	reply = servertest.Reply
)

const (
	tags    = "/api/v1/tags"
	renames = tags + "/renames"
)

func note(s *servertest.Server, title, text string, listed ...string) reply {
	in := body{"title": title, "body": text}
	if listed != nil {
		in["properties"] = body{"tags": listed}
	}
	return s.Do("POST", "/api/v1/notes", in).Want(201)
}

func task(s *servertest.Server, title string, listed ...string) string {
	return "/api/v1/tasks/" + s.Do("POST", "/api/v1/tasks", body{"title": title, "tags": listed}).Want(201).Text("id")
}

func uri(note reply) string { return "/api/v1/notes/" + note.Text("id") }

func trash(s *servertest.Server, uri string) {
	s.Do("DELETE", uri, nil, "If-Match", s.Get(uri).Text("etag")).Want(200)
}

func rename(s *servertest.Server, from, to string) reply {
	return s.Do("POST", renames, body{"from": from, "to": to})
}

func undo(c servertest.Client, renamed reply) reply {
	return c.Do("POST", renames+"/"+renamed.Text("id")+"/undo", nil)
}

func TestListsCountEachItemOnce(t *testing.T) {
	s := servertest.Start(t)
	note(s, "One", "#Work/a #work/b #workshop", "CRE\u0300ME").Has("tags", `["crème","work/a","work/b","workshop"]`)
	note(s, "Plain", "text").Has("tags", "[]")
	trash(s, uri(note(s, "Gone", "#work #gone")))
	task(s, "Call", "work/a")

	s.Get(tags).Has("items.#.tag", `["crème","work","work/a","work/b","workshop"]`).Has("items.#.notes", "[1,1,1,1,1]").Has("items.#.tasks", "[0,1,1,0,0]")
	s.Get(tags+"?limit=2&cursor="+s.Get(tags+"?limit=2").Text("next_cursor")).Has("items.#.tag", `["work/a","work/b"]`)
	first := s.Get(tags+"/items/work%2Fa?limit=1").Has("items.#.title", `["One"]`)
	s.Get(tags+"/items/work/a?cursor="+first.Text("next_cursor")).Has("items.#.title", `["Call"]`)
	s.Get("/api/v1/notes?tag=WORK").Has("items.#.title", `["One"]`).Has("items.0.tags.#", "4")
	s.Do("GET", "/api/v1/notes?tag=a//b", nil).Fails(422, "invalid_tag")

	member := s.Member("member")
	member.Get(tags).Has("items", "[]")
	member.Get(tags+"/items/work").Has("items", "[]")
	member.Do("POST", renames, body{"from": "work", "to": "job"}).Fails(404, "not_found")
	undo(member, rename(s, "work", "job").Want(200)).Fails(404, "not_found")
}

func TestMergeAndUndo(t *testing.T) {
	s := servertest.Start(t)
	both, only := note(s, "Both", "#Work/Big `#work`", "job", "work"), note(s, "Only", "#job")
	trash(s, uri(note(s, "Gone", "#work")))
	call := task(s, "Call", "job", "work", "work/x")

	s.Do("POST", renames+"/preview", body{"from": "work", "to": "job"}).
		Has("notes", "1").Has("tasks", "1").Has("trashed", "1").Has("merges", "true").Has("items.#.title", `["Both","Call"]`)
	s.Get(uri(both)).Has("etag", both.Text("etag"))

	first := rename(s, "#work", "job").Want(200)
	s.Get(uri(both)).Has("body", "#job/Big `#work`").Has("properties.tags", `["job"]`)
	s.Get(uri(only)).Has("etag", only.Text("etag"))
	s.Get(call).Has("tags", `["job","job/x"]`)

	second := rename(s, "job", "job/old").Want(200)
	undo(s.Client, first).Fails(409, "undo_conflict")
	undo(s.Client, second).Has("notes", "2")
	undo(s.Client, first).Has("notes", "1").Has("tasks", "1")
	undo(s.Client, first).Fails(409, "already_undone")
	s.Get(uri(both)).Has("body", both.Text("body")).Has("properties.tags", `["job","work"]`)
	s.Get(uri(only)).Has("body", "#job")
	s.Get(call).Has("tags", `["job","work","work/x"]`)

	last := rename(s, "work", "play").Want(200)
	s.Get(renames).Has("items.#.to", `["play","job/old","job"]`)
	s.Advance(7*24*time.Hour + time.Minute)
	undo(s.Client, last).Fails(404, "not_found")
}

func TestUndoReportsEveryConflictAndChangesNothing(t *testing.T) {
	s := servertest.Start(t)
	kept, edited, call := uri(note(s, "Kept", "#a")), uri(note(s, "Edited", "#a")), task(s, "Call", "a")
	renamed := rename(s, "a", "b").Want(200)
	s.Do("POST", edited+"/append", body{"text": "more"}, "If-Match", s.Get(edited).Text("etag")).Want(200)
	trash(s, call)

	refusal := undo(s.Client, renamed).Fails(409, "undo_conflict")
	refusal.Has("error.details.conflicts.#.reason", `["changed","trashed"]`).Has("error.details.conflicts.#.title", `["Edited","Call"]`)
	s.Get(kept).Has("body", "#b").Has("revision", "2")
}

func TestOneBlockedNoteStopsARename(t *testing.T) {
	s := servertest.Start(t)
	listed := note(s, "Listed", "", "a")
	note(s, "Inline", "#a/"+strings.Repeat("x", 200))
	for _, to := range []string{"two words", strings.Repeat("y", 100)} {
		s.Do("POST", renames+"/preview", body{"from": "a", "to": to}).Has("blocked.#.title", `["Inline"]`)
		rename(s, "a", to).Fails(422, "rename_blocked")
	}
	rename(s, "a", "A").Fails(422, "invalid_input")
	s.Get(uri(listed)).Has("etag", listed.Text("etag"))
	s.Get(renames).Has("items", "[]")
}

func TestUndoingRandomRenamesRestoresEveryNote(t *testing.T) {
	s, random := servertest.Start(t), rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "A/b", "a/b/c", "b", "b/a", "c"}
	pick := func() string { return names[random.IntN(len(names))] }
	var notes, made []reply
	for i := range 6 {
		notes = append(notes, note(s, fmt.Sprint(i), "#"+pick()+" and #"+pick(), pick(), pick()))
	}
	for range 12 {
		if renamed := rename(s, pick(), pick()); renamed.Text("id") != "" {
			made = append([]reply{renamed}, made...)
		}
	}
	if len(made) < 3 {
		t.Fatalf("only %d renames were made", len(made))
	}
	for _, renamed := range made {
		undo(s.Client, renamed).Want(200)
	}
	for _, n := range notes {
		s.Get(uri(n)).Has("body", n.Text("body")).Has("properties", n.Text("properties")).Has("tags", n.Text("tags"))
	}
}

func TestAnArchivedNotebookBlocksARename(t *testing.T) {
	s := servertest.Start(t)
	note(s, "Free", "#work")
	book := s.Do("POST", "/api/v1/notebooks", body{"name": "Old"}).Want(201).Text("id")
	s.Do("POST", "/api/v1/notes", body{"title": "Frozen", "body": "#work", "notebook": book}).Want(201)
	s.Do("POST", "/api/v1/notebooks/"+book+"/archive", nil).Want(200)

	s.Do("POST", renames+"/preview", body{"from": "work", "to": "job"}).Want(200).Has("notes", "1").Has("blocked.#.title", `["Frozen"]`)
	rename(s, "work", "job").Fails(422, "rename_blocked")
	s.Get(tags).Has("items.#.tag", `["work"]`)
}
