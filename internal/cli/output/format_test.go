package output

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func shaped(t *testing.T, o Options, docs ...string) string {
	t.Helper()
	var out strings.Builder
	p, err := New(&out, io.Discard, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, doc := range docs {
		if err := p.Result([]byte(doc), nil); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func TestShapedOutput(t *testing.T) {
	const page = ` {"n":1,"items":[{"a":{"b":-12345678901234567890.10},"l":[{"x":"p"},{"x":"q"}],"k.y":" =1"}],"next_cursor":"c"}`
	columns := []string{"a.b", "l.x", "l.1.x", "k.y"}
	const item = `{"a.b":-12345678901234567890.10,"l.x":["p","q"],"l.1.x":"q","k.y":" =1"}`
	const row = "-12345678901234567890.10,\"p, q\",q,' =1\n"
	for _, c := range []struct {
		options Options
		docs    []string
		want    string
	}{
		{Options{Columns: columns}, []string{page}, "-12345678901234567890.10\tp, q\tq\t =1\n"},
		{Options{Columns: columns, JSON: true}, []string{page}, `{"n":1,"items":[` + item + `],"next_cursor":"c"}` + "\n"},
		{Options{Columns: columns, Format: NDJSON}, []string{page, `{"items":null}`}, item + "\n"},
		{Options{Columns: columns, Format: CSV}, []string{page, page}, "a.b,l.x,l.1.x,k.y\n" + row + row},
		{Options{Columns: []string{"b"}}, []string{`{"a":1,"b":2}`}, "b: 2\n"},
		{Options{Format: CSV}, []string{`[{"=a":"-1"},{"b":{"c":[1]}}]`}, "'=a,b\n'-1,\n,\"{\"\"c\"\":[1]}\"\n"},
		{Options{Format: CSV}, []string{`["","@x",-1]`}, "value\n\"\"\n'@x\n-1\n"},
	} {
		if got := shaped(t, c.options, c.docs...); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.options, got, c.want)
		}
	}
}

func TestCSVEscapesFormulas(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("=+-@\t\n ,\"aé")
	for range 2000 {
		text := make([]rune, random.IntN(6))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		doc, _ := json.Marshal([]string{string(text)})
		rows, err := csv.NewReader(strings.NewReader(shaped(t, Options{Format: CSV}, string(doc)))).ReadAll()
		if err != nil || len(rows) != 2 || strings.TrimPrefix(rows[1][0], "'") != string(text) ||
			strings.IndexAny(strings.TrimSpace(rows[1][0]), "=+-@") == 0 {
			t.Fatalf("%q came back as %q, %v", string(text), rows, err)
		}
	}
}

func TestColumnsAgainstASchema(t *testing.T) {
	const schema = `{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"additionalProperties":false,"properties":{
		"title":{"type":"string"},"extra":{"type":"object"},"children":{"items":{"allOf":[{"$ref":"#/$defs/n"}]}}}}}}`
	for name, allowed := range map[string]bool{
		"title": true, "extra.any": true, "children.0.children.title": true,
		"titel": false, "title.x": false, "children.colour": false,
	} {
		p, _ := New(io.Discard, io.Discard, Options{Columns: []string{name}})
		if err := p.Expect([]json.RawMessage{[]byte(schema)}); (err == nil) != allowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAMisspeltColumnDoesNotLoseTheResult(t *testing.T) {
	var out strings.Builder
	p, _ := New(&out, io.Discard, Options{Columns: []string{"token", "titel"}})
	if err := p.Result([]byte(`{"token":"t","title":"x"}`), nil); err == nil || !strings.Contains(out.String(), "token: t") {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
