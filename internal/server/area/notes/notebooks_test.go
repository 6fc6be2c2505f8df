package notes_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

const books = "/api/v1/notebooks"

// notebook returns the ID of a folder, which it makes.
func notebook(s *servertest.Server, path string) string {
	return s.Do(http.MethodPost, "/api/v1/files/folders", body{"path": path}).Text("id")
}

func setState(s *servertest.Server, id, verb string) reply {
	return s.Do(http.MethodPost, books+"/"+id+"/"+verb, nil)
}

func TestANotebookIsAFolder(t *testing.T) {
	s := servertest.Start(t)
	id := s.Do(http.MethodPost, books, body{"name": "Work"}).Want(201).Has("empty", "true").Text("id")
	s.Do(http.MethodPost, books, body{"name": "Work"}).Fails(409, "name_taken")
	for _, name := range []string{"a/b", "/", " "} {
		s.Do(http.MethodPost, books, body{"name": name}).Fails(422, "invalid_input")
	}
	note := create(s, body{"title": "Plan", "notebook": id}).Has("path", "Work/Plan.md")
	create(s, body{"title": "Old", "folder": "Work/2026"})
	create(s, body{"title": "Outside"})
	s.Do(http.MethodPost, all, body{"title": "Both", "notebook": id, "folder": "Work"}).Fails(422, "invalid_input")
	s.Do(http.MethodGet, books+"/"+note.Text("id"), nil).Fails(404, "not_found")

	s.Do(http.MethodPost, books+"/"+id+"/rename", body{"name": "Job"}).Has("path", "Job").Has("empty", "false")
	s.Get(books).Has("items.#.path", `["Job","Job/2026"]`)
	s.Get(all+"?notebook="+id).Has("items.#.title", `["Old","Plan"]`)
}

func TestTagsAreWrittenAsAProperty(t *testing.T) {
	s := servertest.Start(t)
	note := create(s, body{"title": "Plan", "body": "#shed", "tags": []string{"#Garden/Beds"}}).
		Has("properties.tags", `["Garden/Beds"]`).Has("tags", `["garden/beds","shed"]`)
	change(s.Client, note, http.MethodPut, "/body", body{"body": "one", "tags": []string{"a//b"}}).Fails(422, "invalid_tag")
	note = change(s.Client, note, http.MethodPut, "/body", body{"body": "two"}).Has("tags", `["garden/beds"]`)
	change(s.Client, note, http.MethodPut, "/body", body{"body": "three", "tags": []string{}}).Has("tags", "[]").Has("body", "three")
}

func TestAnArchivedNotebookKeepsItsNotes(t *testing.T) {
	s := servertest.Start(t)
	id := notebook(s, "Work")
	note, outside := create(s, body{"title": "Plan", "folder": "Work/2026"}), create(s, body{"title": "Out", "folder": "Workshop"})
	setState(s, id, "archive").Has("archived", "true")

	for _, refused := range []reply{
		s.Do(http.MethodPost, all, body{"title": "New", "notebook": id}),
		change(s.Client, note, http.MethodPut, "/body", body{"body": "x"}),
		change(s.AppPassword(false, "Work/2026"), note, http.MethodPut, "/body", body{"body": "x"}),
		change(s.Client, note, http.MethodPost, "/move", body{"folder": "/"}),
		change(s.Client, note, http.MethodDelete, "", nil),
		change(s.Client, outside, http.MethodPost, "/move", body{"folder": "Work"}),
		s.Do(http.MethodPost, "/api/v1/files/items/"+outside.Text("id")+"/copy", body{"to": "Work/Copy.md"}),
		s.Do(http.MethodPost, books+"/"+id+"/rename", body{"name": "Job"}),
	} {
		refused.Fails(409, "notebook_archived")
	}
	s.Get(uri(note)).Has("revision", "1")
	change(s.Client, outside, http.MethodPut, "/body", body{"body": "x"}).Want(200)
	setState(s, id, "unarchive").Has("archived", "false")
	change(s.Client, note, http.MethodPut, "/body", body{"body": "x"}).Want(200)
}

func TestTheDefaultNotebook(t *testing.T) {
	s := servertest.Start(t)
	work, inbox, old := notebook(s, "Work"), notebook(s, "Work/Inbox"), notebook(s, "Old")
	setState(s, old, "default").Want(200)
	setState(s, inbox, "default").Want(200)
	setState(s, old, "archive").Has("default", "false")
	create(s, body{"title": "Plan"}).Has("folder", "Work/Inbox")
	create(s, body{"title": "Plan", "folder": "/"}).Has("folder", "")

	setState(s, inbox, "archive").Fails(409, "default_notebook")
	setState(s, work, "archive").Fails(409, "default_notebook")
	setState(s, old, "default").Fails(409, "default_notebook")
	s.Do(http.MethodDelete, books+"/"+inbox, nil).Fails(409, "default_notebook")
	setState(s, inbox, "default?unset=true").Has("default", "false")
	create(s, body{"title": "Next"}).Has("folder", "")
}

func TestOnlyAnArchivedEmptyNotebookIsDeleted(t *testing.T) {
	s := servertest.Start(t)
	id := notebook(s, "Work")
	note := create(s, body{"title": "Plan", "notebook": id})
	remove := func(c servertest.Client) reply { return c.Do(http.MethodDelete, books+"/"+id, nil) }
	remove(s.Client).Fails(409, "notebook_not_archived")
	setState(s, id, "archive").Want(200)
	remove(s.Client).Fails(409, "notebook_not_empty")
	setState(s, id, "unarchive").Want(200)
	change(s.Client, note, http.MethodDelete, "", nil).Want(200)
	setState(s, id, "archive").Want(200)
	remove(s.Member("member")).Fails(404, "not_found")
	remove(s.Client).Want(200)
	s.Get(books).Has("items.#", "0")
	s.Do(http.MethodPost, uri(note)+"/restore", nil).Has("path", "Work/Plan.md")
}

func TestNoNoteEntersAnArchivedNotebook(t *testing.T) {
	s := servertest.Start(t)
	inside := create(s, body{"title": "Plan", "folder": "Old/2026"}).Text("id")
	create(s, body{"title": "Out", "folder": "Other/Deep"})
	create(s, body{"title": "Gone", "folder": "Old/Binned"})
	old, year, other, binned, inbox := notebook(s, "Old"), notebook(s, "Old/2026"), notebook(s, "Other"), notebook(s, "Old/Binned"), notebook(s, "Inbox")
	onItem(s, binned, http.MethodDelete, "", nil).Want(200)
	setState(s, inbox, "default").Want(200)
	setState(s, old, "archive").Want(200)
	send := func(id, verb, to string) reply { return onItem(s, id, http.MethodPost, verb, body{"to": to}) }

	for _, refused := range []reply{
		send(other, "/move", "Old/Other"),
		send(other, "/move", "Old/New/Other"),
		send(other, "/copy", "Old/Other"),
		send(inbox, "/move", "Old/Inbox"),
		send(binned, "/restore", "Old/Binned"),
		send(year, "/move", "Old/2027"),
	} {
		refused.Fails(409, "notebook_archived")
	}
	s.Get(books).Has("items.#.path", `["Inbox","Old","Old/2026","Other","Other/Deep"]`)

	// Other files, folders without Notes, and the notebook as a whole are not frozen, and a Note can leave.
	text := send(inside, "/copy", "Old/Plan.txt").Want(201).Text("id")
	send(text, "/move", "Old/Plan.md").Fails(409, "notebook_archived")
	send(notebook(s, "Empty"), "/move", "Old/Empty").Want(200)
	send(inside, "/move", "Plan.md").Want(200)
	onItem(s, year, http.MethodDelete, "", nil).Want(200)
	send(old, "/copy", "Thawed").Want(201)
	send(old, "/move", "Older").Want(200)
	onItem(s, old, http.MethodDelete, "", nil).Want(200)
	onItem(s, old, http.MethodPost, "/restore", nil).Want(200)
	s.Get(books+"/"+old).Has("archived", "true")
}
