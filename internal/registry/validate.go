package registry

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/suggest"
)

// Validate refuses an input that the action would not accept, or that could
// change which route is called. The same input always gets the same
// failure.InvalidInput, which never repeats a secret value.
func (a *Action) Validate(in Input) error {
	if in.size() > MaxInput {
		return tooLarge()
	}
	return a.validate(in)
}

func (a *Action) validate(in Input) error {
	v := a.validator()
	body := a.Body(in)
	if len(body) > 0 {
		if err := CheckJSON(body); err != nil {
			return invalid("body is not valid JSON: %w", err)
		}
	}
	given := map[Group][]string{}
	for _, group := range parameterGroups() {
		given[group] = slices.Sorted(maps.Keys(*in.parameters(group)))
		for _, name := range given[group] {
			if err := v.parameter(group, name, *in.parameters(group)); err != nil {
				return err
			}
		}
	}
	if len(body) > 0 {
		if a.RequestEncoding == "" {
			return invalid("%s takes no body", a.ID).WithHint("%s", a.explainHint())
		}
		value, at := gjson.ParseBytes(body), a.groupLocation(GroupBody)
		if err := v.check(v.root.Value.Get("properties.body"), value, at); err != nil {
			return err
		}
		if given[GroupBody] = keys(value); at.field.Whole {
			given[GroupBody] = []string{at.field.Name}
		}
	}
	if len(in.PollMS) > 0 {
		if a.ResponseEncoding != EncodingEvents {
			return invalid("%s is not an event stream, so it takes no poll_ms", a.ID).WithHint("leave out poll_ms")
		}
		if err := v.check(v.root.Value.Get("properties.poll_ms"), gjson.ParseBytes(in.PollMS), a.groupLocation(GroupPoll)); err != nil {
			return err
		}
	}
	// Missing fields are reported last, because a misspelt field is also missing.
	var missing []string
	for _, field := range a.Fields {
		if field.Required && !slices.ContainsFunc(given[field.Group], field.hasName) {
			missing = append(missing, field.label())
		}
	}
	return v.missing(missing)
}

// groupLocation returns the location of a group, or of the field that makes up the
// whole group.
func (a *Action) groupLocation(group Group) location {
	if field, ok := a.Field(group, string(group)); ok && field.Whole {
		return location{group: group, field: field}
	}
	return location{group: group}
}

// Body returns the body to send, which is {} when the action requires JSON and the
// input has no body.
func (a *Action) Body(in Input) json.RawMessage {
	if len(in.Body) == 0 && a.BodyRequired && !a.groupLocation(GroupBody).field.Whole {
		return json.RawMessage("{}")
	}
	return in.Body
}

// parameter checks one path, query or header value.
func (v validator) parameter(group Group, name string, values map[string]json.RawMessage) error {
	field, known := v.action.Field(group, name)
	if !known {
		return v.unknownField(location{group: group}, name, v.action.fieldNames(group))
	}
	for other := range values {
		if other != name && field.hasName(other) {
			return invalid("%s is given twice", field.label()).WithHint("header names ignore case; keep one")
		}
	}
	if err := CheckJSON(values[name]); err != nil {
		return invalid("%s is not valid JSON: %w", field.label(), err)
	}
	value := gjson.ParseBytes(values[name])
	if value.Type == gjson.Null {
		return invalid("%s cannot be null", field.label()).WithHint("only a body can hold null")
	}
	schema := v.root.Value.Get("properties." + string(group) + ".properties." + gjson.Escape(field.Name))
	at := location{group: group, field: field, secret: field.Secret}
	elements := value.Array()
	if value.IsObject() && group == GroupPath {
		elements = append(value.Get("@keys").Array(), value.Get("@values").Array()...)
	}
	for _, element := range elements {
		if group == GroupPath {
			if err := v.action.checkPathValue(field, element.String()); err != nil {
				return err
			}
		}
		if group == GroupHeaders && element.Type == gjson.String && strings.ContainsFunc(element.String(), unicode.IsControl) {
			return invalid("%s cannot hold a control character, such as a line break", at)
		}
	}
	return v.check(schema, value, at)
}

// checkPathValue refuses a value that could change the route. Proxies and routers drop
// empty and dot segments, some of them after decoding %2F. Other services' documents
// rarely say which parameters may hold a slash, so all of theirs may.
func (a *Action) checkPathValue(field Field, value string) error {
	if value == "" {
		return invalid("%s cannot be empty", field.label()).WithHint("if it comes from a variable, check that the variable is set")
	}
	nested := strings.Contains(value, "/")
	if nested && !field.AllowSlash && !a.Foreign() {
		return invalid(`%s cannot hold "/"`, field.label())
	}
	if field.AllowSlash && !field.LiteralSlash {
		value = strings.TrimPrefix(value, "/")
	}
	for segment := range strings.SplitSeq(value, "/") {
		switch {
		case segment != "" && segment != "." && segment != "..":
		case field.AllowSlash, nested:
			return invalid(`%s cannot have an empty, "." or ".." segment`, field.label()).WithHint("write the whole path, with no / at its end")
		default:
			return invalid(`%s cannot be "." or ".."`, field.label())
		}
	}
	return nil
}

func (v validator) missing(labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	return invalid("missing %s", joinWords(labels, "and")).WithHint("%s", v.action.explainHint())
}

// unknownField reports a name that parent lacks. It looks in the other groups before
// it suggests a similar name, because the wrong group is the likelier mistake.
func (v validator) unknownField(parent location, name string, known []string) error {
	err := invalid("%s has no field %s", parent, quote(name))
	if parent.field.Name == "" && parent.group != groupArguments {
		for _, field := range v.action.Fields {
			if field.hasName(name) && field.Whole {
				return err.WithHint("%q belongs at the top of the input", field.Name)
			}
			if field.hasName(name) {
				return err.WithHint("%q belongs in %s", field.Name, field.Group)
			}
		}
	}
	if near := suggest.Closest(name, known); near != "" {
		return err.WithHint("did you mean %q?", near)
	}
	if len(known) > 0 && len(known) <= maxListed {
		return err.WithHint("it takes %s", joinWords(known, "and"))
	}
	return err.WithHint("%s", v.action.explainHint())
}

func (a *Action) explainHint() string {
	return fmt.Sprintf("see 'calternal action explain %s'", a.ID)
}

// Field finds a field by its group and name.
func (a *Action) Field(group Group, name string) (Field, bool) {
	for _, field := range a.Fields {
		if field.Group == group && field.hasName(name) {
			return field, true
		}
	}
	return Field{}, false
}

func (a *Action) fieldNames(group Group) []string {
	var names []string
	for _, field := range a.Fields {
		if field.Group == group {
			names = append(names, field.Name)
		}
	}
	return names
}

func (f Field) hasName(name string) bool {
	return name == f.Name || f.Group == GroupHeaders && strings.EqualFold(name, f.Name)
}

func (f Field) label() string { return location{group: f.Group, field: f}.String() }
