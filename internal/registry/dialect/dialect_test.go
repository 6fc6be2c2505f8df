package dialect

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

func read(t *testing.T, document string) gjson.Result {
	t.Helper()
	out, err := Read([]byte(document))
	if err != nil || !jsontext.Value(out).IsValid() {
		t.Fatalf("got %.300s, %v", out, err)
	}
	return gjson.ParseBytes(out)
}

func TestOpenAPI3JSONIsNotCopied(t *testing.T) {
	for _, document := range []string{`{"openapi":"3.0.3"}`, "\n" + `{"info":{"openapi":"4"}, "openapi": "3.2.0"}`} {
		in := []byte(document)
		if out, err := Read(in); err != nil || &out[0] != &in[0] || len(out) != len(in) {
			t.Errorf("%s gave %s, %v", in, out, err)
		}
	}
}

func TestEquivalentYAMLGivesTheSameJSON(t *testing.T) {
	for _, document := range []string{
		"openapi: 3.1\npaths: {}\n",
		"# A comment\r\n---\r\nopenapi: 3.1\r\npaths: {}\r\n---\r\n",
		"%YAML 1.1\n---\nopenapi: 3.1\npaths: {}\n...\n",
		"%YAML 1.2\n---\nopenapi: 3.1\npaths: {}\n",
		"{openapi: 3.1, paths: {}}",
	} {
		if got := read(t, document).Raw; got != `{"openapi":3.1,"paths":{}}` {
			t.Errorf("%q gave %s", document, got)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	registry, err := os.ReadFile("../../../contracts/actions.json")
	if err != nil {
		t.Fatal(err)
	}
	for document, want := range map[string]string{
		" \n":                               "is empty; give",
		"\n<!doctype html><title>x</title>": "a web page",
		"404 page not found":                "not an OpenAPI document; give",
		`[{"openapi":"3.0.0"}]`:             "not an OpenAPI document; give",
		`{"message":"Not Found"}`:           `no "openapi" or "swagger" version`,
		string(registry):                    "use it with --registry",
		"openapi: 4.0.0":                    `openapi version "4.0.0" is not supported`,
		`{"openapi":"30.1\u001b"}`:          `"30.1\x1b"`,
		`{"swaggerVersion":"1.2"}`:          `"1.2" is not supported`,
		"paths: {}":                         "does not say its version",
		"{\"swagger\":\"2.0\",\n\"a\":[":    "line 2 of the JSON",
		"openapi: 3.0.0\ninfo:\n\ttitle: x": "line 3 of the YAML",
		"openapi: 3.0.0\n---\na: 1":         "second YAML document starts on line 3",
		`{"swagger":"2.0","a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}": "nested more than 256",
	} {
		if _, err := Read([]byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q gave %v, want %q", document, err, want)
		}
	}
}

func TestCorpusKeepsEveryOperationAndReference(t *testing.T) {
	corpus := os.Getenv("CALTERNAL_TEST_CORPUS")
	if corpus == "" {
		t.Skip("CALTERNAL_TEST_CORPUS is not set")
	}
	for _, name := range []string{"gotify.swagger.json", "komga.json", "memos.yaml", "tus.yaml"} {
		in, err := os.ReadFile(filepath.Join(corpus, "openapi", name))
		if err != nil {
			t.Fatal(err)
		}
		out := read(t, string(in)).Raw
		for _, word := range []string{"operationId", "responses"} {
			if got, want := strings.Count(out, word), bytes.Count(in, []byte(word)); got != want {
				t.Errorf("%s has %s %d times, want %d", name, word, got, want)
			}
		}
		for _, rest := range strings.Split(out, `"$ref":"#/`)[1:] {
			ref, _, _ := strings.Cut(rest, `"`)
			if !gjson.Get(out, strings.ReplaceAll(gjson.Escape(ref), `\/`, ".")).Exists() {
				t.Errorf("%s: %s leads nowhere", name, ref)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("openapi: 3.0.0\na: &a {200: .5}\nb: {<<: *a}")
	f.Add(`{"swagger":"2.0","paths":{"/":{"get":{"parameters":[{"$ref":"#/paths"}]}}}}`)
	for _, c := range swaggerCases() {
		f.Add("swagger: '2.0'\n" + c.document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		out, err := Read([]byte(document))
		if err != nil || string(out) == document {
			return
		}
		if !jsontext.Value(out).IsValid() {
			t.Fatalf("invalid JSON: %s", out)
		}
		if again, err := Read(out); err != nil || !bytes.Equal(again, out) {
			t.Fatalf("%s read again gave %s, %v", out, again, err)
		}
	})
}
