package office_test

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const (
	docs  = "/api/v1/docs"
	decks = "/api/v1/decks"
	post  = http.MethodPost
)

func newDoc(c servertest.Client, title, content string) (id, uri string) {
	id = c.Do(post, docs, body{"title": title, "content": content}).Want(http.StatusCreated).Text("id")
	return id, docs + "/" + id
}

// newDeck returns a deck with one slide, and a saved version of that.
func newDeck(c servertest.Client) (id, uri, version string) {
	id = c.Do(post, decks, body{"name": "Talk"}).Want(http.StatusCreated).Text("id")
	uri = decks + "/" + id
	c.Do(post, uri+"/slides", body{"title": "One"}).Want(http.StatusCreated)
	return id, uri, c.Do(post, uri+"/versions", nil).Want(http.StatusCreated).Text("id")
}

func used(c servertest.Client) string { return c.Get("/api/v1/account/usage").Text("used_bytes") }

func TestLifecycleIsInTheChangeLog(t *testing.T) {
	s := servertest.Start(t)
	id, uri := newDoc(s.Client, " Plan ", "text")
	s.Get(uri).Has("name", "Plan").Has("version", "1")
	s.Get(decks).Has("items.#", "0")
	s.Do(http.MethodGet, decks+"/"+id, nil).Fails(404, "not_found")
	for _, name := range []string{" ", "two\nlines", "\x1b[2J"} {
		s.Do(post, uri+"/rename", body{"name": name}).Fails(422, "invalid_input")
	}
	s.Do(post, uri+"/rename", body{"name": "Next", "expectedVersion": 1}).Want(200).Has("version", "2")
	s.Do(post, uri+"/rename", body{"name": "Late", "expectedVersion": 1}).Fails(412, "stale_revision").Has("error.details.currentVersion", "2")
	s.Do(http.MethodDelete, uri+"?expectedVersion=1", nil).Fails(412, "stale_revision")
	s.Do(http.MethodDelete, uri, nil).Want(200).Has("name", "Next")
	s.Do(http.MethodGet, uri, nil).Fails(404, "not_found")
	s.Get("/api/v1/changes").Has(`items.#(kind=="doc")#.type`, `["added","changed","removed"]`)
}

func TestArchivedResourceIsReadOnly(t *testing.T) {
	s := servertest.Start(t)
	_, uri, version := newDeck(s.Client)
	for range 2 {
		s.Do(post, uri+"/archive", nil).Want(200).Has("archived", "true").Has("version", "3")
	}
	s.Get(decks).Has("items.#", "0")
	s.Get(decks+"?archived=true").Has("items.#", "1")
	s.Do(post, uri+"/rename", body{"name": "Other"}).Fails(409, "archived")
	s.Do(post, uri+"/slides", body{}).Fails(409, "archived")
	s.Do(post, uri+"/versions", nil).Fails(409, "archived")
	s.Do(post, uri+"/versions/"+version+"/restore", body{"expectedHeadVersionId": version}).Fails(409, "archived")
	s.Do(post, uri+"/export", nil).Want(201)
	s.Do(post, uri+"/unarchive", nil).Want(200)
	s.Do(post, uri+"/slides", body{}).Want(201)
}

func TestListPagesNewestFirstWithoutContent(t *testing.T) {
	s := servertest.Start(t)
	for _, title := range []string{"a", "b", "c"} {
		newDoc(s.Client, title, "text")
	}
	first := s.Get(docs+"?limit=2").Has("items.#.name", `["c","b"]`).Has("items.#.content", "[]")
	s.Get(docs+"?limit=2&cursor="+first.Text("next_cursor")).Has("items.#.name", `["a"]`).Has("next_cursor", "")
	s.Member("member").Get(docs).Has("items.#", "0")
}

func TestRestoreChecksTheHeadAndKeepsWhatItReplaces(t *testing.T) {
	s := servertest.Start(t)
	_, uri, first := newDeck(s.Client)
	_, _, foreign := newDeck(s.Client)
	s.Do(post, uri+"/slides", body{"title": "Unsaved"}).Want(201)
	restore := func(version, head string) servertest.Reply {
		return s.Do(post, uri+"/versions/"+version+"/restore", body{"expectedHeadVersionId": head})
	}
	restore(foreign, first).Fails(404, "not_found")
	restore(first, foreign).Fails(412, "stale_revision")
	head := restore(first, first).Want(200).Text("headVersionId")
	s.Get(uri).Has("content.slides.#.title", `["One"]`).Has("headVersionId", head)
	restore(first, first).Fails(412, "stale_revision")
	s.Get(uri+"/versions").Has("items.#.label", `["Before a restore",""]`)
	s.Get(uri+"/versions/"+head).Has("content.slides.#.title", `["One","Unsaved"]`)
}

func TestContentPastTheLimitChangesNothing(t *testing.T) {
	s := servertest.Start(t)
	half := strings.Repeat("<", 400<<10)
	id := s.Do(post, docs, `{"title":"Big","content":"`+half+`"}`).Want(201).Text("id")
	s.Do(post, docs+"/"+id+"/append", `{"content":"`+half+`"}`).Fails(413, "too_large")
	s.Get(docs+"/"+id).Has("version", "1")
}

func TestQuotaCountsContentAndVersions(t *testing.T) {
	s := servertest.Start(t)
	empty := used(s.Client)
	random := rand.New(rand.NewPCG(1, 2))
	_, uri, version := newDeck(s.Client)
	for range 20 {
		switch random.IntN(3) {
		case 0:
			s.Do(post, uri+"/slides", body{"content": strings.Repeat("é", random.IntN(500))}).Want(201)
		case 1:
			s.Do(post, uri+"/versions", nil).Want(201)
		default:
			s.Do(post, uri+"/versions/"+version+"/restore", body{"expectedHeadVersionId": s.Get(uri).Text("headVersionId")}).Want(200)
		}
	}
	full, _ := strconv.Atoi(used(s.Client))
	s.Do(http.MethodPut, "/api/v1/users/"+s.Get("/api/v1/users").Text("items.0.id")+"/quota", body{"bytes": full + 10}).Want(200)
	s.Do(post, uri+"/versions", nil).Fails(507, "storage_full")
	s.Do(post, uri+"/slides", body{}).Fails(507, "storage_full")
	s.Do(post, uri+"/export", nil).Fails(507, "storage_full")
	s.Do(http.MethodDelete, uri, nil).Want(200)
	if now := used(s.Client); now != empty {
		t.Errorf("%s bytes are used after the delete, want %s", now, empty)
	}
}

// fill runs an INSERT that selects from n, which counts from 1 to rows.
func fill(s *servertest.Server, rows int, insert string) {
	s.Write(func(tx *store.Tx) error {
		return tx.Exec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "+insert, rows)
	})
}

func TestEachFamilyHasItsOwnLimit(t *testing.T) {
	s := servertest.Start(t)
	newDoc(s.Client, "First", "")
	fill(s, office.MaxResources-2, `INSERT INTO office_resources (id, user, kind, name, size, created_at, updated_at)
		SELECT i, user, kind, name, 0, created_at, updated_at FROM n, office_resources WHERE key = 1`)
	_, last := newDoc(s.Client, "Last", "")
	s.Do(post, docs, body{"title": "More"}).Fails(409, "limit_reached")
	newDeck(s.Client)
	s.Do(http.MethodDelete, last, nil).Want(200)
	newDoc(s.Client, "More", "")
}

func TestOnlyARestorePassesTheLimitOnVersions(t *testing.T) {
	s := servertest.Start(t)
	_, uri, first := newDeck(s.Client)
	fill(s, office.MaxVersions-2, `INSERT INTO office_versions (id, resource, label, version, size, created_at, content)
		SELECT i, resource, label, version, size, created_at, content FROM n, office_versions WHERE key = 1`)
	head := s.Do(post, uri+"/versions", nil).Want(201).Text("id")
	s.Do(post, uri+"/versions", nil).Fails(409, "limit_reached")
	s.Do(post, uri+"/versions/"+first+"/restore", body{"expectedHeadVersionId": head}).Want(200)
}
