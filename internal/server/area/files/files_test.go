package files_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	all   = "/api/v1/files"
	items = all + "/items/"
)

type body = servertest.JSON

func note(s *servertest.Server, folder, title, text string) servertest.Reply {
	return s.Do("POST", "/api/v1/notes", body{"folder": folder, "title": title, "body": text}).Want(201)
}

func stat(s *servertest.Server, path string) servertest.Reply {
	return s.Get(all + "/stat/" + url.PathEscape(path))
}

// change sends a request about item, at its revision. ID in uri stands for its ID.
func change(c servertest.Client, item servertest.Reply, method, uri string, in any) servertest.Reply {
	return c.Do(method, strings.Replace(uri, "ID", item.Text("id"), 1), in, "If-Match", item.Text("etag"))
}

// paths reads a list one item to a page.
func paths(s *servertest.Server, uri string) string {
	var found []string
	for cursor := ""; ; {
		page := s.Get(uri + "&limit=1&cursor=" + cursor)
		found = append(found, page.Text("items.0.path"))
		if cursor = page.Text("next_cursor"); cursor == "" {
			return strings.Join(found, ",")
		}
	}
}

func wantPaths(t *testing.T, s *servertest.Server, lists map[string]string) {
	t.Helper()
	for query, want := range lists {
		if got := paths(s, all+query); got != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
	}
}

func TestListsKeepToTheirFolder(t *testing.T) {
	s := servertest.Start(t)
	for _, path := range []string{"a/b/c", "a b", "a0", "/a/e\u0301/"} {
		s.Do("POST", all+"/folders", body{"path": path}).Want(200)
	}
	wantPaths(t, s, map[string]string{
		"?":                        "a,a b,a0",
		"?folder=a":                "a/b,a/é",
		"?folder=a&recursive=true": "a/b,a/b/c,a/é",
	})
	s.Do("GET", all+"?folder=missing", nil).Fails(404, "not_found")
	s.Do("GET", all+"?folder=a/../a", nil).Fails(422, "invalid_path")
	s.Do("POST", all+"/folders", body{"path": "/"}).Fails(422, "invalid_path")
}

func TestEveryChangeNeedsItsOwnerAndTheCurrentRevision(t *testing.T) {
	s := servertest.Start(t)
	member := s.Member("member")
	old := note(s, "", "Plan", "text")
	current := change(s.Client, old, "POST", items+"ID/move", body{"to": "Plan.txt"}).Want(200).Has("kind", "file")
	refused := func(method, uri string, in any) {
		t.Helper()
		change(s.Client, old, method, uri, in).Fails(412, "stale_revision")
		change(member, current, method, uri, in).Fails(404, "not_found")
		s.Do(method, strings.Replace(uri, "ID", old.Text("id"), 1), in).Fails(428, "revision_required")
		s.Get(items+old.Text("id")).Has("etag", current.Text("etag"))
	}
	refused("POST", items+"ID/move", body{"to": "Other"})
	refused("POST", items+"ID/revisions/1/restore", nil)
	refused("DELETE", items+"ID", nil)
	change(member, current, "POST", items+"ID/copy", body{"to": "Mine"}).Fails(404, "not_found")

	current = change(s.Client, current, "DELETE", items+"ID", nil).Want(200)
	refused("POST", items+"ID/restore", nil)
	refused("DELETE", all+"/trash/ID", nil)
	member.Get(all+"/trash").Has("items", "[]")
}

func TestACopyIsIndependentAndReplacesNothing(t *testing.T) {
	s := servertest.Start(t)
	original := s.Do("POST", "/api/v1/notes", body{"folder": "é/b", "title": "Plan", "properties": body{"state": "draft"}}).Want(201)
	folder := stat(s, "é")
	change(s.Client, folder, "POST", items+"ID/copy", body{"to": "é"}).Fails(409, "name_taken")
	change(s.Client, folder, "POST", items+"ID/copy", body{"to": "é/b/c"}).Fails(422, "invalid_input")
	change(s.Client, folder, "POST", items+"ID/copy", body{"to": strings.Repeat(strings.Repeat("x", 254)+"/", 4)}).Fails(422, "invalid_path")
	change(s.Client, folder, "POST", items+"ID/copy", body{"to": "x/y"}).Want(201)
	wantPaths(t, s, map[string]string{"?recursive=true": "x,x/y,x/y/b,x/y/b/Plan.md,é,é/b,é/b/Plan.md"})

	before := stat(s, "é/b/Plan.md")
	change(s.Client, original, "PUT", "/api/v1/notes/ID/body", body{"body": "edited"}).Want(200)
	stat(s, "x/y/b/Plan.md").Has("sha256", before.Text("sha256")).Has("modified_at", before.Text("modified_at")).Has("revision", "1")
	s.Get("/api/v1/notes?folder=x").Has("items.0.properties.state", "draft")
}

func TestPurgeTakesOnlyWhatWentWithTheItem(t *testing.T) {
	s := servertest.Start(t)
	change(s.Client, note(s, "a", "Earlier", ""), "DELETE", items+"ID", nil).Want(200)
	inner := note(s, "a/b", "Inner", "")
	change(s.Client, stat(s, "a"), "DELETE", all+"/trash/ID", nil).Fails(409, "not_in_trash")
	folder := change(s.Client, stat(s, "a"), "DELETE", items+"ID", nil).Want(200)
	note(s, "a", "Live", "")
	wantPaths(t, s, map[string]string{
		"/trash?":                  "a,a/Earlier.md",
		"/trash?folder=a":          "a/Earlier.md,a/b",
		"/trash?path=a/b/Inner.md": "a/b/Inner.md",
		"/trash?recursive=true":    "a,a/Earlier.md,a/b,a/b/Inner.md",
	})

	change(s.As(s.Mint("data")), folder, "DELETE", all+"/trash/ID", nil).Fails(403, "insufficient_scope")
	s.Advance(time.Hour)
	change(s.Client, folder, "DELETE", all+"/trash/ID", nil).Fails(403, "fresh_auth_required")
	change(s.As(s.Mint("data", "account")), folder, "DELETE", all+"/trash/ID", nil).Want(204)
	s.Do("GET", items+inner.Text("id"), nil).Fails(404, "not_found")
	wantPaths(t, s, map[string]string{"/trash?recursive=true": "a/Earlier.md", "?recursive=true": "a,a/Live.md"})
}
