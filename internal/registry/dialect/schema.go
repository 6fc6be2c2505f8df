package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
)

const schemasPrefix = "#/components/schemas/"

// definitions converts the named schemas. It must run after the paths, whose
// references may hoist more.
func (s *swagger) definitions() string {
	var out rawjson.Object
	for _, m := range rawjson.Members(s.root["definitions"]) {
		out.Add(m.Name, s.schema(gjson.Parse(m.Value)))
	}
	// Converting one hoisted schema may hoist another.
	for i := 0; i < len(s.hoisted); i++ {
		out.Add(s.hoisted[i].Name, s.schema(gjson.Parse(s.hoisted[i].Value)))
	}
	return omitEmpty(out.String())
}

// valueSchema gathers the keywords that Swagger puts on a parameter or header itself.
func (s *swagger) valueSchema(p gjson.Result) string {
	if schema := p.Get("schema"); schema.Exists() {
		return s.schema(schema)
	}
	keywords := pick(p, "type", "format", "items", "default", "enum", "multipleOf",
		"maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength", "pattern",
		"maxItems", "minItems", "uniqueItems")
	schema := s.keywords(keywords)
	if p.Get("x-nullable").Type == gjson.True {
		schema.Add("nullable", "true")
	}
	return schema.String()
}

func (s *swagger) schema(in gjson.Result) string {
	if !in.IsObject() {
		return in.Raw
	}
	return s.keywords(rawjson.Members(in)).String()
}

// keywords converts one schema's keywords. It descends only into those that hold
// schemas, so examples, defaults and properties named like keywords are unchanged.
func (s *swagger) keywords(in rawjson.Object) (out rawjson.Object) {
	isFile := in.Get("type").Str == "file"
	for _, m := range in {
		switch value := gjson.Parse(m.Value); m.Name {
		case "$ref":
			m.Value = s.schemaReference(value)
		case "properties", "patternProperties", "definitions", "allOf", "anyOf", "oneOf":
			m.Value = mapValues(value, s.schema)
		case "items", "additionalProperties", "not":
			if value.IsArray() {
				m.Value = mapValues(value, s.schema)
			} else {
				m.Value = s.schema(value)
			}
		case "discriminator":
			if value.Type == gjson.String {
				m.Value = `{"propertyName":` + m.Value + "}"
			}
		case "x-nullable":
			if !in.Get("nullable").Exists() {
				m.Name = "nullable"
			}
		}
		out = append(out, m)
	}
	out.Remove("collectionFormat")
	if isFile {
		out.Remove("type", "format")
		out = out.With("type", `"string"`).With("format", `"binary"`)
	}
	// OpenAPI 3.0 ignores the siblings of $ref, so a nullable reference moves into allOf.
	at := slices.IndexFunc(out, func(m rawjson.Member) bool { return m.Name == "$ref" })
	if at >= 0 && out.Get("nullable").Type == gjson.True && !out.Get("allOf").Exists() {
		out[at] = rawjson.Member{Name: "allOf", Value: `[{"$ref":` + out[at].Value + "}]"}
	}
	return out
}

// schemaReference points a reference at its target's new location. A schema inside
// a response or parameter no longer has a single location, so it is hoisted into
// the components under a new name.
func (s *swagger) schemaReference(ref gjson.Result) string {
	if rest, ok := strings.CutPrefix(ref.Str, "#/definitions/"); ok {
		return rawjson.Quote(schemasPrefix + rest)
	}
	if s.hoistedNames[ref.Str] == "" {
		target, err := s.refs.Resolve(ref.Str)
		if err != nil || !s.spend(len(target.Raw)) {
			return ref.Raw
		}
		name := "Shared" + strconv.Itoa(len(s.hoisted)+1)
		for s.isDefined(name) {
			name += "_"
		}
		s.hoistedNames[ref.Str] = name
		s.hoisted.Add(name, target.Raw)
	}
	return rawjson.Quote(schemasPrefix + s.hoistedNames[ref.Str])
}

func (s *swagger) isDefined(name string) bool {
	_, err := s.refs.Resolve("#/definitions/" + name)
	return err == nil
}
