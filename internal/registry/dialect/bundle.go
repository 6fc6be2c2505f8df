package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

const (
	// bundledSchemas is the member of a bundled document that holds other files' schemas.
	bundledSchemas = "x-calternal-bundled"
	// maxFiles is the most bytes that the files beside a document may take together.
	maxFiles = 64 << 20
)

// Folder is where a document's other files are.
type Folder struct {
	// Document is the name of the document itself.
	Document string
	// Read returns a file as UTF-8. It is given only names that satisfy fs.ValidPath. It
	// is nil for a document that has no folder.
	Read func(name string) ([]byte, error)
}

// Bundled is a document that has taken in the files that it refers to.
type Bundled struct {
	// JSON is as Read returns it.
	JSON []byte
	// Alone is the document without those files, or nil if it refers to none.
	Alone []byte
	// Unresolved gives the cause for each reference that is left in JSON and leads outside it.
	Unresolved map[string]error
}

// Bundle is Read for a document that may refer to files in its folder or below it. No
// reference leads to an absolute path, to a URL or above the folder.
func Bundle(data []byte, folder Folder) (Bundled, error) {
	document, err := parse(data)
	if err != nil {
		return Bundled{}, err
	}
	alone, err := convert(document, expansionLimit(len(data)))
	if err != nil || !refersOutside(document) || !jsontext.Value(document).IsValid() {
		return Bundled{JSON: alone}, err
	}
	if err := checkDepth(document); err != nil {
		return Bundled{}, err
	}
	b := bundler{
		Folder: folder, size: len(data), files: map[string]file{}, names: map[location]string{}, unresolved: map[string]error{},
	}
	whole := b.bundle(gjson.ParseBytes(document))
	if b.err != nil {
		return Bundled{}, b.err
	}
	converted, err := convert([]byte(whole), expansionLimit(b.size))
	return Bundled{JSON: converted, Alone: alone, Unresolved: b.unresolved}, err
}

// refersOutside is a quick test that spares most documents the walk.
func refersOutside(document []byte) bool {
	for found := true; found; {
		_, document, found = bytes.Cut(document, []byte(`"$ref"`))
		if value := bytes.TrimLeft(document, " \t\r\n:"); len(value) > 1 && value[0] == '"' && value[1] != '#' {
			return true
		}
	}
	return false
}

// location is the target of a reference.
type location struct{ file, pointer string }

type file struct {
	refs *jsonref.Resolver
	err  error
}

// role says what a value is in the document.
type role int

const (
	// structure is anything outside a schema. Its references are replaced by their targets,
	// because people also write them where OpenAPI allows none.
	structure role = iota
	// schemaMap holds schemas by name.
	schemaMap
	// schema keeps its references, which may form cycles.
	schema
	// literal is data, in which $ref means nothing.
	literal
)

func (r role) member(name string) role {
	switch {
	case r == schemaMap, r == structure && name == "schema":
		return schema
	case r == structure && (name == "schemas" || name == "definitions"), r == schema && name == "properties":
		return schemaMap
	case slices.Contains([]string{"example", "x-codeSamples", "x-code-samples"}, name),
		r == schema && slices.Contains([]string{"examples", "default", "enum", "const"}, name):
		return literal
	}
	return r
}

type bundler struct {
	Folder
	files map[string]file
	// size counts the bytes that were read, and copied those that were inlined.
	size, copied int
	// names gives each bundled schema's name. pending lists those not yet copied.
	names   map[location]string
	pending []location
	// inlining lists the targets that are being inlined.
	inlining   []location
	unresolved map[string]error
	err        error
}

func (b *bundler) bundle(root gjson.Result) string {
	out := rawjson.Members(gjson.Parse(b.walk(root, b.Document, structure)))
	var schemas rawjson.Object
	for ; len(b.pending) > 0; b.pending = b.pending[1:] {
		at := b.pending[0]
		value, _ := b.resolve(at) // It was resolved when it was named.
		schemas.Add(b.names[at], b.copy(value, at.file, schema))
	}
	out.Set(bundledSchemas, schemas.String())
	return out.String()
}

// copy is walk for a reference's target, which counts against the limit on expansion.
func (b *bundler) copy(value gjson.Result, in string, as role) string {
	if b.copied += len(value.Raw); b.copied > expansionLimit(b.size) {
		b.err = fmt.Errorf("references to other files expand to more than %d MiB; bundle the document first", expansionLimit(b.size)>>20)
	}
	if b.err != nil {
		return "{}"
	}
	return b.walk(value, in, as)
}

// walk rewrites the references in a value of the file in.
func (b *bundler) walk(value gjson.Result, in string, as role) string {
	if as == literal || value.Type != gjson.JSON || !strings.Contains(value.Raw, `"$ref"`) {
		return value.Raw
	}
	if value.IsArray() {
		return mapValues(value, func(element gjson.Result) string { return b.walk(element, in, as) })
	}
	var out rawjson.Object
	var ref string
	for name, member := range value.ForEach {
		if name.Str == "$ref" && member.Type == gjson.String {
			ref = member.Str
		}
		out.Add(name.Str, b.walk(member, in, as.member(name.Str)))
	}
	if ref == "" || ref[0] == '#' && in == b.Document {
		return out.String()
	}
	at, target, err := b.follow(ref, in)
	if err == nil && as != schema && (slices.Contains(b.inlining, at) || len(b.inlining) > maxDepth) {
		err = errors.New("it leads back to itself")
	}
	switch {
	case err != nil:
		if ref[0] == '#' {
			ref = in + ref
		}
		b.unresolved[ref] = err
		out.Set("$ref", rawjson.Quote(ref))
	case at.file == b.Document:
		out.Set("$ref", rawjson.Quote("#"+at.pointer))
	case as == schema:
		out.Set("$ref", rawjson.Quote("#/"+bundledSchemas+"/"+b.name(at)))
	default:
		return b.inline(at, target, as, out)
	}
	return out.String()
}

// inline returns a reference's target, with the reference's siblings laid over it.
func (b *bundler) inline(at location, target gjson.Result, as role, siblings rawjson.Object) string {
	b.inlining = append(b.inlining, at)
	text := b.copy(target, at.file, as)
	b.inlining = b.inlining[:len(b.inlining)-1]
	if siblings.Remove("$ref"); len(siblings) == 0 || !target.IsObject() {
		return text
	}
	merged := rawjson.Members(gjson.Parse(text))
	for _, sibling := range siblings {
		merged.Set(sibling.Name, sibling.Value)
	}
	return merged.String()
}

func (b *bundler) name(at location) string {
	if b.names[at] == "" {
		b.names[at], b.pending = "s"+strconv.Itoa(len(b.names)), append(b.pending, at)
	}
	return b.names[at]
}

// follow finds the target of a reference in the file in.
func (b *bundler) follow(ref, in string) (location, gjson.Result, error) {
	escaped, pointer, _ := strings.Cut(ref, "#")
	at := location{file: in, pointer: pointer}
	if pointer == "/" {
		at.pointer = ""
	} else if pointer != "" && pointer[0] != '/' {
		at.pointer = "/" + pointer
	}
	if escaped != "" {
		name, err := url.PathUnescape(escaped)
		if err != nil {
			name = escaped
		}
		name = strings.ReplaceAll(name, `\`, "/")
		first, _, _ := strings.Cut(name, "/")
		if at.file = path.Join(path.Dir(in), name); first == "" || strings.Contains(first, ":") || !fs.ValidPath(at.file) {
			return at, gjson.Result{}, errors.New("it leads outside the document's folder")
		}
	}
	target, err := b.resolve(at)
	if err != nil && escaped == "" {
		// A part that was cut out of a document often still refers to the whole.
		return location{file: b.Document, pointer: at.pointer}, gjson.Result{}, nil
	}
	return at, target, err
}

func (b *bundler) resolve(at location) (gjson.Result, error) {
	if at.file == b.Document {
		// The pointer may lead into a part that has yet to be inlined.
		return gjson.Result{}, nil
	}
	loaded, known := b.files[at.file]
	if !known {
		loaded.refs, loaded.err = b.load(at.file)
		b.files[at.file] = loaded
	}
	switch {
	case loaded.err != nil:
		return gjson.Result{}, loaded.err
	case at.pointer == "":
		return loaded.refs.Value, nil
	}
	return loaded.refs.Resolve("#" + at.pointer)
}

func (b *bundler) load(name string) (*jsonref.Resolver, error) {
	if b.Read == nil {
		return nil, errors.New("the document has no folder; give it as a file")
	}
	if b.err != nil {
		return nil, b.err
	}
	data, err := b.Read(name)
	if err != nil {
		return nil, err
	}
	if b.size += len(data); b.size > maxFiles {
		b.err = fmt.Errorf("the document and the files that it refers to take more than %d MiB", maxFiles>>20)
		return nil, b.err
	}
	if data, err = JSON(data); err != nil {
		return nil, err
	}
	value := gjson.ParseBytes(data)
	if value.Type != gjson.JSON {
		return nil, errors.New("the file holds no JSON or YAML object")
	}
	return jsonref.New(value), checkDepth(data)
}
