package doc_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

func create(s *servertest.Server, title, content string) string {
	return "/api/v1/docs/" + s.Do(http.MethodPost, "/api/v1/docs", body{"title": title, "content": content}).Want(201).Text("id")
}

func TestUpdateNeedsTheVersionThatWasRead(t *testing.T) {
	s := servertest.Start(t)
	uri := create(s, "Plan", "first")
	s.Do(http.MethodPatch, uri, body{"content": "blind"}).Want(422)
	s.Do(http.MethodPatch, uri, body{"expectedVersion": 1}).Fails(422, "invalid_input")
	s.Do(http.MethodPatch, uri, body{"title": "Next", "expectedVersion": 1}).Want(200)
	s.Do(http.MethodPatch, uri, body{"content": "late", "expectedVersion": 1}).Fails(412, "stale_revision")
	s.Get(uri).Has("title", "Next").Has("content", "first")
	s.Do(http.MethodPatch, uri, body{"content": "", "expectedVersion": 2}).Want(200)
	s.Get(uri).Has("title", "Next").Has("content", "")
}

func TestAppendStartsAParagraph(t *testing.T) {
	s := servertest.Start(t)
	for before, want := range map[string]string{"": "b", "a": "a\n\nb", "a\n": "a\n\nb", "a\n\n": "a\n\nb", "a\r\n": "a\r\n\r\nb"} {
		uri := create(s, "Plan", before)
		s.Do(http.MethodPost, uri+"/append", body{"content": "b"}).Want(200)
		s.Get(uri).Has("content", want)
	}
}

func TestExportHasOneTitle(t *testing.T) {
	s := servertest.Start(t)
	for content, want := range map[string]string{
		"text":                "# \\<b\\> \\*Plan\\*\n\ntext",
		"\ufeff# Own\r\n":     "# Own\r\n",
		"---\na: 1\n---\nb\n": "---\na: 1\n---\nb\n",
	} {
		link := s.Do(http.MethodPost, create(s, "<b> *Plan*", content)+"/export", nil).Want(201).Text("link")
		if got := s.Get(link).Body; got != want {
			t.Errorf("%q is exported as %q, want %q", content, got, want)
		}
	}
}
