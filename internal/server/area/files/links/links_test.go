package links_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const items = "/api/v1/files/items/"

func add(s *servertest.Server, folder, title string) servertest.Reply {
	return s.Do(http.MethodPost, "/api/v1/notes", body{"folder": folder, "title": title, "body": "text of " + title}).Want(http.StatusCreated)
}

func share(c servertest.Client, request body) servertest.Reply {
	return c.Do(http.MethodPost, "/api/v1/links", request).Want(http.StatusCreated)
}

func TestALinkFollowsItsItem(t *testing.T) {
	s := servertest.Start(t)
	guest := s.As("")
	note := add(s, "Private", "plan")
	link := share(s.Client, body{"path": "Private/plan.md"})
	uri := link.Text("uri")

	moved := s.Do(http.MethodPost, items+note.Text("id")+"/move", body{"to": "page.html"}, "If-Match", note.Text("etag")).Want(http.StatusOK)
	add(s, "Private", "plan")
	got := guest.Do(http.MethodGet, uri+"&utm_source=mail", nil, "Range", "bytes=8-11").Want(http.StatusPartialContent)
	if got.Body != "plan" || got.Header.Get("Content-Disposition") != "attachment; filename=page.html" {
		t.Errorf("got %q as %v", got.Body, got.Header)
	}
	guest.Get("/api/v1/shared/list?link="+url.QueryEscape(s.URL+uri+"\r\n")).Has("items.0.name", "page.html")

	trashed := s.Do(http.MethodDelete, items+note.Text("id"), nil, "If-Match", moved.Text("etag")).Want(http.StatusOK)
	s.Get("/api/v1/links").Has("items.0.path", "page.html").Has("items.0.trashed", "true").Has("items.0.secret", "")
	s.Do(http.MethodPost, items+note.Text("id")+"/restore", body{}, "If-Match", trashed.Text("etag")).Want(http.StatusOK)
	guest.Get(uri)

	stored, _ := filepath.Glob(filepath.Join(s.Dir, "*"))
	for _, name := range stored {
		if data, _ := os.ReadFile(name); bytes.Contains(data, []byte(link.Text("secret"))) {
			t.Errorf("%s holds the secret", name)
		}
	}
}

func TestDeadLinksAllLookUnknown(t *testing.T) {
	s := servertest.Start(t)
	guest := s.As("")
	add(s, "", "kept")
	note := add(s, "", "trashed")
	expired := share(s.Client, body{"path": "kept.md", "expires_in_seconds": 3600})
	revoked := share(s.Client, body{"path": "kept.md"})
	trashed := share(s.Client, body{"path": "trashed.md"})
	week := share(s.Client, body{"path": "kept.md"})

	member := s.Member("member")
	member.Get("/api/v1/links").Has("items.#", "0")
	member.Do(http.MethodDelete, "/api/v1/links/"+revoked.Text("id"), nil).Want(http.StatusNotFound)
	member.Do(http.MethodPost, "/api/v1/links", body{"path": "kept.md"}).Want(http.StatusNotFound)
	guest.Do(http.MethodPost, "/api/v1/links", body{"path": "kept.md"}).Want(http.StatusUnauthorized)
	s.Do(http.MethodPost, "/api/v1/links", body{"path": "/"}).Want(http.StatusUnprocessableEntity)

	s.Do(http.MethodDelete, "/api/v1/links/"+revoked.Text("id"), nil).Want(http.StatusNoContent)
	s.Do(http.MethodDelete, items+note.Text("id"), nil, "If-Match", note.Text("etag")).Want(http.StatusOK)
	s.Advance(7*24*time.Hour - time.Hour)
	guest.Get(week.Text("uri"))
	s.Get("/api/v1/links").Has("items.#", "2")
	for _, route := range []string{"/api/v1/shared", "/api/v1/shared/stat", "/api/v1/shared/list"} {
		unknown := guest.Do(http.MethodGet, route+"?link=unknown", nil).Want(http.StatusNotFound)
		for _, link := range []servertest.Reply{expired, revoked, trashed} {
			if got := guest.Do(http.MethodGet, route+"?link="+link.Text("secret"), nil).Want(http.StatusNotFound); got.Body != unknown.Body {
				t.Errorf("got %s, want %s", got.Body, unknown.Body)
			}
		}
	}
	s.Advance(time.Hour)
	guest.Do(http.MethodGet, week.Text("uri"), nil).Want(http.StatusNotFound)
}

func TestALinkEndsNoLaterThanItsToken(t *testing.T) {
	s := servertest.Start(t)
	add(s, "", "plan")
	token := s.Do(http.MethodPost, "/api/v1/tokens", body{"name": "brief", "expires_in_days": 1}).Want(http.StatusCreated)
	share(s.As(token.Text("token")), body{"path": "plan.md"}).Has("expires_at", token.Text("expires_at"))
}

func TestAFolderLinkShowsNothingOutsideIt(t *testing.T) {
	s := servertest.Start(t)
	guest := s.As("")
	add(s, "Private/Trip", "a")
	add(s, "Private/Trip/day", "b")
	add(s, "Private/Trip 2", "c")
	add(s, "Private", "Trip")
	query := "?link=" + share(s.Client, body{"path": "Private/Trip"}).Text("secret")

	first := guest.Get("/api/v1/shared/list"+query+"&limit=1").Has("items.#.path", `["a.md"]`)
	cursor, _ := base64.RawURLEncoding.DecodeString(first.Text("next_cursor"))
	whole := guest.Get("/api/v1/shared" + query)
	for _, shown := range []string{
		first.Body, string(cursor), whole.Body,
		guest.Get("/api/v1/shared/list"+query+"&cursor="+first.Text("next_cursor")).Has("items.#.path", `["day"]`).Body,
		guest.Get("/api/v1/shared/stat"+query).Has("name", "Trip").Has("path", "").Body,
		guest.Get("/api/v1/shared" + query + "&path=day/b.md").Body,
		guest.Do(http.MethodGet, "/api/v1/shared"+query+"&path=missing", nil).Want(http.StatusNotFound).Body,
		guest.Do(http.MethodGet, "/api/v1/shared"+query+"&path=../Trip.md", nil).Want(http.StatusUnprocessableEntity).Body,
	} {
		if strings.Contains(shown, "Private") {
			t.Errorf("the folder above shows in %q", shown)
		}
	}
	reader, err := zip.NewReader(strings.NewReader(whole.Body), int64(len(whole.Body)))
	if err != nil || len(reader.File) != 4 || reader.File[3].Name != "Trip/day/b.md" {
		t.Errorf("the ZIP is wrong (%v): %q", err, whole.Body)
	}
}
