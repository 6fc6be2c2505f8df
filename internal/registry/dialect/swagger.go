package dialect

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// swagger converts one Swagger 2.0 document. Shared parameters and responses are
// written out where they are used, because their new form depends on the media
// types of the operation. A reference that leads nowhere is left in place, so
// that it costs only the operations that use it.
type swagger struct {
	root *node
	// limit bounds the output, and used is how much of it operations have taken.
	limit, used int
	// children indexes the collections that references have passed through.
	children map[*node]map[string]*node
	// hoisted lists the schemas that are referred to outside definitions, and
	// names holds what each is now called.
	hoisted []member
	names   map[*node]string
}

func fromSwagger(document []byte, limit int) ([]byte, error) {
	root, err := parse(jsontext.NewDecoder(bytes.NewBuffer(document)))
	if err != nil {
		return nil, err
	}
	s := swagger{root: root, limit: limit, children: map[*node]map[string]*node{}, names: map[*node]string{}}
	out := object().add("openapi", text("3.0.3"))
	out.members = append(out.members, root.pick("info", "tags", "externalDocs", "security").extend(root).members...)
	// One slash, as two would name a host.
	if base := strings.Trim(root.get("basePath").string(), "/"); base != "" {
		out.add("servers", array(object().add("url", text("/"+base))))
	}
	out.add("paths", extensible(root.get("paths"), s.pathItem))
	out.add("components", object().
		add("schemas", s.definitions()).
		add("securitySchemes", root.get("securityDefinitions").mapped(securityScheme)).unlessEmpty())
	converted := out.appendTo(nil, limit)
	if max(len(converted), s.used) > limit {
		return nil, fmt.Errorf("shared parameters and responses expand to more than %d MiB; move their schemas to definitions", limit>>20)
	}
	return converted, nil
}

// extensible converts each member of an object but its extensions.
func extensible(n *node, convert func(*node) *node) *node {
	if !n.is('{') {
		return n
	}
	out := object()
	for _, m := range n.members {
		if !isExtension(m.name) {
			m.value = convert(m.value)
		}
		out.add(m.name, m.value)
	}
	return out
}

func (s *swagger) pathItem(item *node) *node {
	if item = s.resolve(item); !item.is('{') || s.used > s.limit {
		return item
	}
	s.used += len(item.members)
	out := item.pick("$ref", "summary", "description").extend(item)
	for _, m := range item.members {
		switch m.name {
		case "get", "put", "post", "delete", "options", "head", "patch", "trace":
			if s.used > s.limit {
				return out
			}
			// Writing each operation at once finds a runaway expansion early.
			written := s.operation(m.value, item.get("parameters")).appendTo(nil, s.limit-s.used)
			s.used += len(written)
			out.add(m.name, literal(string(written)))
		}
	}
	return out
}

func (s *swagger) operation(op, shared *node) *node {
	if !op.is('{') {
		return op
	}
	out := op.pick("operationId", "tags", "summary", "description", "externalDocs", "deprecated", "security").extend(op)
	parameters, body := s.request(op, shared)
	produces := s.mediaTypes(op, "produces")
	return out.add("parameters", parameters).add("requestBody", body).
		add("responses", extensible(op.get("responses"), func(r *node) *node { return s.response(r, produces) }))
}

// mediaTypes reads consumes or produces. An operation's list, even an empty one,
// replaces the document's.
func (s *swagger) mediaTypes(op *node, name string) []string {
	list := op.get(name)
	if list == nil {
		list = s.child(s.root, name)
	}
	if list.is('"') {
		list = array(list)
	}
	var types []string
	seen := map[string]bool{"": true}
	for _, m := range list.items() {
		s.used++
		if media := m.value.string(); !seen[media] {
			seen[media] = true
			types = append(types, media)
		}
	}
	return types
}

// content offers one schema in each media type. With none, a file is bytes and
// anything else is JSON.
func (s *swagger) content(types []string, schema *node) *node {
	if len(types) == 0 {
		types = []string{"application/json"}
		if schema.get("format").string() == "binary" {
			types = []string{"application/octet-stream"}
		}
	}
	s.used += len(types)
	out, media := object(), object().add("schema", schema)
	for _, name := range types {
		out.add(name, media)
	}
	return out
}

func (s *swagger) response(r *node, produces []string) *node {
	if r = s.resolve(r); !r.is('{') || s.used > s.limit {
		return r
	}
	s.used += len(r.members) + len(r.get("headers").entries())
	out := r.pick("$ref", "description").extend(r)
	out.add("headers", r.get("headers").mapped(func(header *node) *node {
		return header.pick("description").extend(header).add("schema", s.valueSchema(header))
	}))
	if schema := r.get("schema"); schema.is('{') {
		content := s.content(produces, s.schema(schema))
		for i, m := range content.members {
			if example := s.child(r.get("examples"), m.name); example != nil {
				content.members[i].value = m.value.pick("schema").add("example", example)
			}
		}
		out.add("content", content)
	}
	return out
}

func securityScheme(scheme *node) *node {
	out := scheme.pick("description").extend(scheme)
	switch scheme.get("type").string() {
	case "basic":
		return out.add("type", text("http")).add("scheme", text("basic"))
	case "oauth2":
		flow := scheme.get("flow").string()
		switch flow {
		case "application":
			flow = "clientCredentials"
		case "accessCode":
			flow = "authorizationCode"
		}
		return out.add("type", text("oauth2")).add("flows", object().add(flow, scheme.pick("authorizationUrl", "tokenUrl", "scopes")))
	}
	return scheme
}
