package slide_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const (
	post   = http.MethodPost
	titles = "content.slides.#.title"
)

type deck struct {
	*servertest.Server
	id, uri string
}

func start(t *testing.T) deck {
	s := servertest.Start(t)
	id := s.Do(post, "/api/v1/decks", body{"name": "Talk"}).Want(201).Text("id")
	return deck{s, id, "/api/v1/decks/" + id}
}

func (d deck) add(slide body) string {
	return d.Do(post, d.uri+"/slides", slide).Want(201).Text("slideId")
}

func TestAddAndUpdate(t *testing.T) {
	d := start(t)
	d.Get(d.uri).Has("content.slides", "[]")
	b := d.add(body{"title": "b", "content": "text", "speakerNotes": "notes"})
	d.add(body{"title": "a", "position": 0})
	d.Do(post, d.uri+"/slides", body{"position": 3}).Fails(422, "invalid_input")
	d.Do(post, d.uri+"/slides", body{"title": "two\nlines"}).Fails(422, "invalid_input")
	d.Do(http.MethodPatch, d.uri+"/slides/"+b, body{"content": "blind"}).Want(422)
	d.Do(http.MethodPatch, d.uri+"/slides/other", body{"content": "", "expectedVersion": 3}).Fails(404, "not_found")
	d.Do(http.MethodPatch, d.uri+"/slides/"+b, body{"content": "", "expectedVersion": 3}).Want(200)
	d.Get(d.uri).Has(titles, `["a","b"]`).Has("content.slides.1.content", "").Has("content.slides.1.speakerNotes", "notes")
}

func TestReorderNeitherDropsNorRepeats(t *testing.T) {
	d := start(t)
	a, b, c := d.add(body{"title": "a"}), d.add(body{"title": "b"}), d.add(body{"title": "c"})
	for _, ids := range [][]string{{}, {c, a}, {c, a, a}, {c, a, b, b}, {c, a, "other"}} {
		d.Do(post, d.uri+"/reorder", body{"slideIds": ids}).Fails(422, "invalid_input")
	}
	d.Get(d.uri).Has(titles, `["a","b","c"]`)
	d.Do(post, d.uri+"/reorder", body{"slideIds": []string{c, a, b}}).Want(200)
	d.Get(d.uri).Has(titles, `["c","a","b"]`)
}

func TestExportKeepsSpeakerNotesInAComment(t *testing.T) {
	d := start(t)
	d.add(body{"title": "A *star*", "content": "- point\n", "speakerNotes": "then --> pause"})
	d.add(body{"content": "***\nEnd\n```"})
	const want = "# Talk\n\n---\n\n## A \\*star\\*\n\n- point\n\n<!--\nthen --&gt; pause\n-->\n\n---\n\n<hr>\n\nEnd\n```\n```\n"
	if got := d.Get(d.Do(post, d.uri+"/export", nil).Want(201).Text("link")).Body; got != want {
		t.Errorf("exported %q, want %q", got, want)
	}
}

func TestAgentsDeletesAndRestoresWaitForApproval(t *testing.T) {
	d := start(t)
	slide := d.add(body{"title": "a"})
	version := d.Do(post, d.uri+"/versions", nil).Want(201).Text("id")
	agent := d.Agent("writer").Grant("slide", d.id, "editor")

	paused := agent.Call("arinova.slide.delete_slide", body{"deckId": d.id, "slideId": slide})
	d.Get(d.uri).Has(titles, `["a"]`)
	d.Approve(paused).Want(200).Has("status", "success")

	paused = agent.Call("arinova.slide.restore_version", body{"deckId": d.id, "versionId": version, "expectedHeadVersionId": version})
	d.Get(d.uri).Has(titles, `[]`)
	d.Approve(paused).Want(200).Has("status", "success")

	paused = agent.Call("arinova.slide.delete_deck", body{"deckId": d.id})
	d.add(body{"title": "b"})
	d.Approve(paused).Has("error.code", "RESOURCE_CONFLICT")
	d.Get(d.uri).Has(titles, `["a","b"]`)

	d.Approve(agent.Call("arinova.slide.delete_deck", body{"deckId": d.id})).Want(200).Has("status", "success")
	d.Do(http.MethodGet, d.uri, nil).Fails(404, "not_found")
}

func TestADeckHolds500Slides(t *testing.T) {
	d := start(t)
	d.Write(func(tx *store.Tx) error {
		return tx.Exec("UPDATE office_contents SET content = ?", []byte(`{"slides":[{}`+strings.Repeat(",{}", 498)+"]}"))
	})
	d.add(body{})
	d.Do(post, d.uri+"/slides", body{}).Fails(409, "limit_reached")
}
