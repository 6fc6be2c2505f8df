package dialect

import (
	"net/url"
	"strconv"
	"strings"
)

const schemas = "#/components/schemas/"

// definitions converts the named schemas. It comes after the paths, whose
// references may add to them.
func (s *swagger) definitions() *node {
	out := object()
	for _, m := range s.root.get("definitions").entries() {
		out.add(m.name, s.schema(m.value))
	}
	// Converting one may hoist another.
	for i := 0; i < len(s.hoisted); i++ {
		out.add(s.hoisted[i].name, s.schema(s.hoisted[i].value))
	}
	return out.unlessEmpty()
}

// valueSchema gathers the keywords that Swagger puts on a parameter or header itself.
func (s *swagger) valueSchema(p *node) *node {
	if schema := p.get("schema"); schema != nil {
		return s.schema(schema)
	}
	schema := s.schema(p.pick("type", "format", "items", "default", "enum", "multipleOf",
		"maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength", "pattern",
		"maxItems", "minItems", "uniqueItems"))
	if p.get("x-nullable").isTrue() {
		schema.add("nullable", literal("true"))
	}
	return schema
}

// schema converts only where a schema belongs, so that examples, defaults and
// properties named like keywords stay as they are.
func (s *swagger) schema(in *node) *node {
	if !in.is('{') || s.used > s.limit {
		return in
	}
	s.used += len(in.members)
	out, isFile := object(), in.get("type").string() == "file"
	for _, m := range in.members {
		switch m.name {
		case "$ref":
			m.value = s.schemaReference(m.value)
		case "properties", "patternProperties", "definitions", "allOf", "anyOf", "oneOf":
			m.value = m.value.mapped(s.schema)
		case "items", "additionalProperties", "not":
			if m.value.is('[') {
				m.value = m.value.mapped(s.schema)
			} else {
				m.value = s.schema(m.value)
			}
		case "discriminator":
			if m.value.is('"') {
				m.value = object().add("propertyName", m.value)
			}
		case "x-nullable":
			if in.get("nullable") == nil {
				m.name = "nullable"
			}
		case "type", "format":
			if isFile {
				continue
			}
		case "collectionFormat":
			continue
		}
		out.add(m.name, m.value)
	}
	if isFile {
		out.add("type", text("string")).add("format", text("binary"))
	}
	// OpenAPI 3.0 ignores whatever stands beside a reference.
	if out.get("nullable").isTrue() && out.get("allOf") == nil {
		for i, m := range out.members {
			if m.name == "$ref" {
				out.members[i] = member{"allOf", array(object().add("$ref", m.value))}
			}
		}
	}
	return out
}

// schemaReference points a reference at its target's new place. A schema inside
// a response or parameter has no one place any more, so it is given a name.
func (s *swagger) schemaReference(ref *node) *node {
	if rest, ok := strings.CutPrefix(ref.string(), "#/definitions/"); ok {
		return text(schemas + rest)
	}
	target := s.lookUp(ref.string())
	if target == nil {
		return ref
	}
	if s.names[target] == "" {
		name := "Shared" + strconv.Itoa(len(s.hoisted)+1)
		for s.child(s.child(s.root, "definitions"), name) != nil {
			name += "_"
		}
		s.names[target] = name
		s.hoisted = append(s.hoisted, member{name, target})
	}
	return text(schemas + s.names[target])
}

// resolve follows references within the document. It returns the last reference
// of a chain that leaves the document, leads nowhere or loops.
func (s *swagger) resolve(n *node) *node {
	const longestChain = 32
	for range longestChain {
		target := s.lookUp(s.child(n, "$ref").string())
		if target == nil {
			break
		}
		n = target
	}
	return n
}

func (s *swagger) lookUp(ref string) *node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	n := s.root
	for step := range strings.SplitSeq(pointer, "/") {
		n = s.child(n, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	return n
}

// child finds a member by name, or an item by number, in constant time.
func (s *swagger) child(n *node, name string) *node {
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.items()) {
		return n.members[i].value
	}
	const worthIndexing = 16
	if len(n.entries()) < worthIndexing {
		return n.get(name)
	}
	if s.children[n] == nil {
		s.children[n] = make(map[string]*node, len(n.members))
		for _, m := range n.members {
			s.children[n][m.name] = m.value
		}
	}
	return s.children[n][name]
}
