package search_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const (
	search = "/api/v1/search?query="
	saved  = "/api/v1/searches"
)

func withNotes(t *testing.T) *servertest.Server {
	t.Helper()
	s := servertest.Start(t)
	s.Do(http.MethodPost, "/api/v1/notes", body{"title": "Café", "body": "opening hours"}).Want(201)
	s.Do(http.MethodPost, "/api/v1/notes", body{"title": "Trip", "folder": "Travel", "body": "東京の\n\nCAFÉ"}).Want(201)
	return s
}

func TestSearch(t *testing.T) {
	s := withNotes(t)
	first := s.Get(search+"cafe&limit=1").Has("items.#.title", `["Café"]`).Has("items.0.title_matches", `[{"start":0,"end":4}]`)
	s.Get(search+"cafe&limit=1&cursor="+first.Text("next_cursor")).Has("items.0.path", "Travel/Trip.md").Has("next_cursor", "")
	s.Get(search+"cafe&folder=Travel").Has("items.#", "1")
	s.Get(search+"cafe&kinds=task&kinds=note").Has("items.#", "2")
	s.Get(search+"cafe&kinds=file").Has("items", "[]")
	s.Member("member").Get(search+"cafe").Has("items", "[]")

	s.Do(http.MethodGet, search+"cafe&folder=Travle", nil).Fails(404, "not_found")
	for _, bad := range []string{"%2A%22", "a*+b*+c*+d*+e*", "cafe&kinds=mail", "cafe&kinds=task&folder=Travel"} {
		s.Do(http.MethodGet, search+bad, nil).Fails(422, "invalid_input")
	}
}

func TestSavedSearch(t *testing.T) {
	s := withNotes(t)
	made := s.Do(http.MethodPost, saved, body{"name": "Coffee", "query": "cafe", "folder": "/Travel/", "kinds": []string{"note"}}).
		Want(201).Has("folder", "Travel")
	one := saved + "/" + made.Text("id")
	s.Do(http.MethodPost, saved, body{"name": "Coffee", "query": "other"}).Fails(409, "name_taken")
	s.Do(http.MethodPost, saved, body{"name": "Empty", "query": "?"}).Fails(422, "invalid_input")
	s.Do(http.MethodPost, saved, body{"name": "Lost", "query": "a", "folder": "Travle"}).Fails(404, "not_found")
	s.Get(saved+"/Coffee/results").Has("items.#.title", `["Trip"]`)

	member := s.Member("member")
	member.Get(saved).Has("items", "[]")
	member.Do(http.MethodGet, one+"/results", nil).Fails(404, "not_found")
	member.Do(http.MethodDelete, one, nil, "If-Match", made.Text("etag")).Fails(404, "not_found")

	s.Do(http.MethodPatch, one, body{"query": "cafe"}, "If-Match", made.Text("etag")).Has("revision", "1")
	changed := s.Do(http.MethodPatch, one, body{"folder": "", "kinds": []string{}}, "If-Match", made.Text("etag")).
		Has("name", "Coffee").Has("kinds", "[]")
	s.Get(one+"/results").Has("items.#", "2")
	s.Get(saved).Has("items.0.etag", changed.Text("etag"))
	s.Do(http.MethodDelete, one, nil, "If-Match", made.Text("etag")).Fails(412, "stale_revision")
	s.Do(http.MethodDelete, one, nil, "If-Match", changed.Text("etag")).Want(204)
	s.Do(http.MethodGet, one, nil).Fails(404, "not_found")
}
