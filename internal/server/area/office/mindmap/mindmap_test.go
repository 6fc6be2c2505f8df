package mindmap_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type JSON = servertest.JSON

const trip = "- Trip\n  - Pack\n    - Boots\n  - Book\n"

type mindmap struct {
	*servertest.Server
	id, uri string
}

// start leaves the mindmap at version 2.
func start(t *testing.T) mindmap {
	s := servertest.Start(t)
	id := s.Do(http.MethodPost, "/api/v1/mindmaps", JSON{"name": "R&D"}).Want(201).Text("id")
	m := mindmap{s, id, "/api/v1/mindmaps/" + id}
	m.Get(m.uri).Has("content.nodes", "[]")
	m.replace(trip, 1).Want(200)
	return m
}

func (m mindmap) replace(outline string, version int) servertest.Reply {
	return m.Do(http.MethodPut, m.uri+"/outline", JSON{"outline": outline, "expectedVersion": version})
}

func (m mindmap) node(text string) string {
	return m.Get(m.uri).Text(`content.nodes.#(text=="` + text + `").id`)
}

func (m mindmap) wantOutline(outline string) { m.Get(m.uri+"/outline").Has("outline", outline) }

func TestNodesAreAddedMovedAndDeleted(t *testing.T) {
	m := start(t)
	nodes := m.uri + "/nodes"
	added := m.Do(http.MethodPost, nodes, JSON{"text": "Plan", "parentId": m.node("Trip"), "position": 1}).Want(201).Has("depth", "1").Text("id")
	m.Do(http.MethodPatch, nodes+"/"+added, JSON{"text": "- Route"}).Want(200).Has("version", "4")
	m.wantOutline("- Trip\n  - Pack\n    - Boots\n  - - Route\n  - Book\n")
	m.Do(http.MethodPost, nodes+"/"+m.node("Pack")+"/move", JSON{"parentId": m.node("Book")}).Want(200).Has("depth", "2")
	m.Do(http.MethodPost, nodes+"/"+added+"/move", JSON{"position": 0}).Want(200)
	m.wantOutline("- - Route\n- Trip\n  - Book\n    - Pack\n      - Boots\n")
	m.Do(http.MethodDelete, nodes+"/"+m.node("Book"), nil).Want(200)
	m.wantOutline("- - Route\n- Trip\n")
	m.replace("Home\n\t- - Route\n", 7).Want(200)
	m.Get(m.uri).Has("content.nodes.1.id", added)
}

func TestARefusalChangesNothing(t *testing.T) {
	m := start(t)
	move := m.uri + "/nodes/" + m.node("Pack") + "/move"
	m.Do(http.MethodPost, move, JSON{"parentId": m.node("Boots")}).Fails(422, "invalid_input")
	m.Do(http.MethodPost, move, JSON{"parentId": "none"}).Fails(404, "not_found")
	m.Do(http.MethodDelete, m.uri+"/nodes/none", nil).Fails(404, "not_found")
	m.Do(http.MethodPost, m.uri+"/nodes", JSON{"text": "two\nlines"}).Fails(422, "invalid_input")
	m.Do(http.MethodPut, m.uri+"/outline", JSON{"outline": "New"}).Fails(422, "invalid_input")
	m.replace("New", 1).Fails(412, "stale_revision")
	m.replace("\n", 2).Fails(422, "invalid_input")
	var deep strings.Builder
	for depth := range 33 {
		deep.WriteString(strings.Repeat(" ", depth) + "n\n")
	}
	for _, outline := range []string{deep.String(), strings.Repeat("n\n", 5001), strings.Repeat(strings.Repeat("n", 1000)+"\n", 300)} {
		m.replace(outline, 2).Fails(413, "too_large")
	}
	m.wantOutline(trip)
}

func TestExportIsOPML(t *testing.T) {
	m := start(t)
	m.replace("Trip\n  <\"Gärten\">\nHome", 2).Want(200)
	link := m.Do(http.MethodPost, m.uri+"/export", JSON{}).Want(201).Has("name", "R&D.opml").Text("link")
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<opml version="2.0">
  <head>
    <title>R&amp;D</title>
  </head>
  <body>
    <outline text="Trip">
      <outline text="&lt;&#34;Gärten&#34;&gt;"></outline>
    </outline>
    <outline text="Home"></outline>
  </body>
</opml>
`
	if got := m.Get(link).Body; got != want {
		t.Errorf("the file is\n%s\nwant\n%s", got, want)
	}
}

func TestAnAgentDestroysNothingUnapproved(t *testing.T) {
	m := start(t)
	bot := m.Agent("bot").Grant("mindmap", m.id, "editor")
	saved := m.Do(http.MethodPost, m.uri+"/versions", JSON{}).Want(201).Text("id")
	outline := trip
	for _, step := range []struct {
		action    string
		arguments JSON
		leaves    string
	}{
		{"delete_node", JSON{"nodeId": m.node("Pack")}, "- Trip\n  - Book\n"},
		{"replace_outline", JSON{"outline": "New", "expectedVersion": 3}, "- New\n"},
		{"restore_version", JSON{"versionId": saved, "expectedHeadVersionId": saved}, trip},
	} {
		step.arguments["mindmapId"] = m.id
		paused := bot.Call("arinova.mindmap."+step.action, step.arguments)
		m.wantOutline(outline)
		m.Approve(paused).Want(200)
		outline = step.leaves
		m.wantOutline(outline)
	}

	drifted := bot.Call("arinova.mindmap.delete_node", JSON{"mindmapId": m.id, "nodeId": m.node("Book")})
	bot.Call("arinova.mindmap.add_node", JSON{"mindmapId": m.id, "parentId": m.node("Book"), "text": "Train"}).Has("status", "success")
	m.Approve(drifted)
	paused := bot.Call("arinova.mindmap.delete_mindmap", JSON{"mindmapId": m.id})
	m.wantOutline(trip + "    - Train\n")
	m.Approve(paused).Want(200)
	m.Do(http.MethodGet, m.uri, nil).Fails(404, "not_found")
}
