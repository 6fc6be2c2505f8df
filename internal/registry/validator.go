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
	// maxListed is the most choices that a message lists.
	maxListed = 12
	// maxDepth bounds the walk through a recursive schema, because each level scans the
	// levels below it again.
	maxDepth = 128
)

// validator walks a value together with its schema, in the order of the value's
// members, so that an error can name its location and suggest a correction.
// keywords.go checks each value that the walk reaches.
type validator struct {
	action *Action
	// root is the input schema, which references point into.
	root *jsonref.Resolver
}

func (a *Action) validator() validator {
	return validator{action: a, root: jsonref.New(gjson.ParseBytes(a.InputSchema))}
}

// location identifies a value within an input.
type location struct {
	group Group
	// field is zero for the group itself.
	field Field
	// path leads from the field to the value, such as [2].name.
	path   string
	depth  int
	secret bool
}

// String names the value by its address in --input, followed by its flag.
func (p location) String() string {
	if p.field.Name == "" {
		return string(p.group) + p.path
	}
	name := p.field.Address() + p.path
	switch {
	case p.field.Flag == "":
		return name
	case p.field.Secret:
		return name + " (--field-file " + p.field.Flag + "=FILE)"
	}
	return name + " (--" + p.field.Flag + ")"
}

func (p location) child(step string) location {
	p.path += step
	p.depth++
	return p
}

func (v validator) member(parent location, name string) location {
	if parent.field.Name == "" && parent.path == "" {
		if field, ok := v.action.Field(parent.group, name); ok {
			return location{group: parent.group, field: field, secret: parent.secret || field.Secret}
		}
	}
	if quoted := quote(name); strings.ContainsAny(quoted, `\. `) || name == "" {
		return parent.child("[" + quoted + "]")
	}
	return parent.child("." + name)
}

func (v validator) check(schema, value gjson.Result, at location) error {
	if at.depth > maxDepth {
		at.path = ""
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
	if err := checkType(stringsOf(rules["type"]), value, at); err != nil {
		return err
	}
	if err := checkEnum(rules["enum"], value, at); err != nil {
		return err
	}
	if err := v.checkChildren(rules, value, at); err != nil {
		return err
	}
	for keyword, rule := range schema.ForEach {
		if err := v.checkKeyword(keyword.Str, rule, rules, value, at); err != nil {
			return err
		}
	}
	return nil
}

// checkChildren checks the elements of an array or the members of an object.
func (v validator) checkChildren(rules map[string]gjson.Result, value gjson.Result, at location) error {
	if value.IsArray() && rules["items"].Exists() && !rules["prefixItems"].Exists() {
		for i, element := range value.Array() {
			if err := v.check(rules["items"], element, at.child("["+strconv.Itoa(i)+"]")); err != nil {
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
	for _, name := range stringsOf(rules["required"]) {
		// Validate reports the body's own fields, together with the parameters.
		child := v.member(at, name)
		if reported := child.depth == 0 && child.field.Required; !reported && !value.Get(gjson.Escape(name)).Exists() {
			missing = append(missing, child.String())
		}
	}
	return v.missing(missing)
}

func checkType(types []string, value gjson.Result, at location) error {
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
	err := invalid("%s must be %s, not %s", at, joinWords(wanted, "or"), kind(value))
	if actual == "number" && slices.Contains(types, "integer") {
		return invalid("%s must be a whole number", at)
	}
	if value.IsArray() && at.field.Items == TypeArray && at.field.Flag != "" && at.path != "" {
		return err.WithHint("each --%s is one item of the list; repeat the flag for the next", at.field.Flag)
	}
	if slices.Contains(types, "string") && !value.IsObject() && !value.IsArray() {
		return err.WithHint("in JSON, put it in double quotes")
	}
	return err
}

func checkEnum(rule, value gjson.Result, at location) error {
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
	if len(choices) > maxListed {
		choices = append(choices[:maxListed], "one of "+strconv.Itoa(len(choices)-maxListed)+" more")
	}
	if at.secret || value.Type != gjson.String {
		return invalid("%s must be %s", at, joinWords(choices, "or"))
	}
	err := invalid("%s must be %s, not %s", at, joinWords(choices, "or"), quote(value.Str))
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
		if number := exactValue(value); number != nil && number.IsInt() {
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

// kind names a value's type for a message, without revealing the value.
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

// joinWords returns a list such as "a, b and c".
func joinWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
