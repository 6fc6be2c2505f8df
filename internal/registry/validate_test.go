package registry

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func sampleAction() *Action {
	return &Action{
		Summary: Summary{ID: "edit_task"}, Policy: Policy{Authority: AuthorityWrite, Mutates: true},
		Method: "PUT", Path: "/tasks/{id}/{file}", RequestEncoding: EncodingJSON, BodyRequired: true,
		Fields: []Field{
			{Group: GroupPath, Name: "id", Required: true},
			{Group: GroupPath, Name: "file", Required: true, AllowSlash: true},
			{Group: GroupQuery, Name: "limit", Flag: "limit"},
			{Group: GroupHeaders, Name: "If-Match", Flag: "if-match", Required: true},
			{Group: GroupBody, Name: "title", Flag: "title", Required: true},
			{Group: GroupBody, Name: "state", Flag: "state"},
			{Group: GroupBody, Name: "due", Flag: "due"},
			{Group: GroupBody, Name: "at", Flag: "at"},
			{Group: GroupBody, Name: "uid", Flag: "uid"},
			{Group: GroupBody, Name: "pin", Flag: "pin", Secret: true},
			{Group: GroupBody, Name: "steps", Flag: "steps"},
		},
		InputSchema: json.RawMessage(`{"properties":{
			"path":{"properties":{"id":{"type":"string"},"file":{"type":"string"}}},
			"query":{"properties":{"limit":{"type":"integer","format":"int64","minimum":1}}},
			"headers":{"properties":{"If-Match":{"type":"string"}}},
			"body":{"type":"object","additionalProperties":false,"required":["title"],"properties":{
				"title":{"type":"string","minLength":1,"maxLength":5},
				"state":{"type":"string","enum":["open","done"]},
				"due":{"type":["string","null"],"format":"date"},
				"at":{"type":"string","format":"date-time"},
				"uid":{"type":"integer","maximum":9007199254740992},
				"pin":{"type":"string","enum":["hunter1"]},
				"steps":{"type":"array","items":{"$ref":"#/$defs/Step"}}}}},
			"$defs":{"Step":{"type":"object","additionalProperties":false,"required":["name"],"properties":{
				"name":{"type":"string","pattern":"^[a-z]+$"},"key":{"type":"string","format":"uuid","writeOnly":true},
				"next":{"oneOf":[{"type":"null"},{"$ref":"#/$defs/Step"}]}}}}}`),
	}
}

// inputWith returns a valid input, with the groups that change contains replaced.
func inputWith(t testing.TB, change string) Input {
	t.Helper()
	groups := map[string]json.RawMessage{}
	for _, text := range []string{`{"path":{"id":"t1","file":"a/b"},"headers":{"If-Match":"\"1\""},"body":{"title":"Plan"}}`, "{" + change + "}"} {
		if err := json.Unmarshal([]byte(text), &groups); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := Marshal(groups)
	in, err := ParseInput([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestValidateAccepts(t *testing.T) {
	for _, change := range []string{
		`"headers":{"if-match":"x"}`,
		`"path":{"id":"..a","file":"/Bills/50% off #2; a+b?.txt"}`,
		`"query":{"limit":9223372036854775807}`,
		`"body":{"title":"ééééé","due":null,"uid":9007199254740992,"at":"2028-02-29T09:00:00.5+01:00"}`,
		`"body":{"ti\u0074le":"a","state":"d\u006fne","steps":[{"name":"a","next":{"name":"b","next":null}}]}`,
	} {
		if err := sampleAction().Validate(inputWith(t, change)); err != nil {
			t.Errorf("%s: %v", change, err)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	for change, want := range map[string]string{
		`"body":{"titel":"a"}`:                                   "body has no field \"titel\"\ndid you mean \"title\"?",
		`"body":{"limit":1}`:                                     `"limit" belongs in query`,
		`"query":{"limt":1}`:                                     `did you mean "limit"?`,
		`"body":{},"headers":{}`:                                 "missing headers.If-Match (--if-match) and body.title (--title)",
		`"body":[]`:                                              "body must be an object, not an array",
		`"body":null`:                                            "body cannot be null",
		`"body":{"title":7}`:                                     "body.title (--title) must be a string, not a number",
		`"body":{"title":null}`:                                  "body.title (--title) cannot be null",
		`"body":{"title":""}`:                                    "cannot be empty",
		`"body":{"title":"sixsix"}`:                              "at most 5 characters",
		`"body":{"state":"dnoe"}`:                                "must be \"open\" or \"done\", not \"dnoe\"\ndid you mean \"done\"?",
		`"body":{"state":"\u001b[2J"}`:                           `not "\x1b[2J"`,
		`"body":{"due":"2027-02-29"}`:                            "a real date",
		`"body":{"at":"2027-02-03T9:00:00Z"}`:                    "a real date and time",
		`"body":{"at":"2027-02-03T09:00:00"}`:                    "a real date and time",
		`"body":{"uid":9007199254740993}`:                        "at most 9007199254740992",
		`"body":{"uid":1.5}`:                                     "must be a whole number",
		`"body":{"uid":1e999999999}`:                             "body.uid",
		`"body":{"steps":[{"nmae":"a"}]}`:                        "body.steps[0] (--steps) has no field \"nmae\"\ndid you mean \"name\"?",
		`"body":{"steps":[{"name":"A"}]}`:                        "body.steps[0].name (--steps) must match ^[a-z]+$",
		`"body":{"steps":[{"name":"a","next":{}}]}`:              "missing body.steps[0].next.name",
		`"query":{"limit":0}`:                                    "query.limit (--limit) must be at least 1",
		`"query":{"limit":9223372036854775808}`:                  "fits in 64 bits",
		`"query":{"limit":null}`:                                 "cannot be null",
		`"headers":{"If-Match":"a\r\nX: b"}`:                     "control character",
		`"headers":{"If-Match":"a","if-match":"b"}`:              "given twice",
		`"headers":{"Authorization":"Bearer x"}`:                 `headers has no field "Authorization"`,
		`"path":{"id":""}`:                                       "path.id cannot be empty",
		`"path":{"id":"."}`:                                      `cannot be "." or ".."`,
		`"path":{"id":"\u002e."}`:                                `cannot be "." or ".."`,
		`"path":{"id":"a/b"}`:                                    `cannot hold "/"`,
		`"path":{"file":"/"}`:                                    "segment",
		`"path":{"file":"a//b"}`:                                 "segment",
		`"path":{"file":"//a"}`:                                  "segment",
		`"path":{"file":"a/../b"}`:                               "segment",
		`"path":{"file":"a/"}`:                                   "segment",
		`"path":{}`:                                              "missing path.id and path.file",
		`"body":{"title":"` + strings.Repeat("é", 60_000) + `"}`: "at most 5 characters",
	} {
		t.Run(change[:min(40, len(change))], func(t *testing.T) {
			wantFailure(t, sampleAction().Validate(inputWith(t, change)), failure.InvalidInput, want)
		})
	}
}

func TestAlternativesErrorListsTheAllowedTypes(t *testing.T) {
	action := &Action{
		RequestEncoding: EncodingJSON, Fields: []Field{{Group: GroupBody, Name: "rows", Flag: "rows", Type: TypeArray, Items: TypeArray}},
		InputSchema: json.RawMessage(`{"properties":{"body":{"properties":{"rows":{"items":{"items":
				{"anyOf":[{"type":["string","null"]},{"type":"number"},{"type":"string"}]}}}}}}}`),
	}
	wantFailure(t, action.Validate(Input{Body: json.RawMessage(`{"rows":[[["a"],["b"]]]}`)}), failure.InvalidInput,
		"body.rows[0][0] (--rows) must be a string or a number, not an array\neach --rows is one item")
}

func TestErrorsNeverRevealSecrets(t *testing.T) {
	for _, change := range []string{`"body":{"pin":"hunter2"}`, `"body":{"steps":[{"key":"hunter2"}]}`} {
		err := sampleAction().Validate(inputWith(t, change))
		wantFailure(t, err, failure.InvalidInput, "must be")
		if strings.Contains(fmt.Sprint(err, failure.From(err).Hint), "hunter2") {
			t.Errorf("%v repeats the secret", err)
		}
	}
}

func TestAbsentBody(t *testing.T) {
	action, in := sampleAction(), inputWith(t, "")
	in.Body = nil
	wantFailure(t, action.Validate(in), failure.InvalidInput, "missing body.title")
	if got := string(action.Body(in)); got != "{}" {
		t.Errorf("a required body is %q, want {}", got)
	}
	action.BodyRequired, action.Fields[4].Required = false, false
	if err := action.Validate(in); err != nil || action.Body(in) != nil {
		t.Errorf("an optional body is %q, %v", action.Body(in), err)
	}
	wantFailure(t, action.Validate(inputWith(t, `"body":{}`)), failure.InvalidInput, "missing body.title")
	action.RequestEncoding = ""
	wantFailure(t, action.Validate(inputWith(t, "")), failure.InvalidInput, "takes no body")
}

func TestDeepNestingIsRefused(t *testing.T) {
	deep := strings.Repeat(`{"name":"a","next":`, 5000) + "null" + strings.Repeat("}", 5000)
	wantFailure(t, sampleAction().Validate(inputWith(t, `"body":{"steps":[`+deep+`]}`)), failure.InvalidInput, "levels deep")
}

func BenchmarkValidate(b *testing.B) {
	action, in := sampleAction(), inputWith(b, `"query":{"limit":5},"body":{"title":"Plan","state":"open","due":"2027-01-02"}`)
	for b.Loop() {
		if err := action.Validate(in); err != nil {
			b.Fatal(err)
		}
	}
}
