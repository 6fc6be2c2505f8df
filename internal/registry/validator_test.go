package registry

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomValue(random *rand.Rand, depth int) string {
	if depth > 0 && random.IntN(2) == 0 {
		return fmt.Sprintf(pick(random, `[%s,%s]`, `[%[2]s]`, `{"a":%s,"b":%s}`, `{"c":%s,"a":%s}`, `{"b":%[2]s}`),
			randomValue(random, depth-1), randomValue(random, depth-1))
	}
	return pick(random, `null`, `true`, `false`, `0`, `1`, `2.0`, `2.5`, `-3`, `4e0`, `""`, `"a"`, `"éb"`, `"abc"`, `[]`, `{}`)
}

func randomSchema(random *rand.Rand, depth int) string {
	rules := []string{
		`"type":` + pick(random, `"string"`, `"integer"`, `"number"`, `"object"`, `"array"`, `["boolean","null"]`),
		`"enum":[1,"a",null,[],{"b":2}]`, `"const":2`, `"minimum":1`, `"maximum":2`, `"exclusiveMinimum":0`, `"exclusiveMaximum":2.5`,
		`"multipleOf":2`, `"minLength":1`, `"maxLength":2`, `"pattern":"^a"`, `"minItems":1`, `"maxItems":1`, `"uniqueItems":true`,
		`"required":["a"]`, `"minProperties":1`, `"maxProperties":1`, `"additionalProperties":false`, `"dependentRequired":{"a":["b"]}`,
	}
	if depth > 0 {
		for _, form := range []string{
			`"items":%[2]s`, `"properties":{"a":%s,"b":%s}`, `"anyOf":[%s,%s]`, `"oneOf":[%s,%s]`, `"allOf":[%s,%s]`,
			`"not":%[2]s`, `"if":%s,"then":%s`, `"prefixItems":[%[2]s]`, `"patternProperties":{"^c":%[2]s}`,
		} {
			rules = append(rules, fmt.Sprintf(form, randomSchema(random, depth-1), randomSchema(random, depth-1)))
		}
	}
	random.Shuffle(len(rules), func(i, j int) { rules[i], rules[j] = rules[j], rules[i] })
	return "{" + strings.Join(rules[:1+random.IntN(4)], ",") + "}"
}

// Checking one keyword at a time must agree with the library's check of the whole schema.
func TestValidationAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	accepted, total := 0, 0
	for range 500 {
		text := randomSchema(random, 2)
		var schema jsonschema.Schema
		if err := json.Unmarshal([]byte(text), &schema); err != nil {
			t.Fatal(err)
		}
		rawGroup, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		action := Action{RequestEncoding: EncodingJSON, InputSchema: json.RawMessage(`{"properties":{"body":` + text + `}}`)}
		for range 12 {
			in := Input{Body: json.RawMessage(randomValue(random, 2))}
			var value any
			if err := json.Unmarshal(in.Body, &value); err != nil {
				t.Fatal(err)
			}
			got, want := action.Validate(in), rawGroup.Validate(value)
			if (got == nil) != (want == nil) || fmt.Sprint(got) != fmt.Sprint(action.Validate(in)) {
				t.Fatalf("%s against %s: got %v, want %v", in.Body, text, got, want)
			}
			if total++; got == nil {
				accepted++
			}
		}
	}
	if accepted < total/5 || accepted > total*4/5 {
		t.Errorf("%d of %d were accepted, so one verdict is hardly tried", accepted, total)
	}
}

func TestNumbersBeyondFloat64AreCheckedExactly(t *testing.T) {
	action := Action{RequestEncoding: EncodingJSON, InputSchema: json.RawMessage(`{"properties":{"body":{"uniqueItems":true,"contains":{"minimum":1}}}}`)}
	for body, valid := range map[string]bool{
		`[9007199254740992,9007199254740993]`: true, `[18446744073709551615,18446744073709551615]`: false,
		`[1e999,2]`: true, `[-1e999]`: false,
	} {
		if err := action.Validate(Input{Body: json.RawMessage(body)}); (err == nil) != valid {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ format, good, bad string }{
		{"date", `"2028-02-29"`, `"03/04/27"`},
		{"date-time", `"2027-01-02T03:04:05Z"`, `"2027-01-02T03:04:05,5Z"`},
		{"time", `"09:30:00+01:00"`, `"25:00:00Z"`},
		{"email", `"owner@example.com"`, `"Owner <owner@example.com>"`},
		{"uri", `"https://example.com/a"`, `"example.com/a"`},
		{"uuid", `"123e4567-E89b-12d3-a456-426614174000"`, `"123e4567e89b12d3a456426614174000"`},
		{"byte", `"aGk="`, `"hi!"`},
		{"int32", `-2147483648`, `2147483648`},
	} {
		action := Action{RequestEncoding: EncodingJSON, InputSchema: json.RawMessage(`{"properties":{"body":{"format":"` + c.format + `"}}}`)}
		good, bad := action.Validate(Input{Body: json.RawMessage(c.good)}), action.Validate(Input{Body: json.RawMessage(c.bad)})
		if good != nil || bad == nil {
			t.Errorf("%s: %s gives %v and %s gives %v", c.format, c.good, good, c.bad, bad)
		}
	}
}
