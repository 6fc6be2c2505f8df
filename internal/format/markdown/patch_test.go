package markdown

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSetPropertiesSplices(t *testing.T) {
	const others = "due: 2027-02-03 # firm\ncode: 0042\n\n# links\nsee: \"[[Shed]]\"\n"
	for _, c := range []struct{ name, yaml, patch, want string }{
		{"replace", "state: open\n" + others, `{"state":"done"}`, "state: done\n" + others},
		{"add in order", others, `{"z":1.10,"a":[]}`, others + "z: 1.10\na: []\n"},
		{"remove", "a: 1 # mine\n# next\nb: 2\n", `{"a":null,"absent":null}`, "# next\nb: 2\n"},
		{"remove a block", "a:\n- 1\n- k: |\n    # text\n# next\nb: 2\n", `{"a":null}`, "# next\nb: 2\n"},
		{"same value", "a: >-\n  x\nb: 0042\n", `{"a":"\u0078","b":"0042"}`, "a: >-\n  x\nb: 0042\n"},
		{"spacing and comment", "é:   ü  # c\n", `{"é":2}`, "é:   2  # c\n"},
		{"date", "due: 2027-02-03 # firm\n", `{"due":"2027-03-04"}`, "due: 2027-03-04 # firm\n"},
		{"quotes", "a: 'x'\nb: \"x # y\" # c\n", `{"a":"it's","b":"z"}`, "a: 'it''s'\nb: \"z\" # c\n"},
		{"misread strings", "", `{"a":"no","b":"0042","c":"[[Shed]]","d":"x: y","1":"x\n---\n"}`,
			"a: \"no\"\nb: \"0042\"\nc: \"[[Shed]]\"\nd: \"x: y\"\n\"1\": \"x\\n---\\n\"\n"},
		{"empty value", "a: # c\nb:\n", `{"a":1,"b":2}`, "a: 1 # c\nb: 2\n"},
		{"folded plain", "a: one\n  two # c\nb: 2\n", `{"a":1}`, "a: 1 # c\nb: 2\n"},
		{"literal", "a: | # c\n  one\n\n  # two\n\nb: 2\n", `{"a":1}`, "a: 1 # c\n\nb: 2\n"},
		{"scalar to list", "a: 1 # c\n", `{"a":["x",{"k":"y,z"}]}`, "a: # c\n  - x\n  - {k: \"y,z\"}\n"},
		{"list to scalar", "a: # c\n  - x\nb: 2\n", `{"a":1}`, "a: 1 # c\nb: 2\n"},
		{"bracketed list", "a: [x,\n  \"]\", ] # c\n", `{"a":["p","q"]}`, "a: [p, q] # c\n"},
		{"list items", "a:\n- 'x' # one\n# two\n- w\n- gone\n", `{"a":["new","x","w"]}`, "a:\n- new\n- 'x' # one\n# two\n- w\n"},
		{"object entries", "a:\n    p: 0042 # c\n    q: 1\n", `{"a":{"p":"0042","q":2}}`, "a:\n    p: 0042 # c\n    q: 2\n"},
		{"indented", "  a: 1\n", `{"b":2}`, "  a: 1\n  b: 2\n"},
		{"alias and tag", "a: &x 1\nb: *x\nc: !!str 2\n", `{"b":2,"c":3}`, "a: &x 1\nb: 2\nc: 3\n"},
		{"braces", "{\"a\": 1, b: 2}\n", `{"a":[3],"c":4}`, "{\"a\": [3], b: 2, c: 4}\n"},
		{"empty braces", "{}\n", `{"a":1,"b":2}`, "{a: 1, b: 2}\n"},
	} {
		got, err := parse(withYAML(c.yaml)).SetProperties([]byte(c.patch))
		if err != nil || string(got) != withYAML(c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, withYAML(c.want))
		}
	}
}

func TestSetPropertiesCreatesFrontmatterOnlyWhenNeeded(t *testing.T) {
	for patch, want := range map[string]string{
		`{"a":1}`:    "\ufeff---\r\na: 1\r\n---\r\ntext\r\n",
		`{"a":null}`: "\ufefftext\r\n",
	} {
		if got, err := parse("\ufefftext\r\n").SetProperties([]byte(patch)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", patch, got, err, want)
		}
	}
}

func TestSetPropertiesRefuses(t *testing.T) {
	d := parse(withYAML("a: &x 1\nb: *x\n"))
	_, err := d.SetProperties([]byte(`{"a":2}`))
	wantError(t, err, ErrMalformed, "alias")
	for patch, mention := range map[string]string{
		``: "JSON object", `null`: "JSON object", `[]`: "JSON object", `{"c":1,"c":2}`: "repeats",
		`{"c":"` + strings.Repeat("x", MaxFrontmatter) + `"}`:             "256 KiB",
		`{"` + strings.Repeat("x", 2000) + `":1}`:                         "longer",
		`{"c":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + `}`: "nested",
	} {
		_, err := d.SetProperties([]byte(patch))
		wantError(t, err, ErrInvalid, mention)
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// Every spelling of a value can be replaced or removed between any neighbours,
// whose bytes stay, and an independent reading agrees on the new value.
func TestSetPropertiesOnRandomFrontmatter(t *testing.T) {
	spellings := []string{
		"", " ~", " é ü", " a#b # c", " one\n  two", "\n  below", " 'it''s # x'", " \"a\\\"\n  b\" # c", " []", " {}",
		" [a, [b], {c: d}, e: f, ] # c", " [ # c\n  a, # d\n  ]", " {a, b: }", " |\n  x\n\n  # y", " >- # c\n  x\n  y", " |",
		"\n- a\n-\n- - b", " # c\n  - k: v\n    l:", "\n  k:\n    - x # c\n  l: 'y'", " !!str 1", " ! 'x'", " &n [1]", " &m\n  - 1",
		" !!map\n  k: v", " \"a\u2028b\"", "\t1",
	}
	values := []string{
		`null`, `true`, `12`, `""`, `"text"`, `"a: b"`, `"a #b"`, `" x "`, `"- x"`, `"2027-02-03"`, `"l1\nl2\n"`, `"\u001b\u0085\u2028\ufeff"`,
		`"true"`, `[]`, `{}`, `["a",null,"b, c",["d"]]`, `{"k":"v","l":{"?":"x:"}}`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		gap := func() string { return pick(random, []string{"", "\n", "# note\n"}) }
		above, below := "a:"+pick(random, spellings)+"\n"+gap(), gap()+"c:"+pick(random, spellings)+"\n"
		text, value := above+"b:"+pick(random, spellings)+"\n"+below, pick(random, values)
		edited, err := parse(withYAML(text)).SetProperties([]byte(`{"b":` + value + `}`))
		if err != nil {
			t.Fatalf("setting b to %s in %q: %v", value, text, err)
		}
		got := Parse(edited).yaml
		var read struct{ B any }
		var want any
		if err := yaml.Unmarshal([]byte(got), &read); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal([]byte(value), &want); err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(got, above) || !strings.HasSuffix(got, below) || !reflect.DeepEqual(read.B, want) {
			t.Fatalf("setting b to %s in %q gave %q", value, text, got)
		}
	}
}

func FuzzSetProperties(f *testing.F) {
	f.Add("a: 1 # c\nb:\n- x\n- {k: 'v'}\nc: |\n  t\n", `{"a":[1],"b":["x"],"c":null}`)
	f.Add("{a: &x 1, b: *x, c}\n", `{"b":null,"c":"s","d":{}}`)
	f.Add("? a\n: !!str 1\n? b\n", `{"a":2,"b":3}`)
	f.Fuzz(func(t *testing.T, text, patch string) {
		d := parse(withYAML(text))
		edited, err := d.SetProperties([]byte(patch))
		if err != nil {
			return
		}
		var want, changes, got map[string]any
		decode := func(data []byte, into *map[string]any) {
			decoder := json.NewDecoder(strings.NewReader(string(data)))
			decoder.UseNumber()
			if err := decoder.Decode(into); err != nil {
				t.Fatalf("%q: %v", data, err)
			}
		}
		before, _ := d.Properties()
		after, _ := Parse(edited).Properties()
		decode(before, &want)
		decode(after, &got)
		decode([]byte(patch), &changes)
		for name, value := range changes {
			if want[name] = value; value == nil {
				delete(want, name)
			}
		}
		if !reflect.DeepEqual(got, want) || Parse(edited).body != d.body {
			t.Errorf("the file became %q", edited)
		}
	})
}
