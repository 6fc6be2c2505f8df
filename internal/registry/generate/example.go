package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// addExample gives the action a minimal valid input. It has only the required fields,
// because an optional one, such as a folder or a cursor, may name something that a
// Home lacks. If the body requires no field, it gets the first one that has an
// example, so that the call does something. If the body has an example of its own, the
// fields in that are included too, which covers rules that a schema cannot state.
func addExample(action *registry.Action, s sampler) error {
	root := gjson.ParseBytes(action.InputSchema)
	s.root, s.budget, action.Example = root, new(maxSampleSize), registry.Input{}
	wantsBody := action.BodyRequired &&
		!slices.ContainsFunc(action.Fields, func(f registry.Field) bool { return f.Group == registry.GroupBody && f.Required })
	groups := map[registry.Group]shape{}
	for group, schema := range root.Get("properties").ForEach {
		groups[registry.Group(group.Str)] = shapeOf(root, schema)
	}
	exampleFields := groups[registry.GroupBody].keywords["examples"].Get("0").Map()
	for _, field := range action.Fields {
		schema := groups[field.Group].properties[field.Name]
		if field.Whole {
			schema = root.Get("properties." + field.Name)
		}
		if field.Group == registry.GroupBody &&
			(!s.plain && exampleFields[field.Name].Exists() || wantsBody && shapeOf(root, schema).keywords["examples"].Exists()) {
			wantsBody = false
		} else if !field.Required {
			continue
		}
		value := s.sample(schema, field.Name, 0)
		if field.Type == registry.TypeString && !strings.HasPrefix(value, `"`) && shapeOf(root, schema).kind() == registry.TypeJSON {
			// A parameter that is a number or text is given as text.
			value = rawjson.Quote(gjson.Parse(value).String())
		}
		if err := action.Example.Set(field, json.RawMessage(value)); err != nil {
			return err
		}
	}
	if wantsBody || s.wholeBody && action.BodyRequired {
		action.Example.Body = json.RawMessage(s.sample(root.Get("properties.body"), "body", 0))
	}
	if err := action.Validate(action.Example); err != nil {
		return fmt.Errorf("the example does not validate: %w; give the field valid examples", err)
	}
	return nil
}

// addAnyExample tries several samplers, because an imported document's examples may
// not fit their schemas. If all fail, it returns the last error.
func addAnyExample(action *registry.Action) (err error) {
	const maxAlternatives = 4
	declared := action.Example.Body
	defer func() {
		if err == nil && action.Outside {
			improveBody(action, declared)
		}
	}()
	if addExample(action, sampler{}) == nil {
		return nil
	}
	for form := range maxAlternatives {
		for _, s := range []sampler{{}, {plain: true}, {plain: true, full: true}} {
			s.form, s.wholeBody = form, true
			if err = addExample(action, s); err == nil {
				return nil
			}
		}
	}
	return err
}

// improveBody replaces a valid example's body by one that shows a real call: the
// document's own if it is short, or else, in place of an empty one, a few of its fields.
func improveBody(action *registry.Action, declared json.RawMessage) {
	const maxDeclared, fewFields = 160, 3
	try := func(body string) bool {
		example := action.Example
		example.Body = json.RawMessage(body)
		valid := len(body) > len("{}") && action.Validate(example) == nil
		if valid {
			action.Example = example
		}
		return valid
	}
	if action.RequestEncoding == "" || len(declared) <= maxDeclared && try(string(declared)) || len(action.Example.Body) > len("{}") {
		return
	}
	root := gjson.ParseBytes(action.InputSchema)
	schema := root.Get("properties.body")
	s := sampler{root: root, budget: new(maxSampleSize)}
	if least := s.sample(schema, "body", 0); len(least) <= maxDeclared && try(least) {
		return
	}
	fields := slices.DeleteFunc(slices.Clone(action.Fields), func(f registry.Field) bool {
		return f.Group != registry.GroupBody || f.Whole || f.Secret || f.Name == "id"
	})
	slices.SortStableFunc(fields, func(a, b registry.Field) int { return cmp.Compare(exampleRank(a), exampleRank(b)) })
	properties := shapeOf(root, schema).withAllAlternatives().properties
	var body rawjson.Object
	for _, field := range fields[:min(fewFields, len(fields))] {
		// A second field is added only if it is as simple as the first.
		if len(body) > 0 && !isScalar(field.Type) {
			break
		}
		if more := slices.Clone(body).With(field.Name, s.sample(properties[field.Name], field.Name, 0)); try(more.String()) {
			body = more
		}
	}
}

// exampleRank orders fields by how likely a first call is to give them.
func exampleRank(field registry.Field) int {
	switch {
	case field.File, slices.Contains([]string{"name", "title", "text", "content", "body"}, kebab(field.Name)):
		return 0
	case field.Type == registry.TypeString:
		return 1
	case isScalar(field.Type):
		return 2
	}
	return 3
}
