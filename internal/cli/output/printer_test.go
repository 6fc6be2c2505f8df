package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func mustNew(t *testing.T, stdout, stderr io.Writer, o Options) *Printer {
	t.Helper()
	p, err := New(stdout, stderr, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPiped(t *testing.T) {
	const list = `{"items":[{"id":"a","size":9007199254740993,"tags":["x","y"],"owner":{"name":"owner"}},` +
		`{"id":"b","size":null,"a.b":"t\tu\nv"}],"next_cursor":null}`
	for _, c := range []struct {
		name, doc string
		options   Options
		columns   []string
		want      string
	}{
		{name: "JSON is exact", doc: ` {"z": 9007199254740993, "a": 1.10, "h": "<&>"}`, options: Options{JSON: true},
			want: `{"z":9007199254740993,"a":1.10,"h":"<&>"}` + "\n"},
		{name: "JSON escapes", doc: "\"\u009b\u202e\x7f\x9bé\"", options: Options{JSON: true}, want: `"\u009b\u202e\u007f` + "\ufffdé\"\n"},
		{name: "no content as JSON", options: Options{JSON: true}, want: "null\n"},
		{name: "no content"},
		{name: "jq", doc: list, options: Options{JQ: `.items[0] | .id, .size, .size+1, .tags`},
			want: "a\n9007199254740993\n9007199254740994\n[\"x\",\"y\"]\n"},
		{name: "jq keeps digits", doc: `[1.10,123456789012345678901234567890]`, options: Options{JQ: "."}, want: "[1.10,123456789012345678901234567890]\n"},
		{name: "jq strings are exact", doc: `"a\r\nb"`, options: Options{JQ: "."}, want: "a\r\nb\n"},
		{name: "jq has no environment", doc: `1`, options: Options{JQ: "env, $ENV"}, want: "{}\n{}\n"},
		{name: "jq halts", doc: `1`, options: Options{JQ: "., halt, ."}, want: "1\n"},
		{name: "default columns", doc: list, want: "a\t9007199254740993\t\nb\t\tt\\tu\\nv\n"},
		{name: "chosen columns", doc: list, columns: []string{"owner.name", "tags", "id"}, want: "owner\tx, y\ta\n\t\tb\n"},
		{name: "scalars", doc: `["a",1]`, want: "a\n1\n"},
		{name: "empty list", doc: `{"items":[]}`},
		{name: "object", doc: `{"id":"a","body":"one\r\n\ttwo\n","items":[{"n":1}],"p":{"q":[1,2],"r":{}},"made_at":"2027-01-02T03:04:05Z"}`,
			want: "id: a\nitems.0.n: 1\np.q: 1, 2\np.r:\nmade_at: 2027-01-02T03:04:05Z\n\none\n\ttwo\n"},
	} {
		var stdout, stderr bytes.Buffer
		err := mustNew(t, &stdout, &stderr, c.options).Result([]byte(c.doc), c.columns)
		if err != nil || stdout.String() != c.want || stderr.Len() > 0 {
			t.Errorf("%s: got %q, stderr %q, %v; want %q", c.name, &stdout, &stderr, err, c.want)
		}
	}
}

func TestValueAndRemarks(t *testing.T) {
	var stdout, stderr bytes.Buffer
	p := mustNew(t, &stdout, &stderr, Options{JSON: true})
	p.Chatter("routine")
	p.Notice("more at %s", "\x1b[2J")
	err := p.Value([]string{"<a>"}, nil)
	if err != nil || !p.Machine() || stdout.String() != "[\"<a>\"]\n" || stderr.String() != "more at \\x1b[2J\n" {
		t.Errorf("stdout %q, stderr %q, %v", &stdout, &stderr, err)
	}
}

func TestFilterFailures(t *testing.T) {
	for _, filter := range []string{".[", "nothing", "input", `import "a" as a; .`} {
		if _, err := New(io.Discard, io.Discard, Options{JQ: filter}); !failure.Is(err, failure.Usage) {
			t.Errorf("%s: got %v, want a usage failure", filter, err)
		}
	}
	err := mustNew(t, io.Discard, io.Discard, Options{JQ: ".a"}).Result([]byte("1"), nil)
	if !failure.Is(err, failure.Failed) || !strings.Contains(failure.From(err).Hint, "succeeded") {
		t.Errorf("got %v, want a failure that says the command succeeded", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err = mustNew(t, io.Discard, io.Discard, Options{JQ: "until(false; .)", Context: ctx}).Result([]byte("1"), nil)
	if !failure.Is(err, failure.Interrupted) {
		t.Errorf("got %v, want an interruption", err)
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	for _, o := range []Options{{}, {JSON: true}, {JQ: "repeat(1)"}} {
		if err := mustNew(t, closed, io.Discard, o).Result([]byte(`[{"a":1}]`), nil); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}

func TestFailure(t *testing.T) {
	f := failure.New(failure.Conflict, "two match\x1b[2J\nhint: forged").WithHint("choose <one>")
	f.HTTP = &failure.HTTP{Status: 409, Code: "ambiguous", Details: []byte(`{"hint":"h","candidates":["A > B","C, D"],"etag":"e"}`)}
	for asJSON, want := range map[bool]string{
		false: "calternal: two match\\x1b[2J\n  hint: forged\n  candidates:\n    A > B\n    C, D\n  etag: e\nhint: choose <one>\n",
		true: `{"version":1,"error":{"code":"conflict","message":"two match\u001b[2J\nhint: forged","hint":"choose <one>","exit_code":5,` +
			`"http":{"status":409,"code":"ambiguous","details":{"hint":"h","candidates":["A > B","C, D"],"etag":"e"},"retry_after":null,"body":null}}}` + "\n",
	} {
		var stderr bytes.Buffer
		if Failure(&stderr, f, 5, asJSON, nil); stderr.String() != want {
			t.Errorf("got %s\nwant %s", &stderr, want)
		}
	}
}

func TestShellQuote(t *testing.T) {
	for word, want := range map[string]string{
		"": "''", "https://a.example/b": "https://a.example/b", "a b": "'a b'", "it's": `'it'\''s'`, "$x": "'$x'", "~": "'~'", "=ls": "'=ls'",
	} {
		if got := ShellQuote(word); got != want {
			t.Errorf("ShellQuote(%q) = %s, want %s", word, got, want)
		}
	}
}

func FuzzNothingActsOnATerminal(f *testing.F) {
	f.Add("\x1b]52;c;eA==\a\r\u009b2J\u202e\x9b", uint8(30))
	f.Add("👨‍👩‍👧 計画計画計画計画 e\u0301\n", uint8(24))
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		object, _ := json.Marshal(map[string]any{"id": 1, "title": text, "body": text, "p": map[string]any{text: []string{text}}, text: text})
		for _, doc := range []string{string(object), "[" + string(object) + "]"} {
			for _, o := range []Options{{}, {JSON: true}, {JQ: ".."}} {
				var out bytes.Buffer
				p := mustNew(t, &out, &out, o)
				p.screen = screen{terminal: true, width: int(width) + 1}
				if err := p.Result([]byte(doc), nil); err != nil {
					t.Fatal(err)
				}
				if o.JSON {
					var got any
					_ = json.Unmarshal(out.Bytes(), &got)
					if again, _ := json.Marshal(got); !json.Valid(out.Bytes()) || validText(text) == text && string(again) != doc {
						t.Errorf("%s was printed as %s", doc, &out)
					}
				}
				Failure(&out, &failure.Error{Message: text, Hint: text, HTTP: &failure.HTTP{Details: object}}, 1, o.JSON, nil)
				got := strings.NewReplacer("\n", "", "\t", "").Replace(out.String())
				if strings.ContainsFunc(got, isControl) || validText(got) != got {
					t.Errorf("printed %q", &out)
				}
			}
		}
	})
}
