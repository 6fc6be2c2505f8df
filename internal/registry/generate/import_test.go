package generate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry"
)

func documentOf(paths, rest string) string {
	return `{"openapi":"3.0.3","paths":{` + paths + `}` + rest + `}`
}

func imported(t *testing.T, document string) (Imported, func(string) *registry.Action) {
	t.Helper()
	result, err := Import([]byte(document))
	if err != nil || len(result.Warnings) > 0 {
		t.Fatal(err, result.Warnings)
	}
	r, err := registry.Parse(string(result.Registry))
	if err != nil {
		t.Fatal(err)
	}
	return result, func(id string) *registry.Action {
		t.Helper()
		action, err := r.Action(id)
		if err != nil {
			t.Fatal(err, result.Skipped)
		}
		return action
	}
}

// actionWithBody is an action whose body has the schema.
func actionWithBody(t *testing.T, schema, components string) *registry.Action {
	t.Helper()
	_, find := imported(t, documentOf(`"/x":{"post":{"requestBody":{"required":true,"content":{"application/json":{"schema":`+schema+`}}}}}`,
		`,"components":{"schemas":{`+components+`}}`))
	return find("post_x")
}

func TestOurOwnDocumentGivesOurOwnRegistry(t *testing.T) {
	document, err := os.ReadFile("../../../contracts/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	result, _ := imported(t, string(document))
	if diff := cmp.Diff(strings.Split(contracts.Actions, ",\""), strings.Split(string(result.Registry), ",\"")); diff != "" {
		t.Errorf("%.3000s", diff)
	}
}

func TestImportedPolicy(t *testing.T) {
	for _, c := range [][3]string{
		{"get", `{}`, "read safe_read false"},
		{"head", `{}`, "read safe_read false"},
		{"options", `{}`, "write never true"},
		{"query", `{}`, "write never true"},
		{"post", `{` + readPolicy + `}`, "read never false"},
		{"delete", `{` + readPolicy + `}`, "write never true"},
		{"patch", `{"mutates":false}`, "write never true"},
		{"get", `{"mutates":true}`, "write never true"},
		{"get", `{"authority":"write","mutates":false}`, "write never true"},
		{"get", `{"authority":"credential","replay":"never"}`, "credential never false"},
	} {
		_, find := imported(t, documentOf(`"/x":{"`+c[0]+`":{"operationId":"x","x-calternal-policy":`+c[1]+`}}`, ""))
		if a := find("x"); fmt.Sprint(a.Authority, " ", a.Replay, " ", a.Mutates) != c[2] {
			t.Errorf("%v: got %+v", c, a.Policy)
		}
	}
}

func TestAPublicWriteIsForeign(t *testing.T) {
	_, find := imported(t, `{"openapi":"3.0.3","paths":{"/x":{"post":{"operationId":"x","security":[]}}}}`)
	if a := find("x"); !a.Foreign() || a.Auth != nil {
		t.Errorf("got %+v", a)
	}
}

func TestNamesSurviveNewOperations(t *testing.T) {
	const paths = `"/v1/pets":{"get":{"operationId":"listPets"},"post":{}},"/v1/pets/{id}":{"delete":{"operationId":"deletePet"},"get":{}},
		"/r":{"get":{"operationId":"repos/get","tags":["repos"]},"put":{"operationId":"start it!","tags":["Run"]}}`
	for _, more := range []string{"", `"/pets":{"delete":{"operationId":"deletePets"},"get":{"operationId":"twin"},"put":{"operationId":"twin"}},`} {
		result, find := imported(t, documentOf(more+paths, ""))
		for id, want := range map[string]string{
			"listPets": "pets list", "post_v1_pets": "pets create", "deletePet": "pets delete", "get_v1_pets_by_id": "pets get",
			"repos/get": "repos get", "start_it": "run-api start-it",
		} {
			if a := find(id); a.Area+" "+a.Verb != want || len(result.Skipped) > 0 {
				t.Errorf("got %+v and %v, want %s", a.Summary, result.Skipped, want)
			}
		}
	}
}

func TestEveryNullableSyntaxGivesTheSameFlag(t *testing.T) {
	want := []registry.Field{{Group: "body", Name: "state", Flag: "state", Type: "string", Enum: []string{"a", "b"}, Nullable: true}}
	for _, spelling := range []string{
		`{"type":"string","enum":["a","b"],"nullable":true}`,
		`{"type":["string","null"],"enum":["a","b",null]}`,
		`{"type":["string","null"],"enum":["a","b"]}`,
		`{"oneOf":[{"type":"null"},{"$ref":"#/components/schemas/S"}]}`,
		`{"anyOf":[{"$ref":"#/components/schemas/S"},{"enum":[null]}]}`,
		`{"allOf":[{"$ref":"#/components/schemas/S"}],"nullable":true}`,
		`{"$ref":"#/components/schemas/S","x-nullable":true}`,
	} {
		a := actionWithBody(t, `{"properties":{"state":`+spelling+`}}`, `"S":{"type":"string","enum":["a","b"]}`)
		null, other := a.Validate(registry.Input{Body: []byte(`{"state":null}`)}), a.Validate(registry.Input{Body: []byte(`{"state":"c"}`)})
		if diff := cmp.Diff(want, a.Fields); diff != "" || null != nil || other == nil {
			t.Error(spelling, diff, null, other)
		}
	}
}

func TestImportedSchemas(t *testing.T) {
	const components = `"Task":{"required":["n"],"properties":{"n":{"type":"integer"},"subtasks":{"items":{"$ref":"#/components/schemas/Task"}}}},
		"Pet":{"required":["kind"],"properties":{"kind":{"type":"string"}},"oneOf":[{"$ref":"#/components/schemas/Cat"},{"type":"object"}]},
		"Cat":{"allOf":[{"$ref":"#/components/schemas/Pet"},{"properties":{"lives":{"type":"integer"}}}]},
		"Base":{"properties":{"id":{"type":"string","readOnly":true}}}`
	for _, c := range []struct{ schema, flags, good, bad string }{
		{`{"$ref":"#/components/schemas/Task"}`, "n subtasks", `{"n":1,"subtasks":[{"n":2}]}`, `{"n":1,"subtasks":[{}]}`},
		{`{"$ref":"#/components/schemas/Cat"}`, "kind lives", `{"kind":"cat"}`, `{"lives":9}`},
		{`{"allOf":[{"$ref":"#/components/schemas/Base"},{"required":["id","a"],"properties":{"a":{}}}]}`, "a", `{"a":1}`, `{}`},
		{`{"oneOf":[{"required":["a"],"properties":{"a":{}}},{"required":["b"],"properties":{"b":{}}}]}`, "a b", `{"b":1}`, `{"a":1,"b":1}`},
		{`{"properties":{"confirm":{"type":"string","pattern":"^(?!x)"},"a_b":{},"aB":{}}}`, "body-confirm body-a-b body-a-b-2", `{"confirm":"x"}`, `{"confirm":1}`},
		{`{"type":"integer","minimum":5,"exclusiveMinimum":true,"example":"many"}`, "body", `6`, `5`},
		{`{"type":"array","items":{"type":"string","pattern":"^[0-9a-f]{6}$"}}`, "body", `["00ff00"]`, `["red"]`},
	} {
		a := actionWithBody(t, c.schema, components)
		var flags []string
		for _, field := range a.Fields {
			flags = append(flags, field.Flag)
		}
		good, bad := a.Validate(registry.Input{Body: json.RawMessage(c.good)}), a.Validate(registry.Input{Body: json.RawMessage(c.bad)})
		if strings.Join(flags, " ") != c.flags || good != nil || bad == nil || len(a.InputSchema) > 2000 {
			t.Errorf("%s: got %v, %v, %v", c.schema, flags, good, bad)
		}
	}
}

func TestUnsupportedOperationsAreNamed(t *testing.T) {
	const body = `{"post":{"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/Far"}}}}}}`
	result, _ := imported(t, documentOf(`"/a":`+body+`,"/b":`+body+`,"/c":{"$ref":"other.yaml"},"/d/../e":{"get":{}},
		"/f":{"get":{"parameters":[{"in":"cookie","name":"s","required":true}]},"put":{}}`, `,"components":{"schemas":{"Far":{"$ref":"far.json#/X"}}}`))
	want := []string{"not within the document", "not within the document", "not within the document", "segment", "cookie"}
	if len(result.Skipped) != len(want) || result.Actions != 1 {
		t.Fatal(result.Skipped)
	}
	for i, skipped := range result.Skipped {
		if !strings.Contains(skipped.Reason, want[i]) {
			t.Errorf("got %+v, want %q", skipped, want[i])
		}
	}
}

func TestOnlyTheServersPathIsUsed(t *testing.T) {
	for server, want := range map[string]string{
		"https://example.com": "", "https://example.com/{v}/": "/v2", "//example.com/a": "/a", "api/": "/api", "/a/../../b?c": "/b", "{host}/a": "",
	} {
		result, find := imported(t, documentOf(`"/x":{"get":{}}`, `,"servers":[{"url":"`+server+`","variables":{"v":{"default":"v2"}}}]`))
		if got := find("get_x").BasePath; got != want || strings.Contains(string(result.Registry), "example.com") {
			t.Errorf("%s: got %q", server, got)
		}
	}
}

func TestStylesFilesAndSchemes(t *testing.T) {
	_, find := imported(t, documentOf(`"/x/{id}":{"parameters":[{"in":"path","name":"id","schema":{"oneOf":[{"type":"integer"},{"type":"string"}]}}],
		"post":{"security":[{"query":[]},{"key":[]},{}],"parameters":[{"in":"header","name":"x-key"},
			{"in":"query","name":"tags","explode":false,"schema":{"type":"array","items":{"type":"string"}}}],
		"requestBody":{"content":{"multipart/form-data":{"schema":{"properties":{"file":{"type":"string","format":"binary"}}}}}}}}`,
		`,"components":{"securitySchemes":{"query":{"type":"apiKey","in":"query","name":"k"},"key":{"type":"apiKey","in":"header","name":"X-Key"}}}`))
	a := find("post_x_by_id")
	want := []registry.Field{
		{Group: "path", Name: "id", Type: "string", Required: true},
		{Group: "query", Name: "tags", Flag: "tags", Type: "array", Items: "string", Style: "form"},
		{Group: "body", Name: "file", Flag: "file", Type: "object", File: true},
	}
	if diff := cmp.Diff(want, a.Fields) + cmp.Diff(&registry.Auth{Scheme: "header", Name: "X-Key", Optional: true}, a.Auth) +
		cmp.Diff(`"1"`, string(a.Example.Path["id"])); diff != "" {
		t.Error(diff)
	}
}

func TestRouteIsEscaped(t *testing.T) {
	_, find := imported(t, documentOf(`"/a b/é/{é}#second":{"get":{"operationId":"x"}}`, ""))
	if got := find("x").Path; got != "/a%20b/%C3%A9/{é}" {
		t.Errorf("got %q", got)
	}
}

func FuzzImport(f *testing.F) {
	f.Add([]byte(fixture))
	f.Fuzz(func(t *testing.T, document []byte) {
		if result, err := Import(document); err == nil {
			if _, err := registry.Parse(string(result.Registry)); err != nil {
				t.Error(err)
			}
		}
	})
}

func BenchmarkImportGitHub(b *testing.B) {
	document, err := os.ReadFile(filepath.Join(os.Getenv("CALTERNAL_TEST_NODE_MODULES"), "@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		b.Skip("set CALTERNAL_TEST_NODE_MODULES to a folder that holds @octokit/openapi")
	}
	for b.Loop() {
		if _, err := Import(document); err != nil {
			b.Fatal(err)
		}
	}
}
