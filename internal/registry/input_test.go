package registry

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func TestParseInputRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                              "empty",
		`req.json`:                         "--input @req.json",
		`{path:{id:n1}}`:                   "--input-file",
		`'{"path":{}}'`:                    "--input-file",
		`{\"path\":{}}`:                    "--input-file",
		"{\r\n  \"body\": {\"é\": x}\r\n}": "line 2, column 17",
		`{"body":{"a":1,"\u0061":2}}`:      `the key "a" is repeated`,
		`{"body":{"a":"` + "\xff" + `"}}`:  "UTF-8",
		`{"body":{"a":"\ud800"}}`:          "surrogate",
		`{"body":{"a":1}`:                  "ends too soon",
		`{} {}`:                            "line 1, column 4",
		`[]`:                               "must be an object, not an array",
		`{"header":{}}`:                    `did you mean "headers"?`,
		`{"title":"Plan"}`:                 `"body": {...}`,
		`{"path":"n1"}`:                    "path must be an object, not a string",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := ParseInput([]byte(text))
			wantFailure(t, err, failure.InvalidInput, want)
		})
	}
}

func TestSetKeepsEverythingElse(t *testing.T) {
	in, err := ParseInput([]byte(`{"headers":{"if-match":"old"},"body":{"z":9007199254740993,"ti\u0074le":"old","a":{"b":1.10}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		field Field
		value string
	}{
		{Field{Group: GroupHeaders, Name: "If-Match"}, `"new"`},
		{Field{Group: GroupBody, Name: "title"}, `"<new>"`},
		{Field{Group: GroupBody, Name: "a.b"}, `null`},
		{Field{Group: GroupQuery, Name: "limit"}, `0`},
	} {
		if err := in.Set(c.field, json.RawMessage(c.value)); err != nil {
			t.Fatal(err)
		}
	}
	const want = `{"query":{"limit":0},"headers":{"If-Match":"new"},"body":{"z":9007199254740993,"title":"<new>","a":{"b":1.10},"a.b":null}}`
	if got, _ := Marshal(in); string(got) != want || in.size() != len(want) {
		t.Errorf("got %s, counted as %d bytes; want %s", got, in.size(), want)
	}
	title := Field{Group: GroupBody, Name: "title"}
	wantFailure(t, in.Set(title, json.RawMessage(`1,"admin":true`)), failure.InvalidInput, "not valid JSON")
	in.Body = json.RawMessage(`[]`)
	wantFailure(t, in.Set(title, json.RawMessage(`1`)), failure.InvalidInput, "an array, not an object")
}

func TestSizeLimitIsTheSameForJSONAndFields(t *testing.T) {
	action := Action{RequestEncoding: EncodingJSON}
	for _, over := range []int{0, 1} {
		value := `"` + strings.Repeat("x", MaxInput+over-len(`{"body":{"a":""}}`)) + `"`
		_, parsed := ParseInput([]byte(`{"body":{"a":` + value + `}}`))
		var in Input
		if err := in.Set(Field{Group: GroupBody, Name: "a"}, json.RawMessage(value)); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{parsed, action.Validate(in)} {
			if over > 0 {
				wantFailure(t, err, failure.InvalidInput, "128 KiB")
			} else if err != nil {
				t.Errorf("at the limit: %v", err)
			}
		}
	}
}

func FuzzInput(f *testing.F) {
	f.Add(`{"path":{"id":"t1","file":"a/b"},"headers":{"If-Match":"1"},"body":{"title":"a","at":"2027-01-02T03:04:05Z","steps":[{"name":"a","next":null}]}}`)
	f.Add(`{"query":{"limit":1e3},"body":{"uid":-0.0}}`)
	f.Add("\x1b[2J.json")
	f.Add("a\rb.json")
	action := sampleAction()
	f.Fuzz(func(t *testing.T, text string) {
		in, err := ParseInput([]byte(text))
		if err == nil {
			if !json.Valid([]byte(text)) {
				t.Fatal("invalid JSON was accepted")
			}
			if in.Set(action.Fields[5], json.RawMessage(`"open"`)) == nil && CheckJSON(in.Body) != nil {
				t.Fatalf("Set made %s", in.Body)
			}
			err = action.Validate(in)
		}
		if err != nil && (!failure.Is(err, failure.InvalidInput) || strings.ContainsAny(err.Error()+failure.From(err).Hint, "\x1b\r\n")) {
			t.Errorf("got %q", err)
		}
	})
}
