package invoke

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

const mask = `"` + httpx.Redacted + `"`

// redact builds the request as it may be shown, with its secrets masked.
func redact(action *registry.Action, in registry.Input) (Request, error) {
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
		} else if values := groups[field.Group]; (*values)[field.Name] != nil {
			*values = maps.Clone(*values)
			(*values)[field.Name] = json.RawMessage(mask)
		}
	}
	if len(in.Body) > 0 && (secretProperties != nil || bytes.Contains(action.InputSchema, []byte(`"writeOnly"`))) {
		schema := gjson.GetBytes(action.InputSchema, "properties.body")
		in.Body = appendMasked(nil, gjson.ParseBytes(in.Body), alternatives(schema), secretProperties)
	}
	return build(action, in)
}

// appendMasked copies a value, hiding its named properties and whatever one of
// its schemas marks writeOnly, at any depth. Null stays: it clears a secret and
// reveals none.
func appendMasked(out []byte, value gjson.Result, schemas []gjson.Result, named []string) []byte {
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
			out = appendMasked(out, member, memberSchemas(schemas, isObject, key.Str), nil)
		}
	}
	return append(out, brackets[1])
}

// memberSchemas finds what describes an object's property or an array's element.
func memberSchemas(schemas []gjson.Result, isObject bool, name string) []gjson.Result {
	var found []gjson.Result
	for _, schema := range schemas {
		member := schema.Get("items")
		if isObject {
			if member = schema.Get("properties." + gjson.Escape(name)); !member.Exists() {
				member = schema.Get("additionalProperties")
			}
		}
		found = append(found, alternatives(member)...)
	}
	return found
}

// alternatives lists a schema and those that it combines.
func alternatives(schema gjson.Result) []gjson.Result {
	if !schema.IsObject() {
		return nil
	}
	found := []gjson.Result{schema}
	for _, keyword := range [...]string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range schema.Get(keyword).Array() {
			found = append(found, alternatives(branch)...)
		}
	}
	return found
}
