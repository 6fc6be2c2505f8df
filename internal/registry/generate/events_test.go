package generate

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/contracts"
)

func TestEventDeclarations(t *testing.T) {
	const (
		event = `{"name":"note.added","description":"New","kind":"note","type":"added","filter":["folder"],"payload":["path","id"]}`
		file  = `{"version":1,"operations":{"create_note":[` + event + `]}}`
	)
	openAPI, err := os.ReadFile("../../../contracts/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	from := Sources{OpenAPI: openAPI, Policy: []byte(contracts.Policy), Authority: []byte(contracts.Authority), Events: []byte(file)}
	got := generated(t, from, "create_note").Events[0]
	schemas := gjson.GetBytes(got.InputSchema, "properties.@keys").Raw + gjson.GetBytes(got.PayloadSchema, "properties.@keys").Raw
	if schemas != `["folder"]["id","path"]` {
		t.Errorf("the schemas have %s", schemas)
	}

	// One run reports every fault.
	from.Events = []byte(`{"version":1,"operations":{"no_such":[],"get_note":[` + event + `],
		"create_task":[{"name":"a","description":"A","kind":"task","type":"done","filter":["tag"],"payload":["title"]}],
		"trash_task":[{"name":"a"},{"name":"b"}]}}`)
	_, err = Registry(from)
	for _, want := range []string{
		`unknown operation "no_such"`, "produces no event", `unknown type "done"`, `unknown filter "tag"`,
		`unknown payload field "title"`, "another event has this name", "declare name, description",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
