package invoke

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

const mask = `"` + httpx.Redacted + `"`

// redact returns the request that was built from in as it may be shown, with its
// secrets masked.
func redact(action *registry.Action, in registry.Input, built Request) (Request, error) {
	writeOnly := len(in.Body) > 0 && bytes.Contains(action.InputSchema, []byte(`"writeOnly"`))
	if !writeOnly && !slices.ContainsFunc(action.Fields, func(field registry.Field) bool { return field.Secret }) {
		return built, nil
	}
	groups := map[registry.Group]*map[string]json.RawMessage{
		registry.GroupPath: &in.Path, registry.GroupQuery: &in.Query, registry.GroupHeaders: &in.Headers,
	}
	var secretProperties []string
	for _, field := range action.Fields {
		if !field.Secret {
			continue
		}
		if field.Group == registry.GroupBody {
			secretProperties = append(secretProperties, field.Name)
			continue
		}
		values := maps.Clone(*groups[field.Group])
		for name := range values {
			if name == field.Name || (field.Group == registry.GroupHeaders && strings.EqualFold(name, field.Name)) {
				values[name] = json.RawMessage(mask)
			}
		}
		*groups[field.Group] = values
	}
	if writeOnly || len(in.Body) > 0 && secretProperties != nil {
		root := gjson.ParseBytes(action.InputSchema)
		m := masker{refs: jsonref.New(root)}
		in.Body = m.append(nil, gjson.ParseBytes(in.Body), m.refs.Expand(root.Get("properties.body").Array()), secretProperties)
	}
	return build(action, in)
}

// masker walks a body together with its schemas.
type masker struct{ refs *jsonref.Resolver }

// append copies a value, hiding its named properties and whatever one of
// its schemas marks writeOnly, at any depth. Null stays: it clears a secret and
// reveals none.
func (m masker) append(out []byte, value gjson.Result, schemas []gjson.Result, named []string) []byte {
	secret := slices.ContainsFunc(schemas, func(schema gjson.Result) bool { return schema.Get("writeOnly").Bool() })
	switch {
	case secret && value.Type != gjson.Null:
		return append(out, mask...)
	case value.Type != gjson.JSON, schemas == nil && named == nil:
		return append(out, value.Raw...)
	}
	isObject, brackets := value.IsObject(), "[]"
	if isObject {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	start := len(out)
	for key, member := range value.ForEach {
		if len(out) > start {
			out = append(out, ',')
		}
		if isObject {
			out = append(append(out, key.Raw...), ':')
		}
		if isObject && slices.Contains(named, key.Str) && member.Type != gjson.Null {
			out = append(out, mask...)
		} else {
			out = m.append(out, member, m.members(schemas, isObject, key.Str), nil)
		}
	}
	return append(out, brackets[1])
}

// members returns the schemas of an object's property or an array's element.
func (m masker) members(schemas []gjson.Result, isObject bool, name string) []gjson.Result {
	var found []gjson.Result
	for _, schema := range schemas {
		member := schema.Get("items")
		if isObject {
			if member = schema.Get("properties." + gjson.Escape(name)); !member.Exists() {
				member = schema.Get("additionalProperties")
			}
		}
		if member.IsObject() {
			found = append(found, member)
		}
	}
	return m.refs.Expand(found)
}
