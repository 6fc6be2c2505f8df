package registry

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/suggest"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

const (
	// mostListed is the most choices that a message spells out.
	mostListed = 12
	// maxDepth bounds the walk through a recursive schema, in which each level
	// reads the levels below it again.
	maxDepth = 128
)

// validator walks a value beside its schema, in the value's own order. The
// walk is what gives a failure its place and its suggestion; rules.go judges
// each value that it reaches.
type validator struct {
	action *Action
	// root is the input schema, which references point into.
	root *jsonref.Resolver
}

func (a *Action) validator() validator {
	return validator{action: a, root: jsonref.New(gjson.ParseBytes(a.InputSchema))}
}

// place is where a value is in an input.
type place struct {
	group Group
	// field is zero for the group itself.
	field Field
	// below is the way down from the field, such as [2].name.
	below  string
	depth  int
	secret bool
}

// String names the value as --input spells it, then as a flag does.
func (p place) String() string {
	if p.field.Name == "" {
		return string(p.group) + p.below
	}
	name := p.field.Address() + p.below
	switch {
	case p.field.Flag == "":
		return name
	case p.field.Secret:
		return name + " (--field-file " + p.field.Flag + "=FILE)"
	}
	return name + " (--" + p.field.Flag + ")"
}

func (p place) down(step string) place {
	p.below += step
	p.depth++
	return p
}

func (v validator) member(parent place, name string) place {
	if parent.field.Name == "" && parent.below == "" {
		if field, ok := v.action.Field(parent.group, name); ok {
			return place{group: parent.group, field: field, secret: parent.secret || field.Secret}
		}
	}
	if quoted := quote(name); strings.ContainsAny(quoted, `\. `) || name == "" {
		return parent.down("[" + quoted + "]")
	}
	return parent.down("." + name)
}

func (v validator) check(schema, value gjson.Result, at place) error {
	if at.depth > maxDepth {
		at.below = ""
		return invalid("%s is nested more than %d levels deep", at, maxDepth)
	}
	if schema.Type == gjson.False {
		return invalid("%s is not allowed", at)
	}
	if !schema.IsObject() {
		return nil
	}
	rules := schema.Map()
	at.secret = at.secret || rules["writeOnly"].Bool()
	if err := checkType(texts(rules["type"]), value, at); err != nil {
		return err
	}
	if err := checkEnum(rules["enum"], value, at); err != nil {
		return err
	}
	if err := v.descend(rules, value, at); err != nil {
		return err
	}
	for keyword, rule := range schema.ForEach {
		if err := v.apply(keyword.Str, rule, rules, value, at); err != nil {
			return err
		}
	}
	return nil
}

// descend checks the elements of an array or the members of an object.
func (v validator) descend(rules map[string]gjson.Result, value gjson.Result, at place) error {
	if value.IsArray() && rules["items"].Exists() && !rules["prefixItems"].Exists() {
		for i, element := range value.Array() {
			if err := v.check(rules["items"], element, at.down("["+strconv.Itoa(i)+"]")); err != nil {
				return err
			}
		}
	}
	if !value.IsObject() {
		return nil
	}
	properties := rules["properties"].Map()
	for name, member := range value.ForEach {
		schema, declared := properties[name.Str]
		if !declared && !rules["patternProperties"].Exists() {
			if schema = rules["additionalProperties"]; schema.Type == gjson.False {
				return v.unknownField(at, name.Str, keys(rules["properties"]))
			}
		}
		if err := v.check(schema, member, v.member(at, name.Str)); err != nil {
			return err
		}
	}
	var missing []string
	for _, name := range texts(rules["required"]) {
		// Validate reports the body's own fields, together with the parameters.
		child := v.member(at, name)
		if reported := child.depth == 0 && child.field.Required; !reported && !value.Get(gjson.Escape(name)).Exists() {
			missing = append(missing, child.String())
		}
	}
	return v.missing(missing)
}

func checkType(types []string, value gjson.Result, at place) error {
	actual := typeOf(value)
	if len(types) == 0 || slices.Contains(types, actual) || actual == "integer" && slices.Contains(types, "number") {
		return nil
	}
	if actual == "null" {
		return invalid("%s cannot be null", at)
	}
	var wanted []string
	for _, name := range types {
		if (name != "null" || len(types) == 1) && !slices.Contains(wanted, typeInWords(name)) {
			wanted = append(wanted, typeInWords(name))
		}
	}
	err := invalid("%s must be %s, not %s", at, list(wanted, "or"), kind(value))
	if actual == "number" && slices.Contains(types, "integer") {
		return invalid("%s must be a whole number", at)
	}
	if value.IsArray() && at.field.Items == TypeArray && at.field.Flag != "" && at.below != "" {
		return err.WithHint("each --%s is one item of the list; repeat the flag for the next", at.field.Flag)
	}
	if slices.Contains(types, "string") && !value.IsObject() && !value.IsArray() {
		return err.WithHint("in JSON, put it in double quotes")
	}
	return err
}

func checkEnum(rule, value gjson.Result, at place) error {
	if !rule.IsArray() || slices.ContainsFunc(rule.Array(), func(choice gjson.Result) bool { return equal(choice, value) }) {
		return nil
	}
	var choices, words []string
	for _, choice := range rule.Array() {
		choices = append(choices, choice.Raw)
		if choice.Type == gjson.String {
			words = append(words, choice.Str)
		}
	}
	if len(choices) > mostListed {
		choices = append(choices[:mostListed], "one of "+strconv.Itoa(len(choices)-mostListed)+" more")
	}
	if at.secret || value.Type != gjson.String {
		return invalid("%s must be %s", at, list(choices, "or"))
	}
	err := invalid("%s must be %s, not %s", at, list(choices, "or"), quote(value.Str))
	if near := suggest.Closest(value.Str, words); near != "" {
		return err.WithHint("did you mean %q?", near)
	}
	return err
}

// typeOf is a value's narrowest JSON Schema type.
func typeOf(value gjson.Result) string {
	switch {
	case value.Type == gjson.String:
		return "string"
	case value.Type == gjson.Number:
		if !strings.ContainsAny(value.Raw, ".eE") {
			return "integer"
		}
		if number := exact(value); number != nil && number.IsInt() {
			return "integer"
		}
		return "number"
	case value.IsBool():
		return "boolean"
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	}
	return "null"
}

// kind names what a value is without repeating it.
func kind(value gjson.Result) string {
	if value.Type == gjson.Number {
		return "a number"
	}
	return typeInWords(typeOf(value))
}

func typeInWords(name string) string {
	switch name {
	case "null":
		return name
	case "integer":
		return "a whole number"
	case "array", "object":
		return "an " + name
	}
	return "a " + name
}

// keys lists an object's keys in their order.
func keys(object gjson.Result) []string {
	var names []string
	if object.IsObject() {
		for name := range object.ForEach {
			names = append(names, name.Str)
		}
	}
	return names
}

// list joins words as a sentence does: a, b and c.
func list(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
