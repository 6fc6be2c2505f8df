package generate

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/dialect"
)

func importFiles(t *testing.T, files map[string]string) (Imported, error) {
	t.Helper()
	return Options{Folder: dialect.Folder{Document: "api.yaml", Read: func(name string) ([]byte, error) {
		if !fs.ValidPath(name) {
			t.Errorf("asked for %q", name)
		}
		if text, found := files[name]; found {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}}.Import([]byte(files["api.yaml"]))
}

func TestFilesBelowTheDocumentAreFollowed(t *testing.T) {
	for _, files := range []map[string]string{{
		"api.yaml":     "{openapi: 3.0.3, paths: {/pets: {post: {$ref: 'ops/a b.yaml#/add'}}}, components: {schemas: {Name: {type: string}}}}",
		"ops/a b.yaml": "add: {operationId: addPet, requestBody: {$ref: '#/body'}}\nbody: {content: {application/json: {schema: {$ref: ../pet.json}}}}",
		"pet.json":     `{"required":["name"],"properties":{"name":{"$ref":"api.yaml#/components/schemas/Name"},"kids":{"items":{"$ref":"pet.json"}}}}`,
	}, {
		"api.yaml":  "{swagger: '2.0', paths: {/pets: {post: {$ref: add.yaml}}}, definitions: {$ref: defs.yaml}}",
		"add.yaml":  "{operationId: addPet, parameters: [{in: body, name: b, schema: {$ref: '#/definitions/Pet'}}]}",
		"defs.yaml": "Pet: {required: [name], properties: {name: {type: string}, kids: {items: {$ref: '#/Pet'}}}}",
	}} {
		result, err := importFiles(t, files)
		if err != nil || len(result.Skipped)+len(result.Unresolved) > 0 {
			t.Fatal(err, result.Skipped, result.Unresolved)
		}
		r, _ := registry.Parse(string(result.Registry))
		// This is the ID that the operation had when its reference was not followed.
		a, err := r.Action("post_pets")
		if err != nil || a.ID != "addPet" || !slices.Contains(a.Former, "pets post") {
			t.Fatal(a, err)
		}
		good, bad := a.Validate(registry.Input{Body: []byte(`{"name":"a","kids":[{"name":"b"}]}`)}), a.Validate(registry.Input{Body: []byte(`{"name":"a","kids":[{"name":1}]}`)})
		if good != nil || bad == nil {
			t.Error(good, bad)
		}
	}
}

func TestAReferenceThatIsNotFollowedSkipsItsOperation(t *testing.T) {
	for ref, want := range map[string]string{
		"../op.yaml": "outside", "a/../../op.yaml": "outside", "%2e%2e/op.yaml": "outside", `..\op.yaml`: "outside", "/op.yaml": "outside",
		"file:op.yaml": "outside", "https://example.com/op.yaml": "outside", "//example.com/op.yaml": "outside",
		"gone.yaml": "does not exist", "op.yaml#/none": "leads nowhere", "loop.yaml": "back to itself", "text.yaml": "no JSON or YAML object", "#/none": "leads nowhere",
	} {
		result, err := importFiles(t, map[string]string{
			"api.yaml": "{openapi: 3.0.3, paths: {/a: {get: {}, post: {$ref: '" + ref + "'}}}}", "op.yaml": "operationId: x", "loop.yaml": "$ref: loop.yaml", "text.yaml": "words",
		})
		if err != nil || result.Actions != 1 || len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, want) {
			t.Errorf("%s: got %v and %v, want %s", ref, result.Skipped, err, want)
		}
	}
}

func TestFilesCannotExpandWithoutLimit(t *testing.T) {
	files := map[string]string{"api.yaml": "{openapi: 3.0.3, paths: {$ref: a}}"}
	for name := "a"; len(name) < 40; name += "a" {
		files[name] = "{l: {$ref: " + name + "a}, r: {$ref: " + name + "a}, pad: " + strings.Repeat("x", 4000) + "}"
	}
	if _, err := importFiles(t, files); err == nil || !strings.Contains(err.Error(), "expand") {
		t.Errorf("got %v", err)
	}
}

func TestWhatAServerAcceptsIsAccepted(t *testing.T) {
	const id = `{"properties":{"id":{"type":"string","readOnly":true}}}`
	for _, c := range []struct{ schema, good, bad string }{
		{`{"required":["id","n"],"oneOf":[{"allOf":[` + id + `],"required":["a"]},{"allOf":[` + id + `],"required":["b"]}]}`, `{"n":1,"a":1}`, `{"a":1}`},
		{`{"allOf":[` + id + `],"anyOf":[{"required":["id","a"]},{"required":["id","b"]}]}`, `{"b":1}`, `{}`},
		{`{"properties":{"child":{"required":["id","n"],"allOf":[{"$ref":"#/components/schemas/Node"}]}}}`, `{"child":{"n":1}}`, `{"child":{}}`},
		{`{"properties":{"port":{"type":"string","format":"int-or-string"}}}`, `{"port":80}`, `{"port":true}`},
		{`{"properties":{"port":{"x-kubernetes-int-or-string":true}}}`, `{"port":"http"}`, `{"port":1.5}`},
	} {
		a := actionWithBody(t, c.schema, `"Node":{"properties":{"id":{"readOnly":true},"next":{"$ref":"#/components/schemas/Node"}}}`)
		if good, bad := a.Validate(registry.Input{Body: json.RawMessage(c.good)}), a.Validate(registry.Input{Body: json.RawMessage(c.bad)}); good != nil || bad == nil {
			t.Errorf("%s: got %v and %v", c.schema, good, bad)
		}
	}
}

func TestWriteOnlyAloneIsNoSecret(t *testing.T) {
	a := actionWithBody(t, `{"properties":{"title":{"writeOnly":true},"tag_ids":{"items":{"writeOnly":true}},"newPassword":{"writeOnly":true},
		"api_key":{"$ref":"#/components/schemas/Hidden"},"word":{"format":"password"},"smtp":{"writeOnly":true,"properties":{"pass":{}}}}}`, `"Hidden":{"writeOnly":true}`)
	var secrets []string
	for _, field := range a.Fields {
		if field.Secret {
			secrets = append(secrets, field.Name)
		}
	}
	if got := strings.Join(secrets, " "); got != "newPassword api_key word smtp" {
		t.Errorf("the secrets are %s", got)
	}
}

func TestHelpIsPlainText(t *testing.T) {
	doc := (&document{foreign: true})
	doc.texts = map[string]string{}
	for source, want := range map[string]string{
		"<p>The <b>name</b> &amp; more.</p><p>Second.</p>":       "The name & more.",
		"Use `a<b>` or **this**, see [docs](https://d.example).": "Use a<b> or this, see docs (https://d.example).",
		"Send Bearer <token> or <title>, as a_b_c * 2.":          "Send Bearer <token> or <title>, as a_b_c * 2.",
		"One of:\n\n* `a` - first\n* `b` - second\n\nMore.":      "One of: a - first; b - second",
		"\n    A docstring\n    of two *lines*.\n":               "A docstring of two lines.",
		"| a | b |\n|---|:-:|\n| 1 | 2 |":                        "a | b",
		"<!-- note --><script>x</script>\n\n[Here](#top)<br>b":   "Here",
	} {
		if got := doc.brief(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
	_, find := imported(t, documentOf(`"/x":{"get":{"description":"Reads one, e.g. Rex. Then stops."}}`, ""))
	if got := find("get_x").Help; got != "Reads one, e.g. Rex" {
		t.Errorf("got %q", got)
	}
}

func TestAnExampleHasAUsefulBody(t *testing.T) {
	const schema = `"schema":{"properties":{"id":{"type":"integer"},"deep":{"type":"object"},"name":{"type":"string"}}}`
	for media, want := range map[string]string{
		schema: `{"name":"NAME"}`, schema + `,"example":{"name":"Rex"}`: `{"name":"Rex"}`, schema + `,"example":{"name":1}`: `{"name":"NAME"}`,
		`"schema":{"required":["n"],"properties":{"a":{},"n":{"type":"integer"}}}`: `{"n":1}`,
	} {
		_, find := imported(t, documentOf(`"/x":{"post":{"requestBody":{"content":{"application/json":{`+media+`}}}}}`, ""))
		if got := string(find("post_x").Example.Body); got != want {
			t.Errorf("%s: got %s", media, got)
		}
	}
}

func TestGatewayNamesKeepTheirSlashes(t *testing.T) {
	_, find := imported(t, documentOf(`"/v1/{name=shelves/*}:move":{"get":{"operationId":"x"}}`, ""))
	if a := find("x"); a.Path != "/v1/{name}:move" || !a.Fields[0].LiteralSlash {
		t.Errorf("got %+v", a)
	}
}

func TestAPartialUpdateRequiresNoField(t *testing.T) {
	const body = `"requestBody":{"required":true,"content":{"application/json":{"schema":{"required":["a"],"properties":{"a":{},"b":{}}}}}}`
	_, find := imported(t, documentOf(`"/x":{"put":{"operationId":"x_update",`+body+`},"patch":{"operationId":"x_partial_update",`+body+`}}`, ""))
	in := registry.Input{Body: []byte(`{"b":1}`)}
	if whole, partial := find("x_update").Validate(in), find("x_partial_update").Validate(in); whole == nil || partial != nil {
		t.Error(whole, partial)
	}
}

func FuzzStripMarkup(f *testing.F) {
	f.Add("# A\n1. é_`b`_ **[c](http://d)**\n```\n<e>\n```\n| f |")
	f.Fuzz(func(t *testing.T, source string) {
		if text := stripMarkup(source); strings.Contains(text, "\n\n\n") || text != strings.TrimSpace(text) {
			t.Errorf("%q gives an empty paragraph: %q", source, text)
		}
	})
}
