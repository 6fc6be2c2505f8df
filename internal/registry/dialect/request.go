package dialect

import (
	"slices"
	"strconv"
	"strings"
)

const (
	urlEncoded = "application/x-www-form-urlencoded"
	multipart  = "multipart/form-data"
)

// request divides an operation's parameters into those that stay parameters and
// its body.
func (s *swagger) request(op, shared *node) (parameters, body *node) {
	parameters = array()
	consumes := s.mediaTypes(op, "consumes")
	var bodies, fields []*node
	for _, p := range s.parameters(shared, op.get("parameters")) {
		switch p.get("in").string() {
		case "body":
			bodies = append(bodies, p)
		case "formData":
			fields = append(fields, p)
		default:
			parameters.add("", s.parameter(p))
		}
	}
	switch {
	case len(bodies) == 1 && len(fields) == 0:
		body = bodies[0].pick("description", "required").extend(bodies[0])
		body.add("content", s.content(consumes, s.schema(bodies[0].get("schema"))))
	case len(bodies) > 0:
		// No request has two bodies. Left as they are, these make the operation
		// unsupported, where choosing one would silently lose the other.
		for _, p := range bodies {
			parameters.add("", p.pick("name", "in").add("required", literal("true")).add("schema", object()))
		}
	case len(fields) > 0:
		body = s.form(fields, consumes)
	}
	return parameters.unlessEmpty(), body
}

// parameters lists a path's parameters and an operation's, which replace those
// of the same name and place. A body's name means nothing, so any replaces it.
func (s *swagger) parameters(shared, own *node) []*node {
	var all []*node
	positions := map[[2]string]int{}
	for _, list := range []*node{shared, own} {
		hasBody := false
		for _, m := range list.items() {
			p := s.resolve(m.value)
			s.used += 1 + len(p.members)
			if s.used > s.limit {
				return nil
			}
			id := [2]string{p.get("in").string(), p.get("name").string()}
			if id[0] == "" {
				id[1] = p.get("$ref").string()
			}
			if id[0] == "body" && !hasBody {
				id[1], hasBody = "", true
			}
			if at, repeated := positions[id]; repeated {
				all[at] = p
			} else {
				positions[id] = len(all)
				all = append(all, p)
			}
		}
	}
	return all
}

func (s *swagger) parameter(p *node) *node {
	if !p.is('{') || p.get("$ref") != nil {
		return p
	}
	out := p.pick("name", "in", "description", "required", "deprecated", "allowEmptyValue", "example").extend(p)
	out.members = append(out.members, style(p).entries()...)
	return out.add("schema", s.valueSchema(p))
}

// style says how an array is written. It is always spelt out, because Swagger
// joins items with commas by default and OpenAPI 3 repeats the name.
func style(p *node) *node {
	if p.get("type").string() != "array" {
		return nil
	}
	name, format := "form", p.get("collectionFormat").string()
	if in := p.get("in").string(); in == "path" || in == "header" {
		name, format = "simple", strings.TrimPrefix(format, "multi")
	}
	switch format {
	case "", "csv", "multi":
	case "ssv":
		name = "spaceDelimited"
	case "pipes":
		name = "pipeDelimited"
	case "tsv":
		name = "tabDelimited" // OpenAPI 3 has no such style, but a registry does.
	default:
		// An unknown style is refused, and a near one would send the wrong request.
		name = format
	}
	return object().add("style", text(name)).add("explode", literal(strconv.FormatBool(format == "multi")))
}

// form gathers formData parameters into one object. A file needs multipart,
// whatever the document says that it consumes.
func (s *swagger) form(fields []*node, consumes []string) *node {
	properties, required, encoding, hasFile := object(), array(), object(), false
	for _, field := range fields {
		name := field.get("name").string()
		schema := s.valueSchema(field)
		isFile := field.get("type").string() == "file" || field.get("items").get("type").string() == "file"
		if hasFile = hasFile || isFile; !isFile {
			encoding.add(name, style(field))
		}
		if schema.is('{') && field.get("schema") == nil {
			schema.add("description", field.get("description")).extend(field)
		}
		properties.add(name, schema)
		if field.get("required").isTrue() {
			required.add("", text(name))
		}
	}
	schema := object().add("type", text("object")).add("properties", properties).add("required", required.unlessEmpty())
	media, content := object().add("schema", schema).add("encoding", encoding.unlessEmpty()), object()
	offered := func(name string) bool {
		return slices.ContainsFunc(consumes, func(c string) bool { return strings.HasPrefix(strings.ToLower(c), name) })
	}
	if !hasFile && (offered(urlEncoded) || !offered(multipart)) {
		content.add(urlEncoded, media)
	}
	if hasFile || offered(multipart) {
		content.add(multipart, media)
	}
	return object().add("required", literal(strconv.FormatBool(len(required.members) > 0))).add("content", content)
}
