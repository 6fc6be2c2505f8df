package notes_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	denied  = "PERMISSION_DENIED"
	missing = "RESOURCE_NOT_FOUND"
)

func act(bot servertest.Agent, subAction string, params body, more ...body) reply {
	return bot.Call("arinova_note", body{"sub_action": subAction, "params": params}, more...)
}

func TestAnAgentKeepsNotesInItsOwnNotebook(t *testing.T) {
	s := servertest.Start(t)
	create(s, body{"title": "Private", "folder": "Taken", "body": "radishes"})
	bot := s.Agent("bot")
	act(bot, "list_notes", body{}).Has("result.items.#", "0")
	act(bot, "search_notes", body{"query": "radishes"}).Has("result.items.#", "0")
	act(bot, "create_notebook", body{"name": "Taken"}).Has("error.code", "RESOURCE_CONFLICT")

	id := act(bot, "create_notebook", body{"name": "Drafts"}).Text("result.id")
	note := act(bot, "create_note", body{"notebookId": id, "title": "Plan", "content": "Sow", "tags": []string{"garden"}}).Has("result.tags", `["garden"]`)
	edit := body{"noteId": note.Text("result.id"), "expectedVersion": note.Text("result.etag"), "content": "Sow radishes"}
	act(bot, "update_note", edit).Has("result.revision", "2")
	act(bot, "update_note", edit).Has("error.code", "RESOURCE_CONFLICT")
	act(bot, "rename_notebook", body{"notebookId": id, "name": "Garden"}).Has("result.path", "Garden")
	act(bot, "list_notebooks", body{}).Has("result.items.#.name", `["Garden"]`)
	act(bot, "search_notes", body{"query": "radishes"}).Has("result.items.#.path", `["Garden/Plan.md"]`)
	act(bot, "search_notes", body{"query": "radishes", "kinds": []string{"file"}}).Has("error.code", "INVALID_ARGUMENTS")

	// A Note makes no notebook on its way, and the default one needs a grant too.
	setState(s, notebook(s, "Taken"), "default").Want(200)
	act(bot, "create_note", body{"title": "Plan"}).Has("error.code", "INVALID_ARGUMENTS")
	act(bot, "create_note", body{"title": "Plan", "folder": "Garden/New"}).Has("error.code", missing)
}

func TestAnAgentCannotCollectItsOwnersExports(t *testing.T) {
	s := servertest.Start(t)
	bot := s.Agent("bot")
	act(bot, "create_notebook", body{"name": "Exports"}).Has("error.code", "RESOURCE_CONFLICT")
	id := act(bot, "create_notebook", body{"name": "Drafts"}).Text("result.id")
	act(bot, "rename_notebook", body{"notebookId": id, "name": "Exports"}).Has("error.code", "RESOURCE_CONFLICT")
	doc := s.Do(http.MethodPost, "/api/v1/docs", body{"title": "Private"}).Want(201).Text("id")
	s.Do(http.MethodPost, "/api/v1/docs/"+doc+"/export", nil).Want(201)
	act(bot, "list_notes", body{}).Has("result.items.#", "0")
}

func TestAnAgentSeesNothingInTheTrash(t *testing.T) {
	s := servertest.Start(t)
	earlier := create(s, body{"title": "Earlier", "folder": "Ideas"})
	change(s.Client, earlier, http.MethodDelete, "", nil).Want(200)
	bot := s.Agent("bot").Grant("note", notebook(s, "Ideas"), "editor")
	act(bot, "get_note", body{"noteId": earlier.Text("id")}).Has("error.code", missing)
	act(bot, "list_notes", body{"trashed": true}).Has("error.code", denied)
}

func TestOnlyAnEditorWrites(t *testing.T) {
	s := servertest.Start(t)
	work, inner, own := notebook(s, "Work"), notebook(s, "Work/Inner"), notebook(s, "Own")
	note, mine := create(s, body{"title": "Plan", "notebook": inner}), create(s, body{"title": "Mine", "notebook": own})
	at := func(note reply, more body) body {
		maps.Copy(more, body{"noteId": note.Text("id"), "expectedVersion": note.Text("etag")})
		return more
	}
	bot := s.Agent("bot").Grant("note", own, "editor")
	writesFail := func(code string) {
		t.Helper()
		for subAction, params := range map[string]body{
			"create_note":         {"notebookId": inner, "title": "New"},
			"update_note":         at(note, body{"content": "x"}),
			"append_note":         at(note, body{"content": "x"}),
			"set_note_properties": at(note, body{"properties": body{"a": 1}}),
			"rename_note":         at(note, body{"title": "x"}),
			"move_note":           at(note, body{"folder": "Own"}),
			"trash_note":          at(note, body{}),
			"rename_notebook":     {"notebookId": inner, "name": "x"},
			"archive_notebook":    {"notebookId": inner},
			"unarchive_notebook":  {"notebookId": inner},
			"delete_notebook":     {"notebookId": inner},
		} {
			act(bot, subAction, params).Has("error.code", code)
		}
		act(bot, "move_note", at(mine, body{"folder": "Work"})).Has("error.code", code)
	}
	writesFail(missing)
	act(bot, "get_note", body{"noteId": note.Text("id")}).Has("error.code", missing)
	for _, read := range []string{"get_notebook", "list_notes"} {
		act(bot, read, body{"notebookId": work}).Has("error.code", missing)
	}

	bot.Grant("note", work, "viewer")
	writesFail(denied)
	act(bot, "get_note", body{"noteId": note.Text("id")}).Has("result.revision", "1")

	bot.Grant("note", work, "editor").Grant("note", inner, "viewer")
	act(bot, "move_note", at(note, body{})).Has("error.code", "INVALID_ARGUMENTS")
	moved := act(bot, "move_note", at(note, body{"folder": "Own"})).Has("result.path", "Own/Plan.md")
	act(bot, "move_note", body{"noteId": note.Text("id"), "expectedVersion": moved.Text("result.etag"), "notebookId": work}).Has("result.path", "Work/Plan.md")
}

func TestDeletingANotebookWaitsForApproval(t *testing.T) {
	s := servertest.Start(t)
	id := notebook(s, "Work")
	bot, which := s.Agent("bot").Grant("note", id, "editor"), body{"notebookId": id}
	act(bot, "delete_notebook", which).Has("error.details.reason", "notebook_not_archived")
	act(bot, "archive_notebook", which).Has("status", "success")

	paused := act(bot, "delete_notebook", which)
	bot.Revoke("note", id)
	s.Approve(paused)
	s.Get(books + "/" + id).Want(200)

	paused = act(bot.Grant("note", id, "editor"), "delete_notebook", which)
	setState(s, id, "unarchive").Want(200)
	s.Do(http.MethodPost, books+"/"+id+"/rename", body{"name": "Job"}).Want(200)
	setState(s, id, "archive").Want(200)
	s.Approve(paused)
	s.Get(books + "/" + id).Want(200)

	s.Approve(act(bot, "delete_notebook", which)).Has("status", "success")
	s.Do(http.MethodGet, books+"/"+id, nil).Fails(404, "not_found")
}

func TestADryRunOfALargeNoteKeepsNothing(t *testing.T) {
	s := servertest.Start(t)
	id := notebook(s, "Work")
	large := body{"notebookId": id, "title": "Large", "content": strings.Repeat("word ", 40_000)}
	act(s.Agent("bot").Grant("note", id, "editor"), "create_note", large, body{"dryRun": true}).Has("result.wouldReturn.size", "200000")
	s.Get(all).Has("items.#", "0")
}
