package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
)

const (
	urlEncoded = "application/x-www-form-urlencoded"
	multipart  = "multipart/form-data"
)

// request divides an operation's parameters into those that stay parameters and
// its body.
func (s *swagger) request(op, shared gjson.Result) (parameters, body string) {
	consumes := s.mediaTypes(op, "consumes")
	var kept []string
	var bodies, fields []gjson.Result
	for _, p := range s.parameters(shared, op.Get("parameters")) {
		switch p.Get("in").Str {
		case "body":
			bodies = append(bodies, p)
		case "formData":
			fields = append(fields, p)
		default:
			kept = append(kept, s.parameter(p))
		}
	}
	switch {
	case len(bodies) == 1 && len(fields) == 0:
		body = pickWithExtensions(bodies[0], "description", "required").
			With("content", s.content(consumes, s.schema(bodies[0].Get("schema")), nil)).String()
	case len(bodies) > 0:
		// A request cannot have two bodies. Keeping them as parameters makes the import
		// skip the operation, whereas choosing one would silently lose the other.
		for _, p := range bodies {
			kept = append(kept, pick(p, "name", "in").With("required", "true").With("schema", "{}").String())
		}
	case len(fields) > 0:
		body = s.form(fields, consumes)
	}
	return omitEmpty(rawjson.Array(kept...)), body
}

// parameters lists a path's parameters and an operation's, which replace those of
// the same name and location. An operation's body replaces the path's, whatever its name.
func (s *swagger) parameters(shared, own gjson.Result) (all []gjson.Result) {
	positions := map[[2]string]int{}
	for _, list := range []gjson.Result{shared, own} {
		// A reference in place of the list is kept, so that the operation is skipped.
		if !list.IsArray() && !list.Get("$ref").Exists() {
			continue
		}
		hasBody := false
		for _, p := range list.Array() {
			p = s.follow(p)
			id := [2]string{p.Get("in").Str, p.Get("name").Str}
			if id[0] == "" {
				id[1] = p.Get("$ref").Str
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

func (s *swagger) parameter(p gjson.Result) string {
	if !p.IsObject() || p.Get("$ref").Exists() {
		return p.Raw
	}
	out := pickWithExtensions(p, "name", "in", "description", "required", "deprecated", "allowEmptyValue", "example")
	return append(out, style(p)...).With("schema", s.valueSchema(p)).String()
}

// style says how an array is serialized. It is always explicit, because Swagger
// joins items with commas by default and OpenAPI 3 repeats the name.
func style(p gjson.Result) rawjson.Object {
	if p.Get("type").Str != "array" {
		return nil
	}
	name, format := "form", p.Get("collectionFormat").Str
	if in := p.Get("in").Str; in == "path" || in == "header" {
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
		// The import refuses an unknown style. Guessing one would send the wrong request.
		name = format
	}
	return rawjson.Object{}.With("style", rawjson.Quote(name)).With("explode", strconv.FormatBool(format == "multi"))
}

// form gathers formData parameters into one object. A file needs multipart,
// whatever the document says that it consumes.
func (s *swagger) form(fields []gjson.Result, consumes []string) string {
	var properties, encoding, content rawjson.Object
	var required []string
	hasFile := false
	for _, field := range fields {
		name, schema := field.Get("name").Str, s.valueSchema(field)
		isFile := field.Get("type").Str == "file" || field.Get("items.type").Str == "file"
		if hasFile = hasFile || isFile; !isFile {
			encoding.Add(name, omitEmpty(style(field).String()))
		}
		if !field.Get("schema").Exists() {
			schema = append(rawjson.Members(gjson.Parse(schema)), pickWithExtensions(field, "description")...).String()
		}
		properties.Add(name, schema)
		if field.Get("required").Type == gjson.True {
			required = append(required, name)
		}
	}
	schema := rawjson.Object{}.With("type", `"object"`).With("properties", properties.String()).With("required", omitEmpty(rawjson.Strings(required)))
	media := rawjson.Object{}.With("schema", schema.String()).With("encoding", omitEmpty(encoding.String())).String()
	offered := func(name string) bool {
		return slices.ContainsFunc(consumes, func(c string) bool { return strings.HasPrefix(strings.ToLower(c), name) })
	}
	if !hasFile && (offered(urlEncoded) || !offered(multipart)) {
		content.Add(urlEncoded, media)
	}
	if hasFile || offered(multipart) {
		content.Add(multipart, media)
	}
	return rawjson.Object{}.With("required", strconv.FormatBool(len(required) > 0)).With("content", content.String()).String()
}
