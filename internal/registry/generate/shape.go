package generate

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

// shape is a schema flattened for a flag: references, allOf, and a choice between one
// schema and null are merged. The outermost use of a keyword wins.
type shape struct {
	keywords   map[string]gjson.Result
	properties map[string]gjson.Result
	// order holds the properties' names as the document orders them.
	order    []string
	required []string
	// orNull is set when null is one of the alternatives.
	orNull bool
	// alternatives holds the branches of oneOf or anyOf, when there are several apart from
	// null.
	alternatives []gjson.Result
	root         gjson.Result
}

// shapeOf reads a schema that is part of the self-contained schema root.
func shapeOf(root, schema gjson.Result) shape { return shapeChoosing(root, schema, -1) }

// shapeChoosing is shapeOf, but also merges the alternative with the index form
// wherever there are several. A form of -1 merges none.
func shapeChoosing(root, schema gjson.Result, form int) shape {
	s := shape{root: root, keywords: map[string]gjson.Result{}, properties: map[string]gjson.Result{}}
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
					queue = append(queue, resolve(root, value.Str))
				}
			case "allOf":
				queue = append(queue, value.Array()...)
			case "oneOf", "anyOf":
				alternatives := slices.DeleteFunc(value.Array(), func(each gjson.Result) bool { return each.Get("type").Str == "null" })
				s.orNull = s.orNull || len(alternatives) < len(value.Array())
				if len(alternatives) == 1 {
					queue = append(queue, alternatives[0])
				} else if len(alternatives) > 1 && form >= 0 {
					queue = append(queue, alternatives[form%len(alternatives)])
				} else {
					s.alternatives = append(s.alternatives, alternatives...)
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

// resolve returns the target of a reference, or the zero Result if it has none.
func resolve(root gjson.Result, ref string) gjson.Result {
	target, _ := jsonref.New(root).Resolve(ref)
	return target
}

// kind is the schema's one type apart from null, or TypeJSON.
func (s shape) kind() registry.Type {
	types := slices.DeleteFunc(s.keywords["type"].Array(), func(name gjson.Result) bool { return name.Str == "null" })
	choices := s.choices()
	switch {
	case len(types) == 1:
		return registry.Type(types[0].Str)
	case len(types) > 1:
	case len(choices) > 0 && !slices.ContainsFunc(choices, func(c gjson.Result) bool { return c.Type != gjson.String }),
		s.keywords["const"].Type == gjson.String:
		return registry.TypeString
	case len(s.order) > 0:
		return registry.TypeObject
	case s.keywords["items"].Exists():
		return registry.TypeArray
	default:
		if kinds := slices.Compact(s.alternativeKinds()); len(kinds) == 1 {
			return kinds[0]
		}
	}
	return registry.TypeJSON
}

// alternativeKinds returns the kind of each alternative. It descends only one level,
// so it terminates on a recursive schema.
func (s shape) alternativeKinds() (kinds []registry.Type) {
	for _, form := range s.alternatives {
		inner := shapeOf(s.root, form)
		inner.alternatives = nil
		kinds = append(kinds, inner.kind())
	}
	return kinds
}

// withAllAlternatives adds the properties that only some alternatives have. A property
// that several of them declare accepts any of their schemas.
func (s shape) withAllAlternatives() shape {
	variants := map[string][]string{}
	for _, form := range s.alternatives {
		inner := shapeOf(s.root, form)
		for _, name := range inner.order {
			if s.properties[name].Exists() || slices.Contains(variants[name], inner.properties[name].Raw) {
				continue
			}
			if variants[name] == nil {
				s.order = append(s.order, name)
			}
			variants[name] = append(variants[name], inner.properties[name].Raw)
		}
	}
	for name, all := range variants {
		if s.properties[name] = gjson.Parse(all[0]); len(all) > 1 {
			help := shapeOf(s.root, s.properties[name]).keywords["description"].Str
			s.properties[name] = gjson.Parse(rawjson.Object{}.With("description", rawjson.Quote(help)).With("anyOf", rawjson.Array(all...)).String())
		}
	}
	return s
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
