package generate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calternal/calternal/internal/registry"
)

const (
	everywhere  = `"credentials":["installation_bearer","browser_cookie"],"surfaces":["api","cli","mcp","webmcp"]`
	readPolicy  = `"authority":"read","scopes":["data"],"replay":"safe_read","mutates":false`
	writePolicy = `"authority":"write","scopes":["data"],"replay":"never","mutates":true`

	listTasks = `{"operationId":"list_tasks","tags":["tasks"],"summary":"List Tasks","x-calternal-verb":"list",
		"x-calternal-policy":{` + readPolicy + `,"fresh_auth":false,` + everywhere + `},"x-calternal-columns":["title"],
		"parameters":[{"$ref":"#/components/parameters/Cursor"},
			{"name":"state","in":"query","explode":true,"schema":{"type":"array","items":{"$ref":"#/components/schemas/State"}}}],
		"responses":{"200":{"content":{"application/json":{"schema":{"type":"object","properties":{
			"items":{"type":"array","items":{"$ref":"#/components/schemas/Task"}},"next_cursor":{"type":["string","null"]}}}}}}}}`

	fixture = `{"openapi":"3.1.0","tags":[{"name":"tasks","description":"Things to do"}],"paths":{
	"/tasks":{"get":` + listTasks + `},
	"/lists/{list}/tasks/{id}":{"parameters":[{"name":"id","in":"path","schema":{"type":"string"}}],
		"put":{"operationId":"edit_task","tags":["tasks"],"summary":"Edit a Task","x-calternal-verb":"edit",
		"x-calternal-policy":{` + writePolicy + `,"fresh_auth":true,` + everywhere + `},
		"parameters":[{"name":"If-Match","in":"header","required":true,"example":"7","schema":{"type":"string"}},
			{"name":"title","in":"query","schema":{"type":"boolean","default":false}},
			{"name":"list","in":"path","x-calternal-allow-slash":true,"schema":{"type":"string"}}],
		"requestBody":{"required":true,"content":{"application/json":{"schema":{"$ref":"#/components/schemas/Task"}}}},
		"responses":{"204":{}}}}},
	"components":{"parameters":{"Cursor":{"name":"cursor","in":"query","schema":{"type":"string"}}},"schemas":{
		"State":{"type":"string","enum":["open","done"],"description":"A state"},
		"Login":{"type":"object","properties":{"password":{"type":"string","writeOnly":true}}},
		"Task":{"type":"object","additionalProperties":false,"required":["title"],"properties":{
			"title":{"type":"string","examples":["Plan"]},
			"state":{"oneOf":[{"type":"null"},{"$ref":"#/components/schemas/State"}]},
			"dueDate":{"type":["string","null"],"format":"date"},
			"was":{"$ref":"#/components/schemas/State","description":"The state\nbefore"},
			"uid":{"type":"integer","maximum":9007199254740993},
			"extra":{"examples":[{"$ref":"not a reference"}]},
			"next":{"$ref":"#/components/schemas/Next"}}},
		"Next":{"type":"array","items":{"$ref":"#/components/schemas/Task"}}}}}`
)

// sources gives the fixture, with each pair's first text replaced by its second.
func sources(pairs ...string) Sources {
	edit := func(text string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(text)) }
	return Sources{
		OpenAPI:   edit(fixture),
		Policy:    edit(`{"version":1,"operations":{"list_tasks":{` + readPolicy + `},"edit_task":{` + writePolicy + `}}}`),
		Authority: edit(`{"version":1,"operations":{"edit_task":{"reason":"It cannot be undone","fresh_auth":true}}}`),
		Overrides: edit(`{"operations":{"edit_task":{"name":"change_task","help":"Change a Task","aliases":["put_task"]}},"version":1}`),
	}
}

func generated(t *testing.T, from Sources, name string) *registry.Action {
	t.Helper()
	data, err := Registry(from)
	if err != nil {
		t.Fatal(err)
	}
	r, err := registry.Parse(string(data))
	if err != nil {
		t.Fatal(err)
	}
	action, err := r.Action(name)
	if err != nil {
		t.Fatal(err)
	}
	return action
}

func TestFieldsAndExample(t *testing.T) {
	action := generated(t, sources(), "put_task")
	states := []string{"open", "done"}
	want := []registry.Field{
		{Group: "path", Name: "list", Type: "string", Required: true, AllowSlash: true},
		{Group: "path", Name: "id", Type: "string", Required: true},
		{Group: "query", Name: "title", Flag: "query-title", Type: "boolean", Default: "false"},
		{Group: "headers", Name: "If-Match", Flag: "if-match", Type: "string", Required: true},
		{Group: "body", Name: "title", Flag: "body-title", Type: "string", Required: true},
		{Group: "body", Name: "state", Flag: "state", Type: "string", Enum: states, Nullable: true, Help: "A state"},
		{Group: "body", Name: "dueDate", Flag: "due-date", Type: "string", Nullable: true},
		{Group: "body", Name: "was", Flag: "was", Type: "string", Enum: states, Help: "The state before"},
		{Group: "body", Name: "uid", Flag: "uid", Type: "integer"},
		{Group: "body", Name: "extra", Flag: "extra", Type: "json", Nullable: true},
		{Group: "body", Name: "next", Flag: "next", Type: "array", Items: "object"},
	}
	summary := registry.Summary{ID: "edit_task", Name: "change_task", Aliases: []string{"put_task"}, Area: "tasks", Verb: "edit", Help: "Change a Task"}
	example, _ := json.Marshal(action.Example)
	if diff := cmp.Diff(want, action.Fields) + cmp.Diff(summary, action.Summary) +
		cmp.Diff(`{"path":{"id":"ID","list":"LIST"},"headers":{"If-Match":"7"},"body":{"title":"Plan"}}`, string(example)); diff != "" {
		t.Error(diff)
	}
	if !action.FreshAuth || action.Paged || action.ResponseEncoding != registry.EncodingEmpty || !bytes.Contains(action.InputSchema, []byte("9007199254740993")) {
		t.Errorf("got %+v", action)
	}
}

func TestList(t *testing.T) {
	action := generated(t, sources(), "list_tasks")
	if !action.Paged || !slices.Equal(action.Columns, []string{"title"}) || !slices.Equal(action.Fields[1].Enum, []string{"open", "done"}) {
		t.Errorf("got %+v", action)
	}
}

func TestFieldThatHoldsASecretIsSecret(t *testing.T) {
	for _, field := range generated(t, sources(`"extra":{`, `"extra":{"$ref":"#/components/schemas/Login",`), "edit_task").Fields {
		if want := field.Name == "extra" || field.Name == "next"; field.Secret != want {
			t.Errorf("%s: secret is %v", field.Name, field.Secret)
		}
	}
}

func TestRecursiveSchemaIsSelfContained(t *testing.T) {
	action := generated(t, sources(), "edit_task")
	if bytes.Contains(action.InputSchema, []byte("#/components")) {
		t.Errorf("the schema refers outside itself: %s", action.InputSchema)
	}
	in := action.Example
	in.Body = json.RawMessage(`{"title":"a","next":[{"title":"b","next":[{"title":"c","state":"opne"}]}]}`)
	if err := action.Validate(in); err == nil || !strings.Contains(err.Error(), "body.next[0].next[0].state (--next) must be") {
		t.Errorf("got %v", err)
	}
}

func TestSchemasThatDoubleStaySmall(t *testing.T) {
	chain := `"Login":{`
	for i := range 60 {
		chain += fmt.Sprintf(`"properties":{"a":{"$ref":"#/components/schemas/L%d"},"b":{"$ref":"#/components/schemas/L%[1]d"}}},"L%[1]d":{`, i)
	}
	action := generated(t, sources(`"Login":{`, chain, `"extra":{`, `"extra":{"$ref":"#/components/schemas/Login",`), "edit_task")
	if len(action.InputSchema) > 1<<20 {
		t.Errorf("the schema takes %d bytes", len(action.InputSchema))
	}
}

func TestSameSourcesGiveTheSameBytes(t *testing.T) {
	want, err := Registry(sources())
	if err != nil {
		t.Fatal(err)
	}
	saved := sources("\n", "\r\n", `":{`, "\" :\r\n {")
	saved.Policy = append([]byte("\ufeff"), saved.Policy...)
	if got, err := Registry(saved); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestGenerationFails(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"operationId":"list_tasks"`, `"operationId":"find_tasks"`, "find_tasks (GET /tasks) is not declared"},
		{`"operationId":"list_tasks"`, `"operationId":"find_tasks"`, `action-policy.json: unknown operation "list_tasks"`},
		{`"operationId":"list_tasks",`, ``, "has no operationId"},
		{`"edit_task":{"reason"`, `"gone":{"reason"`, `action-authority.json: unknown operation "gone"`},
		{`"edit_task":{"name"`, `"gone":{"name"`, `action-overrides.json: unknown operation "gone"`},
		{`"help":`, `"scopes":[],"help":`, `unknown key "scopes"`},
		{`"help":`, `"method":"GET","help":`, `unknown key "method"`},
		{`"version":1}`, `"version":3}`, "has version 3"},
		{`"reason":"It cannot be undone"`, `"reason":""`, "give the reason"},
		{`"reason":`, `"scopes":["admin"],"reason":`, "set enforce_scopes"},
		{`,"mutates":false`, ``, "declare authority, scopes, replay and mutates"},
		{`["data"]`, `["date"]`, `unknown scope "date"`},
		{`"mutates":false}`, `"mutates":false,"credentials":[]}`, "a public operation"},
		{`"never"`, `"safe_read"`, "the method is PUT"},
		{`"mutates":true`, `"mutates":false`, "mutates must be true for a PUT"},
		{`"authority":"write"`, `"authority":"read"`, "authority is read, but"},
		{writePolicy + `}`, strings.Replace(writePolicy, "write", "credential", 1) + `,"surfaces":["mcp"]}`, "never offered to agents"},
		{`"fresh_auth":true,`, `"fresh_auth":false,`, "x-calternal-policy differs from the declarations: fresh_auth must be true"},
		{`"fresh_auth":true,`, `"fresh_auth":true,"other":1,`, "it has an unknown key"},
		{`"x-calternal-verb":"edit"`, `"x-calternal-verb":"list"`, `both have the command "tasks list"`},
		{`"x-calternal-verb":"edit"`, `"x-calternal-verb":"Edit it"`, "x-calternal-verb must be"},
		{`"put_task"`, `"list_tasks"`, `both have the name "list_tasks"`},
		{`"put_task"`, `"list"`, `both have the command "tasks list"`},
		{`"put_task"`, `"--put"`, "must be letters"},
		{`"/tasks":{`, `"/tasks":{"options":` + listTasks + `,`, "list_tasks and list_tasks both have"},
		{`["tasks"]`, `["run"]`, "would hide 'calternal action run'"},
		{`"List Tasks"`, `""`, "must be one line"},
		{`"uid"`, `"confirm"`, "body.confirm would take the reserved flag --confirm"},
		{`"uid"`, `"ca_file"`, "reserved flag --ca-file"},
		{`"uid"`, `"due_date"`, "would share the flag --body-due-date"},
		{`["Plan"]`, `[7]`, "the example does not validate: body.title"},
		{`"explode":true`, `"explode":false`, "with explode"},
		{`"in":"header"`, `"in":"cookie"`, "use path, query or header"},
		{`/tasks/{id}`, `/tasks/{id}/{more}`, "one parameter declared for each"},
		{`/tasks/{id}`, `/tasks`, `"id" is not in the route`},
		{`["title"],` + "\n", `["titel"],`, "not a field of the result"},
		{`application/json`, `multipart/form-data`, "an action cannot send"},
		{`"204"`, `"404"`, "no successful response"},
		{`schemas/Next`, `schemas/Gone`, "leads nowhere"},
		{`#/components/schemas/Next`, `other.json`, "not within the document"},
		{`"Next":{`, `"Next":{"$ref":"#/components/schemas/Next",`, "leads back to itself"},
		{`"3.1.0"`, `"3.0.3"`, "not OpenAPI 3.1"},
		{`"openapi":`, `"openapi":1,"openapi":`, "is repeated"},
	} {
		if data, err := Registry(sources(c.old, c.replacement)); data != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %.40s: got %v, want %q", c.replacement, c.old, err, c.want)
		}
	}
}

func TestAuthorityOnlyAdds(t *testing.T) {
	policies, err := ParseDeclarations(
		[]byte(`{"version":1,"operations":{"mint":{"authority":"credential","scopes":["data"],"fresh_auth":true,"replay":"never","mutates":true}}}`),
		[]byte(`{"version":1,"operations":{"mint":{"scopes":["account","data"],"fresh_auth":false,"enforce_scopes":true,"reason":"It mints"}}}`))
	want := registry.Policy{
		Authority: "credential", Scopes: []registry.Scope{"data", "account"}, FreshAuth: true, Replay: "never", Mutates: true,
		Credentials: []registry.Credential{"installation_bearer", "browser_cookie"}, Surfaces: []registry.Surface{"api", "cli"},
	}
	if diff := cmp.Diff(want, policies["mint"]); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func FuzzRegistry(f *testing.F) {
	f.Add([]byte(fixture))
	f.Fuzz(func(t *testing.T, openAPI []byte) {
		from := sources()
		from.OpenAPI = openAPI
		if _, err := Registry(from); err != nil {
			return
		}
		action := generated(t, from, "edit_task")
		if err := action.Validate(action.Example); err != nil {
			t.Error(err)
		}
	})
}

// BenchmarkRegistry reads about 12 MB: 1,200 operations, each with its own schema.
func BenchmarkRegistry(b *testing.B) {
	var paths, policies, properties string
	for i := range 100 {
		properties += fmt.Sprintf(`"field%d":{"type":"string","description":"%s"},`, i, strings.Repeat("words ", 8))
	}
	var schemas strings.Builder
	for i := range 1200 {
		rename := strings.NewReplacer(`"list_tasks"`, fmt.Sprintf(`"list%d"`, i), `"list"`, fmt.Sprintf(`"list%d"`, i), `/Task"`, fmt.Sprintf(`/T%d"`, i))
		paths += fmt.Sprintf(`"/t%d":{"get":%s},`, i, rename.Replace(listTasks))
		policies += fmt.Sprintf(`"list%d":{%s},`, i, readPolicy)
		fmt.Fprintf(&schemas, `"T%d":{"properties":{%s"title":{"$ref":"#/components/schemas/State"}}},`, i, properties)
	}
	from := sources(`"paths":{`, `"paths":{`+paths, `"schemas":{`, `"schemas":{`+schemas.String(), `"list_tasks":{`, policies+`"list_tasks":{`)
	b.SetBytes(int64(len(from.OpenAPI)))
	for b.Loop() {
		if _, err := Registry(from); err != nil {
			b.Fatal(err)
		}
	}
}
