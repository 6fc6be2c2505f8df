package notes_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// onItem calls a Files route for the item with this ID, at its present revision.
func onItem(s *servertest.Server, id, method, verb string, payload any) reply {
	path := "/api/v1/files/items/" + id
	return s.Do(method, path+verb, payload, "If-Match", s.Get(path).Text("etag"))
}

func TestAGrantFollowsItsNotebook(t *testing.T) {
	s := servertest.Start(t)
	id := notebook(s, "Work")
	bot := s.Agent("bot").Grant("note", id, "editor")
	reaches := func(paths string) {
		t.Helper()
		act(bot, "list_notebooks", body{}).Has("result.items.#.path", paths)
	}
	onItem(s, id, http.MethodPost, "/move", body{"to": "Jobs/Old"}).Want(200)
	notebook(s, "Work")
	reaches(`["Jobs/Old"]`)

	setState(s, id, "archive").Want(200)
	s.Do(http.MethodDelete, books+"/"+id, nil).Want(200)
	create(s, body{"title": "Private", "folder": "Jobs/Old"})
	reaches(`[]`)
	act(bot, "list_notes", body{}).Has("result.items.#", "0")

	onItem(s, id, http.MethodPost, "/restore", body{"to": "Back"}).Want(200)
	reaches(`["Back"]`)

	trashed := onItem(s, id, http.MethodDelete, "", nil).Want(200)
	s.Get("/api/v1/agents/bot/grants").Has("items.#", "1")
	s.Do(http.MethodDelete, "/api/v1/files/trash/"+id, nil, "If-Match", trashed.Text("etag")).Want(204)
	s.Get("/api/v1/agents/bot/grants").Has("items.#", "0")
}

func TestRestoringSharesNothingWithAFolderOfTheSameName(t *testing.T) {
	for name, share := range map[string]func(s *servertest.Server, id string){
		"agent": func(s *servertest.Server, id string) { s.Agent("bot").Grant("note", id, "viewer") },
		"automation token": func(s *servertest.Server, _ string) {
			s.Automation([]string{"Tax"})
		},
		"public link": func(s *servertest.Server, _ string) {
			s.Do(http.MethodPost, "/api/v1/links", body{"path": "Tax"}).Want(201)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Start(t)
			private := create(s, body{"title": "Private", "folder": "Tax/2026"})
			onItem(s, notebook(s, "Tax"), http.MethodDelete, "", nil).Want(200)
			share(s, notebook(s, "Tax"))

			s.Do(http.MethodPost, uri(private)+"/restore", nil).Fails(409, "folder_replaced")
			s.Do(http.MethodPost, uri(private)+"/restore", body{"title": "Other"}).Fails(409, "folder_replaced")
			onItem(s, private.Text("id"), http.MethodPost, "/restore", nil).Fails(409, "folder_replaced")
			onItem(s, private.Text("id"), http.MethodPost, "/restore", body{"to": "Tax/Private.md"}).Want(200)

			// What was trashed from the shared folder itself returns there.
			onItem(s, private.Text("id"), http.MethodDelete, "", nil).Want(200)
			s.Do(http.MethodPost, uri(private)+"/restore", nil).Has("path", "Tax/Private.md")
		})
	}
}
