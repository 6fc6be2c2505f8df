package notes_test

import (
	"net/url"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestFindPrefersTheExactName(t *testing.T) {
	s := servertest.Start(t)
	find := func(name string) reply { return s.Do("GET", all+"/find?name="+url.QueryEscape(name), nil) }
	upper := create(s, body{"title": "Plan"})
	create(s, body{"title": "plan", "folder": "Été"})
	create(s, body{"title": "a/b"})

	for name, path := range map[string]string{
		upper.Text("id"): "Plan.md", "Plan": "Plan.md", "/Plan": "Plan.md", "plan": "Été/plan.md", "E\u0301té/plan.md": "Été/plan.md", "A/B": "a%2Fb.md",
	} {
		find(name).Want(200).Has("path", path)
	}
	find("PLAN").Fails(422, "note_ambiguous").Has("error.details.candidates.#.path", `["Plan.md","Été/plan.md"]`)
	find("Été").Fails(404, "not_found")
	s.Member("member").Do("GET", all+"/find?name=Plan", nil).Fails(404, "not_found")

	change(s.Client, upper, "DELETE", "", nil).Want(200)
	find(upper.Text("id")).Fails(409, "in_trash")
	find("Plan").Has("path", "Été/plan.md")
}
