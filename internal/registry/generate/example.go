package generate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// addExample gives the action its least input: the required fields, since an
// optional one, such as a folder or a cursor, may name something that a Home
// does not have. A body that requires nothing gets the first field that has an
// example of its own, so that the call does something.
func addExample(action *registry.Action) error {
	root := gjson.ParseBytes(action.InputSchema)
	wantsBody := action.BodyRequired &&
		!slices.ContainsFunc(action.Fields, func(f registry.Field) bool { return f.Group == registry.GroupBody && f.Required })
	groups := map[registry.Group]shape{}
	for group, schema := range root.Get("properties").ForEach {
		groups[registry.Group(group.Str)] = shapeOf(root, schema)
	}
	for _, field := range action.Fields {
		schema := groups[field.Group].properties[field.Name]
		if field.Whole {
			schema = root.Get("properties." + field.Name)
		}
		if wantsBody && field.Group == registry.GroupBody && shapeOf(root, schema).keywords["examples"].Exists() {
			wantsBody = false
		} else if !field.Required {
			continue
		}
		if err := action.Example.Set(field, json.RawMessage(sample(root, schema, field.Name, 0))); err != nil {
			return err
		}
	}
	if wantsBody {
		action.Example.Body = json.RawMessage(sample(root, root.Get("properties.body"), "body", 0))
	}
	if err := action.Validate(action.Example); err != nil {
		return fmt.Errorf("the example does not validate: %w; give the field valid examples", err)
	}
	return nil
}

// sample is the schema's own example, or else a plain value of its type.
func sample(root, schema gjson.Result, name string, depth int) string {
	const deepest = 6
	form := shapeOf(root, schema)
	for _, given := range append([]gjson.Result{form.keywords["examples"].Get("0"), form.keywords["const"], form.keywords["default"]}, form.choices()...) {
		if given.Exists() {
			return given.Raw
		}
	}
	if depth > deepest {
		return "null"
	}
	switch form.kind() {
	case registry.TypeString:
		return quoted(sampleText(form.keywords["format"].Str, name))
	case registry.TypeInteger, registry.TypeNumber:
		if least := form.keywords["minimum"]; least.Num > 1 {
			return least.Raw
		}
		return "1"
	case registry.TypeBoolean:
		return "true"
	case registry.TypeArray:
		if depth > 0 && form.keywords["minItems"].Int() == 0 {
			return "[]"
		}
		return "[" + sample(root, form.keywords["items"], name, depth+1) + "]"
	default:
		var members object
		for _, name := range form.order {
			if slices.Contains(form.required, name) {
				members.add(name, sample(root, form.properties[name], name, depth+1))
			}
		}
		return members.String()
	}
}

func sampleText(format, name string) string {
	switch format {
	case "date":
		return "2026-10-01"
	case "date-time":
		return "2026-10-01T09:00:00Z"
	case "email":
		return "owner@example.com"
	case "uri":
		return "https://example.com/"
	}
	return strings.ToUpper(strings.ReplaceAll(kebab(name), "-", "_"))
}
