package yamljson

import (
	"fmt"
	"strings"
	"testing"
)

func convert(text string, literal bool) string {
	roots, err := Parse(text)
	if err != nil {
		return err.Error()
	}
	out, err := Options{MaxBytes: 64 << 10, MaxDepth: 32, Literal: literal}.JSON(roots[0])
	if err != nil {
		return err.Error()
	}
	return string(out)
}

func TestConversion(t *testing.T) {
	for text, want := range map[string]string{
		"z: 1\n200: 2\ntrue: 3\n~: 4":                     `{"z":1,"200":2,"true":3,"~":4}`,
		"[1.10, 123456789012345678901234567890, 1e400]":   `[1.10,123456789012345678901234567890,1e400]`,
		"[2024-01-02, 2024-01-02T03:04:05Z, no, on, 1:2]": `["2024-01-02","2024-01-02T03:04:05Z","no","on","1:2"]`,
		"[+1, .5, -.50, 2., 1.e3, 0x1F, 0o17]":            `[1,0.5,-0.50,2,1e3,31,15]`,
		"[0042, 1_000, .inf, .nan, ., 1.2.3, '1', +]":     `["0042","1_000",".inf",".nan",".","1.2.3","1","+"]`,
		"[True, ~, !!str 1, !!int '1']":                   `[true,null,"1",1]`,
		"- &a {x: 1, y: 1}\n- {<<: *a, y: 2}":             `[{"x":1,"y":1},{"y":2,"x":1}]`,
		"<<: [{a: 1}, {a: 2, <<: {b: 3}}]\n'<<': 4":       `{"<<":4,"a":1,"b":3}`,
		"a: &k b\n*k : c":                                 `{"a":"b","b":"c"}`,
		"a: 1\r\nb: 2\r\na: 3":                            `line 3: "a" appears twice`,
		"a: 1\n<<: text":                                  "line 2: << takes a mapping or a list of mappings",
		"a: 1\nb: *gone":                                  "line 2: unknown anchor 'gone' referenced",
		"a: 1\nb: \x00":                                   "line 2: it holds a control character",
		"a: \uFFFD\nb: \xff":                              "line 2: it is not UTF-8",
		"a: 1\nb: &b [*b]":                                "line 2: values are nested more than 32 deep",
		"a: 1\nb: &b {<<: *b}":                            "line 2: values are nested more than 32 deep",
	} {
		if got := convert(text, false); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestLiteralKeepsSpellingsAndPairs(t *testing.T) {
	if got, want := convert("<<: {a: 0x1F, b: +1}", true), `{"<<":{"a":"0x1F","b":"+1"}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExpansionIsBounded(t *testing.T) {
	// The merges write almost nothing, so only their work can stop them.
	for _, shape := range []string{"[%s]", "{<<: [%s]}"} {
		text := "a0: &a0 {}\n"
		for i := range 20 {
			text += fmt.Sprintf("a%d: &a%[1]d %s\n", i+1, fmt.Sprintf(shape, strings.Repeat(fmt.Sprintf("*a%d,", i), 9)))
		}
		if got := convert(text, false); !strings.Contains(got, "aliases expand to more than 64 KiB") {
			t.Errorf("%s gave %.100s", shape, got)
		}
	}
}
