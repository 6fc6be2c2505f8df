package registry

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func renameSheet(g Gateway) Action {
	g.Name, g.Scope = "arinova.sheet.rename", "sheet:write"
	return Action{
		Summary: Summary{ID: "rename"}, RequestEncoding: EncodingJSON,
		Policy: Policy{Authority: AuthorityWrite, Mutates: true, Credentials: []Credential{CredentialBearer}, Gateway: &g},
		Fields: []Field{
			{Group: GroupPath, Name: "id", Required: true}, {Group: GroupHeaders, Name: "If-Match"}, {Group: GroupBody, Name: "new_name", Required: true},
		},
		InputSchema: json.RawMessage(`{"properties": {"path": {"properties": {"id": {"type": "string"}}},
			"headers": {"properties": {"If-Match": {"type": "string"}}}, "body": {"properties": {"new_name": {"type": "string"}}}}}`),
	}
}

func flatRename(t testing.TB) *Flat {
	flats, err := flatten([]Action{renameSheet(Gateway{Resource: "workbookId", MaxBytes: 100})})
	if err != nil {
		t.Fatal(err)
	}
	return flats["arinova.sheet.rename"]
}

func TestArgumentsFillTheirGroups(t *testing.T) {
	flat := flatRename(t)
	in, err := flat.Input([]byte(`{"newName": "Q3", "workbookId": "w", "ifMatch": "1"}`))
	if got, _ := json.Marshal(in); err != nil || string(got) != `{"path":{"id":"w"},"headers":{"If-Match":"1"},"body":{"new_name":"Q3"}}` {
		t.Errorf("got %s, %v", got, err)
	}
	for arguments, want := range map[string]string{
		`{}`:                              "missing newName and workbookId",
		`{"id": "w"}`:                     `arguments has no field "id"`,
		`{"newName": 1}`:                  "arguments.newName must be a string",
		`{"newName": "a", "newName": ""}`: "is repeated",
		`[]`:                              "must be an object",
		strings.Repeat(" ", 99) + `{}`:    "the limit is 100",
	} {
		_, err := flat.Input([]byte(arguments))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrMissingArgument) != (arguments == `{}`) {
			t.Errorf("%s gave %v, want %s", arguments, err, want)
		}
	}
}

func TestFlatAgreesWithFlats(t *testing.T) {
	actions, err := Embedded()
	if err != nil {
		t.Fatal(err)
	}
	flats, err := actions.Flats()
	if err != nil || len(flats) == 0 {
		t.Fatalf("%d flat actions: %v", len(flats), err)
	}
	for name, flat := range flats {
		if found, err := actions.Flat(name); found == nil || found.ID != flat.ID {
			t.Errorf("%s gave %v, %v", name, found, err)
		}
	}
	if found, err := actions.Flat("arinova.doc.get"); found != nil || err != nil {
		t.Errorf("part of a name gave %v, %v", found, err)
	}
}

func TestInvalidGatewaysAreRefused(t *testing.T) {
	for want, g := range map[string]Gateway{
		"only for a read":           {Public: true},
		"needs gateway.resource":    {Confirm: "get"},
		"can only be strict":        {Drift: DriftStrict},
		"not the ID of a flat read": {Confirm: "rename", Resource: "workbookId"},
		"which the route lacks":     {Arguments: map[string]string{"name": "body.name"}},
		"are both the argument":     {Arguments: map[string]string{"newName": "path.id"}},
	} {
		action := renameSheet(g)
		_, err := flatten([]Action{action})
		if err = errors.Join(err, action.Check("POST")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %s", g, err, want)
		}
	}
	minting := renameSheet(Gateway{})
	if minting.Authority = AuthorityCredential; minting.Check("POST") == nil {
		t.Error("an action with credential authority can be flat")
	}
}

func FuzzFlatInput(f *testing.F) {
	flat := flatRename(f)
	f.Add([]byte(`{"newName": "Q3", "workbookId": "w"}`))
	f.Add([]byte(`{"newName": null, "workbookId": "../x", "ifMatch": "a\n"}`))
	f.Fuzz(func(t *testing.T, arguments []byte) {
		in, err := flat.Input(arguments)
		if err == nil && flat.Validate(in) != nil || err != nil && !failure.Is(err, failure.InvalidInput) {
			t.Errorf("%q gave %+v, %v", arguments, in, err)
		}
	})
}
