package dialect

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

// swagger converts one Swagger 2.0 document. Its methods return JSON text, or ""
// for an absent value, and pass malformed parts through unchanged.
//
// Shared parameters and responses are copied to where they are used, because
// their new form depends on the operation's media types. A broken reference is
// left in place, so that only the operations that use it are skipped.
type swagger struct {
	root map[string]gjson.Result
	refs *jsonref.Resolver
	// budget is how many more bytes may be copied. Conversion stops below zero.
	budget int
	// hoisted lists the schemas outside definitions that a reference points to.
	// hoistedNames maps each such reference to the name that its target was given.
	hoisted      rawjson.Object
	hoistedNames map[string]string
}

func fromSwagger(document []byte, limit int) ([]byte, error) {
	if err := checkDepth(document); err != nil {
		return nil, err
	}
	root := gjson.ParseBytes(document)
	s := swagger{root: root.Map(), refs: jsonref.New(root), budget: limit, hoistedNames: map[string]string{}}
	out := append(rawjson.Object{}.With("openapi", `"3.0.3"`), pickWithExtensions(root, "info", "tags", "externalDocs", "security")...)
	// The path starts with exactly one slash, because two would name a host.
	if base := strings.Trim(s.root["basePath"].Str, "/"); base != "" {
		out.Add("servers", `[{"url":`+rawjson.Quote("/"+base)+"}]")
	}
	out.Add("paths", mapExceptExtensions(s.root["paths"], s.pathItem))
	out.Add("components", omitEmpty(rawjson.Object{}.
		With("schemas", s.definitions()).
		With("securitySchemes", mapValues(s.root["securityDefinitions"], securityScheme)).String()))
	converted := out.String()
	if len(converted) > limit || s.budget < 0 {
		return nil, fmt.Errorf("shared parameters and responses expand to more than %d MiB; move their schemas to definitions", limit>>20)
	}
	return []byte(converted), nil
}

// checkDepth bounds the conversion's work, since each level scans those below it.
func checkDepth(document []byte) error {
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(document)); tokens.PeekKind() != 0; {
		if tokens.StackDepth() > maxDepth {
			return fmt.Errorf("values are nested more than %d deep; move the inner ones to definitions", maxDepth)
		}
		if _, err := tokens.ReadToken(); err != nil {
			return err
		}
	}
	return nil
}

// spend charges the budget for bytes that are copied, and reports whether it covered them.
func (s *swagger) spend(size int) bool {
	s.budget -= size
	return s.budget >= 0
}

// follow returns the target of a reference object, or a broken reference as it is.
func (s *swagger) follow(value gjson.Result) gjson.Result {
	const longestChain = 32
	for range longestChain {
		target, err := s.refs.Resolve(value.Get("$ref").Str)
		if err != nil || !s.spend(len(target.Raw)) {
			break
		}
		value = target
	}
	return value
}

func (s *swagger) pathItem(item gjson.Result) string {
	if item = s.follow(item); !item.IsObject() {
		return item.Raw
	}
	out, shared := pickWithExtensions(item, "$ref", "summary", "description"), item.Get("parameters")
	for _, m := range pick(item, "get", "put", "post", "delete", "options", "head", "patch", "trace") {
		out.Add(m.Name, s.operation(gjson.Parse(m.Value), shared))
	}
	return out.String()
}

func (s *swagger) operation(op, shared gjson.Result) string {
	if op = s.follow(op); !op.IsObject() || s.budget < 0 {
		return op.Raw
	}
	parameters, body := s.request(op, shared)
	produces := s.mediaTypes(op, "produces")
	return pickWithExtensions(op, "$ref", "operationId", "tags", "summary", "description", "externalDocs", "deprecated", "security").
		With("parameters", parameters).With("requestBody", body).
		With("responses", mapExceptExtensions(op.Get("responses"), func(r gjson.Result) string { return s.response(r, produces) })).String()
}

// mediaTypes reads consumes or produces. An operation's list, even an empty one,
// replaces the document's.
func (s *swagger) mediaTypes(op gjson.Result, name string) (types []string) {
	list := op.Get(name)
	if !list.Exists() {
		list = s.root[name]
		s.spend(len(list.Raw))
	}
	seen := map[string]bool{"": true}
	for _, media := range list.Array() {
		if !seen[media.Str] {
			seen[media.Str] = true
			types = append(types, media.Str)
		}
	}
	return types
}

// content offers one schema in each media type, with that type's example. When no
// type is declared, a file is bytes and anything else is JSON.
func (s *swagger) content(types []string, schema string, examples map[string]gjson.Result) string {
	if len(types) == 0 {
		types = []string{"application/json"}
		if gjson.Get(schema, "format").Str == "binary" {
			types = []string{"application/octet-stream"}
		}
	}
	var out rawjson.Object
	for i, name := range types {
		// The first copy of the schema takes the place of the original.
		if !s.spend(len(name) + min(i, 1)*len(schema)) {
			break
		}
		out.Add(name, rawjson.Object{}.With("schema", schema).With("example", examples[name].Raw).String())
	}
	return out.String()
}

func (s *swagger) response(r gjson.Result, produces []string) string {
	if r = s.follow(r); !r.IsObject() {
		return r.Raw
	}
	out := pickWithExtensions(r, "$ref", "description")
	out.Add("headers", mapValues(r.Get("headers"), func(header gjson.Result) string {
		return pickWithExtensions(header, "description").With("schema", s.valueSchema(header)).String()
	}))
	if schema := r.Get("schema"); schema.IsObject() {
		out.Add("content", s.content(produces, s.schema(schema), r.Get("examples").Map()))
	}
	return out.String()
}

func securityScheme(scheme gjson.Result) string {
	out := pickWithExtensions(scheme, "description")
	switch scheme.Get("type").Str {
	case "basic":
		return out.With("type", `"http"`).With("scheme", `"basic"`).String()
	case "oauth2":
		flow := scheme.Get("flow").Str
		flow = cmp.Or(map[string]string{"application": "clientCredentials", "accessCode": "authorizationCode"}[flow], flow)
		flows := rawjson.Object{}.With(flow, pick(scheme, "authorizationUrl", "tokenUrl", "scopes").String())
		return out.With("type", `"oauth2"`).With("flows", flows.String()).String()
	}
	return scheme.Raw
}

func isExtension(name string) bool { return strings.HasPrefix(name, "x-") }

// pick returns the named members of an object, in the object's order.
func pick(object gjson.Result, names ...string) rawjson.Object {
	return slices.DeleteFunc(rawjson.Members(object), func(m rawjson.Member) bool { return !slices.Contains(names, m.Name) })
}

// pickWithExtensions returns the named members, and then those that start with x-.
func pickWithExtensions(object gjson.Result, names ...string) rawjson.Object {
	return append(pick(object, names...), slices.DeleteFunc(rawjson.Members(object), func(m rawjson.Member) bool { return !isExtension(m.Name) })...)
}

// mapValues converts each member of an object or each element of an array.
func mapValues(collection gjson.Result, convert func(gjson.Result) string) string {
	if !collection.IsArray() {
		return mapMembers(collection, func(_ string, value gjson.Result) string { return convert(value) })
	}
	var elements []string
	for _, element := range collection.ForEach {
		elements = append(elements, convert(element))
	}
	return rawjson.Array(elements...)
}

func mapExceptExtensions(object gjson.Result, convert func(gjson.Result) string) string {
	return mapMembers(object, func(name string, value gjson.Result) string {
		if isExtension(name) {
			return value.Raw
		}
		return convert(value)
	})
}

func mapMembers(object gjson.Result, convert func(name string, value gjson.Result) string) string {
	if !object.IsObject() {
		return object.Raw
	}
	var out rawjson.Object
	for name, value := range object.ForEach {
		out.Add(name.Str, convert(name.Str, value))
	}
	return out.String()
}

// omitEmpty turns an empty object or array into an absent value.
func omitEmpty(value string) string {
	if value == "{}" || value == "[]" {
		return ""
	}
	return value
}
