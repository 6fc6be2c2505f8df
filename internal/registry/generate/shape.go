package generate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// shape is a schema as a flag sees it: through references, allOf and a choice
// between one form and null. The outermost use of a keyword wins.
type shape struct {
	keywords   map[string]gjson.Result
	properties map[string]gjson.Result
	// order holds the properties' names as the document orders them.
	order    []string
	required []string
	// orNull is set when null is an alternative to the form that keywords give.
	orNull bool
}

// shapeOf reads a schema that is part of the self-contained schema root.
func shapeOf(root, schema gjson.Result) shape {
	s := shape{keywords: map[string]gjson.Result{}, properties: map[string]gjson.Result{}}
	var seen []string
	for queue := []gjson.Result{schema}; len(queue) > 0; queue = queue[1:] {
		for key, value := range queue[0].ForEach {
			if _, set := s.keywords[key.Str]; !set {
				s.keywords[key.Str] = value
			}
			switch key.Str {
			case "$ref":
				if !slices.Contains(seen, value.Str) {
					seen = append(seen, value.Str)
					queue = append(queue, defined(root, value.Str))
				}
			case "allOf":
				queue = append(queue, value.Array()...)
			case "oneOf", "anyOf":
				forms := slices.DeleteFunc(value.Array(), func(form gjson.Result) bool { return form.Get("type").Str == "null" })
				s.orNull = s.orNull || len(forms) < len(value.Array())
				if len(forms) == 1 {
					queue = append(queue, forms[0])
				}
			case "properties":
				for name, member := range value.ForEach {
					if !s.properties[name.Str].Exists() {
						s.properties[name.Str], s.order = member, append(s.order, name.Str)
					}
				}
			case "required":
				for _, name := range value.Array() {
					s.required = append(s.required, name.Str)
				}
			}
		}
	}
	return s
}

func defined(root gjson.Result, ref string) gjson.Result {
	return root.Get("$defs." + gjson.Escape(strings.TrimPrefix(ref, defsPrefix)))
}

// kind is the schema's one type apart from null, or TypeJSON.
func (s shape) kind() registry.Type {
	types := slices.DeleteFunc(s.keywords["type"].Array(), func(name gjson.Result) bool { return name.Str == "null" })
	if len(types) != 1 {
		return registry.TypeJSON
	}
	return registry.Type(types[0].Str)
}

func (s shape) nullable() bool {
	if s.orNull {
		return true
	}
	if choices, closed := s.keywords["enum"]; closed && !slices.ContainsFunc(choices.Array(), isNull) {
		return false
	}
	types, typed := s.keywords["type"]
	if !typed {
		return !s.keywords["oneOf"].Exists() && !s.keywords["anyOf"].Exists()
	}
	return slices.ContainsFunc(types.Array(), func(name gjson.Result) bool { return name.Str == "null" })
}

// choices are an enum's values apart from null.
func (s shape) choices() []gjson.Result {
	return slices.DeleteFunc(s.keywords["enum"].Array(), isNull)
}

func isNull(value gjson.Result) bool { return value.Type == gjson.Null }
