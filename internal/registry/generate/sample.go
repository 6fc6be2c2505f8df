package generate

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// maxSampleSize bounds the values in one example, and the characters in one text.
const maxSampleSize = 2000

// sampler makes values that fit schemas. Its zero value prefers the document's own
// examples, and otherwise makes the smallest valid value.
type sampler struct {
	// form is which alternative to take where a schema has several.
	form int
	// plain ignores examples and defaults, and full gives optional properties too.
	plain, full bool
	// wholeBody makes the body from its schema, and not field by field.
	wholeBody bool

	root   gjson.Result
	budget *int
}

func (s sampler) sample(schema gjson.Result, name string, depth int) string {
	const maxDepth = 8
	form := shapeChoosing(s.root, schema, s.form)
	declared := []gjson.Result{form.keywords["examples"].Get("0"), form.keywords["const"], form.keywords["default"]}
	if s.plain && schema.Raw != registry.FileSchema {
		declared = declared[1:2]
	}
	for _, value := range append(declared, form.choices()...) {
		if !isNull(value) {
			return value.Raw
		}
	}
	if *s.budget--; depth > maxDepth || *s.budget < 0 {
		return "null"
	}
	kind := form.kind()
	if types := slices.DeleteFunc(form.keywords["type"].Array(), func(t gjson.Result) bool { return t.Str == "null" }); len(types) > 1 {
		kind = registry.Type(types[s.form%len(types)].Str)
	}
	switch kind {
	case registry.TypeString:
		return rawjson.Quote(sampleText(form.keywords, name))
	case registry.TypeInteger, registry.TypeNumber:
		return sampleNumber(form.keywords, kind)
	case registry.TypeBoolean:
		return "true"
	case registry.TypeArray:
		return s.sampleArray(form, name, depth)
	default:
		return s.sampleObject(form, depth)
	}
}

func (s sampler) sampleArray(form shape, name string, depth int) string {
	count := min(int(form.keywords["minItems"].Int()), *s.budget)
	if depth == 0 {
		count = max(count, 1)
	}
	leading := form.keywords["prefixItems"].Array()
	var items []string
	for i := range count {
		schema, label := form.keywords["items"], name
		if i < len(leading) {
			schema = leading[i]
		}
		if i > 0 {
			label += " " + strconv.Itoa(i+1)
		}
		items = append(items, s.sample(schema, label, depth+1))
	}
	return rawjson.Array(items...)
}

func (s sampler) sampleObject(form shape, depth int) string {
	var members rawjson.Object
	least := int(form.keywords["minProperties"].Int())
	for _, name := range slices.Concat(form.order, form.required) {
		optional := (s.full && depth == 0 || len(members) < least) && !isReadOnly(s.root, form.properties[name])
		if (optional || slices.Contains(form.required, name)) && !members.Get(name).Exists() {
			members.Add(name, s.sample(firstOf(form.properties[name], form.keywords["additionalProperties"]), name, depth+1))
		}
	}
	if len(members) < least {
		members.Set("key", s.sample(form.keywords["additionalProperties"], "value", depth+1))
	}
	return members.String()
}

// sampleNumber is the allowed number nearest to 1.
func sampleNumber(rules map[string]gjson.Result, kind registry.Type) string {
	if least := rules["minimum"]; least.Num > 1 && !rules["multipleOf"].Exists() {
		return least.Raw
	}
	value := 1.0
	above, below := rules["exclusiveMinimum"], rules["exclusiveMaximum"]
	if least := firstOf(rules["minimum"], above); least.Exists() && least.Num >= value {
		value = math.Floor(least.Num) + float64(len(above.Array()))
	}
	if step := rules["multipleOf"].Num; step > 0 {
		value = math.Ceil(value/step) * step
	}
	if most := rules["maximum"]; most.Exists() && most.Num < value {
		return most.Raw
	}
	if below.Exists() && below.Num <= value {
		value = below.Num - 1
		if least := firstOf(rules["minimum"], above); least.Exists() && kind == registry.TypeNumber {
			value = (least.Num + below.Num) / 2
		}
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func sampleText(rules map[string]gjson.Result, name string) string {
	switch rules["format"].Str {
	case "date":
		return "2026-10-01"
	case "date-time":
		return "2026-10-01T09:00:00Z"
	case "time":
		return "09:00:00Z"
	case "email":
		return "owner@example.com"
	case "uri":
		return "https://example.com/"
	case "uuid":
		return "00000000-0000-4000-8000-000000000000"
	case "byte":
		return "SGVsbG8="
	}
	text := strings.ToUpper(strings.ReplaceAll(kebab(name), "-", "_"))
	least := min(int(rules["minLength"].Int()), maxSampleSize)
	text += strings.Repeat("X", max(0, max(least, 1)-len(text)))
	if most := rules["maxLength"]; most.Exists() && most.Int() >= 0 && most.Int() < int64(len(text)) {
		text = text[:most.Int()]
	}
	pattern := rules["pattern"].Str
	if pattern == "" {
		return text
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if fits, _ := regexp.MatchString(pattern, text); fits || err != nil {
		return text
	}
	if text = sampleMatch(parsed, 1); len(text) < least {
		text = sampleMatch(parsed, least-len(text)+1)
	}
	return text
}

// sampleMatch returns a text that the expression matches, repeating each unbounded
// part the given number of times.
func sampleMatch(re *syntax.Regexp, times int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, plain := range "a1A" {
			for span := range slices.Chunk(re.Rune, 2) {
				if span[0] <= plain && plain <= span[1] {
					return string(plain)
				}
			}
		}
		return string(re.Rune[:min(1, len(re.Rune))])
	case syntax.OpCapture, syntax.OpAlternate:
		return sampleMatch(re.Sub[0], times)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		if times = max(times, re.Min); re.Op == syntax.OpRepeat && re.Max >= 0 {
			times = min(times, re.Max)
		}
		return strings.Repeat(sampleMatch(re.Sub[0], 1), times)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range re.Sub {
			text.WriteString(sampleMatch(part, times))
		}
		return text.String()
	default:
		return ""
	}
}
