package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/sentence"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

// document is an OpenAPI document kept as text, which preserves the order of
// properties and the digits of numbers. Each part is scanned a few times at
// most, however often it is referred to.
type document struct {
	// imported is set for a document from elsewhere. Flaws that would fail generation for
	// our own document are then corrected, or left for its server to judge.
	imported bool
	// foreign is set when no operation is a calternal server's.
	foreign bool
	// hasReadOnly and hasWriteOnly spare most documents a search for those keywords.
	hasReadOnly, hasWriteOnly bool
	root                      map[string]gjson.Result
	operations                []operation
	areaHelp                  map[string]string
	// The rest are caches.
	refs     *jsonref.Resolver
	schemas  map[string]*definition
	outlines map[outlineKey]string
	texts    map[string]string
}

type operation struct {
	id, method, path string
	members          map[string]gjson.Result
	// parameters are the path's own, then the operation's.
	parameters []gjson.Result
	// server is the first server of the operation, or else of its path, or else of the
	// document.
	server gjson.Result
	// item holds the members of the path item.
	item map[string]gjson.Result
	// unreadable is set when the path item or the operation cannot be read.
	unreadable error
}

func (o operation) String() string { return fmt.Sprintf("%s (%s %s)", o.id, o.method, o.path) }

func readDocument(data []byte, imported bool) (*document, error) {
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(data)), data, jsontext.PreserveRawStrings(true))
	if err != nil {
		return nil, registry.CheckJSON(data)
	}
	root := gjson.ParseBytes(compact)
	doc := document{imported: imported, root: root.Map(), refs: jsonref.New(root), areaHelp: map[string]string{}}.withOwnCaches()
	if !imported && !strings.HasPrefix(doc.root["openapi"].Str, "3.1.") {
		return nil, errors.New("it is not OpenAPI 3.1")
	}
	for path, item := range doc.root["paths"].ForEach {
		if path.Type == gjson.String && !strings.HasPrefix(path.Str, "x-") {
			doc.readPath(path.Str, item)
		}
	}
	doc.foreign = imported && !slices.ContainsFunc(doc.operations, operation.isCalternal)
	doc.hasReadOnly, doc.hasWriteOnly = strings.Contains(root.Raw, `"readOnly":true`), strings.Contains(root.Raw, `"writeOnly":true`)
	for _, tag := range doc.root["tags"].Array() {
		help := doc.brief(cmp.Or(tag.Get("summary").Str, tag.Get("description").Str))
		if doc.foreign {
			help = sentence.First(help)
		}
		doc.areaHelp[areaName(tag.Get("name").Str)] = help
	}
	return doc, nil
}

// withOwnCaches returns a copy of the document that another goroutine can use.
func (d document) withOwnCaches() *document {
	d.refs, d.schemas, d.outlines = jsonref.New(d.refs.Value), map[string]*definition{}, map[outlineKey]string{}
	d.texts = map[string]string{}
	return &d
}

func (d *document) readPath(path string, item gjson.Result) {
	item, members, err := d.followMembers(item)
	if err != nil {
		d.operations = append(d.operations, operation{method: "*", path: path, unreadable: err})
		return
	}
	add := func(method string, body gjson.Result) {
		op := operation{method: strings.ToUpper(method), path: path, item: members}
		d.fill(&op, body)
		d.operations = append(d.operations, op)
	}
	for key, value := range item.ForEach {
		switch key.Str {
		case "get", "head", "options", "post", "put", "patch", "delete", "trace", "query":
			add(key.Str, value)
		case "additionalOperations":
			for method, body := range value.ForEach {
				add(method.Str, body)
			}
		}
	}
}

func (d *document) fill(op *operation, body gjson.Result) {
	op.members = body.Map()
	op.id = op.members["operationId"].String()
	op.parameters = slices.Concat(op.item["parameters"].Array(), op.members["parameters"].Array())
	op.server = firstOf(op.members["servers"].Get("0"), op.item["servers"].Get("0"), d.root["servers"].Get("0"))
}

// followOperations replaces each operation that is a reference by its target. OpenAPI
// allows no reference there, but bundlers do.
func (d *document) followOperations() {
	for i := range d.operations {
		op := &d.operations[i]
		if ref := op.members["$ref"]; ref.Exists() {
			var body gjson.Result
			if body, op.unreadable = d.refs.Follow(gjson.Parse(`{"$ref":` + ref.Raw + "}")); op.unreadable == nil {
				d.fill(op, body)
			}
		}
	}
}

// route is the operation's method and path, as in "GET /pets".
func (o operation) route() string { return o.method + " " + o.path }

// followMembers follows a reference object, and returns the target and its members.
func (d *document) followMembers(value gjson.Result) (gjson.Result, map[string]gjson.Result, error) {
	members := value.Map()
	if !members["$ref"].Exists() {
		return value, members, nil
	}
	value, err := d.refs.Follow(value)
	return value, value.Map(), err
}

func firstOf(values ...gjson.Result) gjson.Result {
	for _, value := range values {
		if value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// oneLine returns a description's first paragraph on one line.
func oneLine(text string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n\n")
	return strings.Join(strings.FieldsFunc(paragraph, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
