package office_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestAgentNeedsAGrant(t *testing.T) {
	s := servertest.Start(t)
	id, uri, version := newDeck(s.Client)
	newDeck(s.Client)
	reads := map[string]body{"get_deck": {}, "list_versions": {}, "get_version": {"versionId": version}}
	writes := map[string]body{
		"rename_deck": {"name": "Other"}, "archive_deck": {}, "unarchive_deck": {}, "export_deck": {}, "add_slide": {}, "create_version": {},
		"delete_deck": {}, "restore_version": {"versionId": version, "expectedHeadVersionId": version},
	}
	agent := s.Agent("reader")
	all := func(actions map[string]body, code string) {
		t.Helper()
		for action, arguments := range actions {
			arguments["deckId"] = id
			agent.Call("arinova.slide."+action, arguments, body{"dryRun": true}).Has("error.code", code)
		}
	}
	all(reads, "RESOURCE_NOT_FOUND")
	all(writes, "RESOURCE_NOT_FOUND")
	agent.Call("arinova.slide.list_decks", body{}).Has("result.items.#", "0")

	agent.Grant("slide", id, "viewer")
	all(reads, "")
	all(writes, "PERMISSION_DENIED")
	agent.Call("arinova.slide.list_decks", body{}).Has("result.items.#.id", `["`+id+`"]`)

	agent.Grant("slide", id, "editor")
	all(writes, "")
	s.Get(uri).Has("version", "2").Has("headVersionId", version)
}

func TestAgentEditsWhatItCreated(t *testing.T) {
	s := servertest.Start(t)
	agent := s.Agent("writer")
	id := agent.Call("arinova.doc.create_doc", body{"title": "Plan"}).Has("status", "success").Text("result.id")
	agent.Call("arinova.doc.append_doc", body{"docId": id, "content": "text"}).Has("status", "success")
	s.Get(docs+"/"+id).Has("content", "text")
	s.Get("/api/v1/changes").Has(`items.#(kind=="doc")#.type`, `["added","changed"]`)
	agent.Call("arinova.doc.delete_doc", body{"docId": id}).Has("error.code", "UNKNOWN_ACTION")
	s.Do(http.MethodDelete, docs+"/"+id, nil).Want(200)
	s.Get("/api/v1/agents/"+agent.ID+"/grants").Has("items.#", "0")
}

func TestDisabledFilesAppStopsAnAgentsExports(t *testing.T) {
	s := servertest.Start(t)
	id, uri := newDoc(s.Client, "Plan", "")
	agent := s.Agent("writer").Grant("doc", id, "editor")
	s.Do(http.MethodPatch, "/api/v1/apps/files", body{"state": "disabled"}).Want(200)
	agent.Call("arinova.doc.export_doc", body{"docId": id}).Has("error.code", "PERMISSION_DENIED")
	s.Do(post, uri+"/export", nil).Want(201).Has("path", "Exports/Plan.md")
}
