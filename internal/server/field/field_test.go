package field_test

import (
	"net/url"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const composed, decomposed = "Caf\u00e9", "Cafe\u0301"

func TestANameIsOneLineHoweverItsAccentsAreEncoded(t *testing.T) {
	s := servertest.Start(t)
	create := func(uri string) string {
		return uri + "/" + s.Do("POST", uri, body{"name": "Plan"}).Want(201).Text("id")
	}
	board := create("/api/v1/boards")
	for _, uri := range []string{"/api/v1/calendars", "/api/v1/albums", "/api/v1/searches", board + "/columns", board + "/labels"} {
		named := func(name string) servertest.Reply {
			if uri == "/api/v1/searches" {
				return s.Do("POST", uri, body{"name": name, "query": "word"})
			}
			return s.Do("POST", uri, body{"name": name})
		}
		named(" "+decomposed).Want(201).Has("name", composed)
		named(composed).Fails(409, "name_taken")
		named("two\nlines").Fails(422, "invalid_input")
		named(" ").Fails(422, "invalid_input")
	}
	s.Get("/api/v1/calendars/"+url.PathEscape(decomposed)).Has("name", composed)

	sheets := create("/api/v1/workbooks") + "/sheets"
	s.Do("POST", sheets, body{"name": decomposed}).Want(200)
	s.Do("POST", sheets, body{"name": composed}).Fails(409, "name_taken")
}

func TestAnOptionIsChosenHoweverItsAccentsAreEncoded(t *testing.T) {
	s := servertest.Start(t)
	where := body{"key": "where", "label": "Where", "type": "choice", "options": []string{decomposed}}
	form := "/api/v1/forms/" + s.Do("POST", "/api/v1/forms", body{"name": "Lunch", "fields": []body{where}}).Want(201).Text("id")
	link := s.Do("POST", form+"/publish", nil).Want(200).Text("link")
	for _, answer := range []string{composed, decomposed} {
		s.Do("POST", "/api/v1/form-responses", body{"link": link, "answers": body{"where": answer}}).Want(201)
	}
}

func TestUsersAgentsAndSpacesAreNamedAlike(t *testing.T) {
	s := servertest.Start(t)
	for _, uri := range []string{"/api/v1/users", "/api/v1/agents", "/api/v1/spaces"} {
		s.Do("POST", uri, body{"name": " " + decomposed}).Want(201)
		s.Do("POST", uri, body{"name": composed}).Fails(409, "name_taken")
		s.Do("POST", uri, body{"name": "two\nlines"}).Fails(422, "invalid_input")
	}
	s.Get("/api/v1/spaces/"+url.PathEscape(decomposed)).Has("name", composed)
	s.Do("POST", "/api/v1/agents/"+url.PathEscape(decomposed)+"/conversations", body{"user": decomposed}).Want(201).Has("user", composed)
}
