package generate

import (
	"cmp"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// impliedParameters declares each {name} of an imported route as text, for a
// document that does not declare it.
func (d *document) impliedParameters(op operation) (implied []gjson.Result) {
	for _, part := range strings.Split(op.path, "{")[1:] {
		if name, _, closed := strings.Cut(part, "}"); closed && d.imported {
			implied = append(implied, gjson.Parse(`{"in":"path","name":`+rawjson.Quote(name)+"}"))
		}
	}
	return implied
}

// isIgnored reports whether a parameter gets no field, because the client sets it, it
// holds the token, or the request cannot carry it.
func isIgnored(op operation, declared map[string]gjson.Result, auth *registry.Auth) bool {
	in, name := declared["in"].Str, declared["name"].Str
	if auth != nil && in == string(auth.Scheme) && strings.EqualFold(name, auth.Name) {
		return true
	}
	switch in {
	case "header":
		return !op.isCalternal() && slices.Contains([]string{
			"accept", "authorization", "connection", "content-length", "content-type", "host", "transfer-encoding",
		}, strings.ToLower(name))
	case "path":
		return !strings.Contains(op.path, "{"+name+"}")
	case "cookie":
		return !declared["required"].Bool()
	}
	return false
}

// importedSchema returns the schema of an imported parameter, which may use content or
// have no schema. It also sets allowSlash and contentType.
func (p *parameter) importedSchema() gjson.Result {
	p.allowSlash = p.declared["in"].Str == "path" && (p.allowSlash || p.declared["x-multi-segment"].Bool())
	schema := p.declared["schema"]
	if content := rawjson.Members(p.declared["content"]); len(content) > 0 {
		p.contentType, schema = content[0].Name, gjson.Get(content[0].Value, "schema")
	}
	if len(schema.Map()) == 0 && p.contentType == "" {
		return gjson.Parse(`{"type":"string"}`)
	}
	return firstOf(schema, gjson.Parse("{}"))
}

// setSerialization says how an imported parameter is given and sent.
func (p parameter) setSerialization(field *registry.Field, form shape) error {
	if field.ContentType = p.contentType; p.contentType != "" {
		return nil
	}
	// gRPC gateways give the pattern of a resource's name, such as shelves/[^/]+.
	if pattern := form.keywords["pattern"].Str; p.group == registry.GroupPath && strings.Contains(pattern, "/[^/]+") {
		field.AllowSlash, field.LiteralSlash = true, true
	}
	// A number and its digits are the same in a URL, and text needs no JSON quotes.
	if field.Type == registry.TypeJSON && (form.acceptsAnyString() || slices.ContainsFunc(form.alternatives, func(each gjson.Result) bool {
		return shapeOf(form.root, each).acceptsAnyString()
	})) {
		field.Type = registry.TypeString
	}
	styles := []registry.Style{registry.StyleSimple}
	switch p.group {
	case registry.GroupPath:
		styles, field.Secret = append(styles, registry.StyleLabel, registry.StyleMatrix), false
	case registry.GroupQuery:
		styles = formStyles()
	default:
	}
	setStyle(field, p.declared, styles[0])
	if field.Style != "" && !slices.Contains(styles, field.Style) {
		if !isScalar(field.Type) {
			return fmt.Errorf("the parameter %q has the style %q, which is not for its place", p.name, field.Style)
		}
		field.Style, field.Explode = "", false
	}
	return nil
}

func (s shape) acceptsAnyString() bool {
	types := s.keywords["type"]
	return (strings.Contains(types.Raw, `"string"`) || !types.Exists() && s.kind() == registry.TypeJSON) &&
		len(s.alternatives) == 0 && !s.keywords["enum"].Exists() && !s.keywords["const"].Exists()
}

func formStyles() []registry.Style {
	return []registry.Style{registry.StyleForm, registry.StyleSpace, registry.StylePipe, registry.StyleTab, registry.StyleDeep}
}

// setStyle records a style only if it differs in effect from the default.
func setStyle(field *registry.Field, declared map[string]gjson.Result, usual registry.Style) {
	style := cmp.Or(registry.Style(declared["style"].Str), usual)
	explode := style == registry.StyleForm
	if declared["explode"].IsBool() {
		explode = declared["explode"].Bool()
	}
	if style != usual || explode != (usual == registry.StyleForm) && !isScalar(field.Type) {
		field.Style, field.Explode = style, explode
	}
}

// forRequest recognises form encodings, and replaces a wildcard with a concrete
// content type.
func (m media) forRequest() media {
	switch bare, _, _ := mime.ParseMediaType(m.contentType); {
	case bare == "application/x-www-form-urlencoded":
		m.encoding = registry.EncodingForm
	case bare == "multipart/form-data":
		m.encoding, m.contentType = registry.EncodingMultipart, bare
	case !strings.Contains(bare, "*") || strings.HasPrefix(bare, "multipart/"):
	case m.encoding == registry.EncodingJSON:
		m.contentType = "application/json"
	case m.encoding == registry.EncodingText:
		m.contentType = "text/plain"
	default:
		m.contentType = "application/octet-stream"
	}
	return m
}

func (m media) isForm() bool {
	return m.encoding == registry.EncodingForm || m.encoding == registry.EncodingMultipart
}

// formSchema describes a form as an object, with registry.FileSchema for each file.
func formSchema(m media, schemas *bundle) (string, error) {
	text := schemas.inlineTop(m.schema)
	finished, err := schemas.finish(text)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	root := gjson.Parse(finished)
	form := shapeOf(root, root).withAllAlternatives()
	if kind := form.kind(); kind != registry.TypeObject && kind != registry.TypeJSON {
		return "", fmt.Errorf("is a form whose schema is of type %s, and not an object", kind)
	}
	var properties rawjson.Object
	files := false
	for _, name := range form.order {
		schema, property := form.properties[name].Raw, shapeOf(root, form.properties[name])
		file := registry.FileSchema
		if property.kind() == registry.TypeArray {
			file = `{"type":"array","items":` + file + "}"
		}
		if m.encoding == registry.EncodingMultipart && property.isFile() {
			schema, files = rawjson.Object{}.With("allOf", rawjson.Array(file)).With("description", rawjson.Quote(property.keywords["description"].Str)).String(), true
		}
		properties.Add(name, schema)
	}
	if !files {
		return `{"type":"object","allOf":[` + text + "]}", nil
	}
	required := rawjson.Strings(slices.Compact(slices.Sorted(slices.Values(form.required))))
	return `{"type":"object","properties":` + properties.String() + `,"required":` + required + "}", nil
}

// isFile reports whether the schema is a file or a list of files, in OpenAPI 3.0 or
// 3.1.
func (s shape) isFile() bool {
	if s.kind() == registry.TypeArray {
		s = shapeOf(s.root, s.keywords["items"])
	}
	return s.keywords["format"].Str == "binary" ||
		s.keywords["contentMediaType"].Exists() && !s.keywords["contentEncoding"].Exists() && s.kind() != registry.TypeObject ||
		s.kind() == registry.TypeJSON && !s.keywords["type"].Exists() && !s.keywords["enum"].Exists() && len(s.alternatives) == 0
}

// setSerialization says how a form's property is sent.
func (m media) setSerialization(field *registry.Field, schema gjson.Result) {
	declared := m.parts.Get(gjson.Escape(field.Name)).Map()
	field.File = strings.Contains(schema.Raw, registry.FileSchema)
	// A list or a wildcard says what is accepted, not what is being sent.
	if contentType := declared["contentType"].Str; !strings.ContainsAny(contentType, ",*") {
		field.ContentType = contentType
	}
	if setStyle(field, declared, registry.StyleForm); !slices.Contains(formStyles(), field.Style) {
		field.Style, field.Explode = "", false
	}
}
