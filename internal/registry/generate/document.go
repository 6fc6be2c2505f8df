package generate

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// document is an OpenAPI document kept as text, which preserves the order of
// properties and the digits of numbers. Each part is scanned a few times at
// most, however often it is referred to.
type document struct {
	root       map[string]gjson.Result
	operations []operation
	areaHelp   map[string]string
	// objects holds the members of each object that a reference led through.
	objects map[string]map[string]gjson.Result
	schemas map[string]*definition
}

type operation struct {
	id, method, path string
	members          map[string]gjson.Result
	// parameters are the path's own, then the operation's.
	parameters []gjson.Result
}

func (o operation) String() string { return fmt.Sprintf("%s (%s %s)", o.id, o.method, o.path) }

func readDocument(data []byte) (*document, error) {
	compact := jsontext.Value(bytes.Clone(data))
	if compact.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
		return nil, registry.CheckJSON(data)
	}
	doc := &document{
		root: gjson.ParseBytes(compact).Map(), areaHelp: map[string]string{},
		objects: map[string]map[string]gjson.Result{}, schemas: map[string]*definition{},
	}
	if !strings.HasPrefix(doc.root["openapi"].Str, "3.1.") {
		return nil, errors.New("it is not OpenAPI 3.1")
	}
	for _, tag := range doc.root["tags"].Array() {
		doc.areaHelp[tag.Get("name").Str] = oneLine(tag.Get("description").Str)
	}
	methods := []string{"get", "head", "options", "post", "put", "patch", "delete", "trace"}
	for path, item := range doc.root["paths"].ForEach {
		item, err := doc.follow(item)
		if err != nil {
			return nil, err
		}
		shared := item.Get("parameters").Array()
		for method, body := range item.ForEach {
			if !slices.Contains(methods, method.Str) {
				continue
			}
			op := operation{method: strings.ToUpper(method.Str), path: path.Str, members: body.Map()}
			if op.id = op.members["operationId"].Str; op.id == "" {
				return nil, fmt.Errorf("%s %s has no operationId", op.method, op.path)
			}
			op.parameters = slices.Concat(shared, op.members["parameters"].Array())
			doc.operations = append(doc.operations, op)
		}
	}
	return doc, nil
}

// follow replaces a reference to a parameter, body or response by its target.
func (d *document) follow(value gjson.Result) (gjson.Result, error) {
	var seen []string
	for {
		ref := value.Get("$ref").Str
		if ref == "" {
			return value, nil
		}
		if slices.Contains(seen, ref) {
			return value, fmt.Errorf("the reference %q leads back to itself", ref)
		}
		seen = append(seen, ref)
		var err error
		if value, err = d.lookUp(ref); err != nil {
			return value, err
		}
	}
}

// lookUp finds a reference's target. It never reads a file or the network.
func (d *document) lookUp(ref string) (gjson.Result, error) {
	pointer, err := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	if err != nil || !strings.HasPrefix(ref, "#/") {
		return gjson.Result{}, fmt.Errorf("the reference %q is not within the document", ref)
	}
	var target gjson.Result
	members, walked := d.root, ""
	for token := range jsontext.Pointer(pointer).Tokens() {
		if walked != "" {
			if members = d.objects[walked]; members == nil {
				members = target.Map()
				d.objects[walked] = members
			}
		}
		if target = members[token]; !target.Exists() {
			return target, fmt.Errorf("the reference %q leads nowhere", ref)
		}
		walked = string(jsontext.Pointer(walked).AppendToken(token))
	}
	return target, nil
}

// oneLine is a description's first paragraph.
func oneLine(text string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(text), "\n\n")
	return strings.Join(strings.Fields(paragraph), " ")
}
