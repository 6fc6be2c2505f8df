// Package dialect converts an API description, which may be Swagger 2.0 or YAML, to
// OpenAPI 3 in JSON. It keeps order, digits and extensions, reads other files
// only through its caller, drops a Swagger document's host, and bounds the output by the
// size of the input.
package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/yamljson"
)

const (
	maxDepth     = 256
	documentHint = "give the file or address of the OpenAPI document itself, often openapi.json, openapi.yaml or swagger.json"
)

// expansionLimit is the largest size to which YAML aliases or shared Swagger parts may
// expand a document.
func expansionLimit(size int) int { return 16<<20 + 8*size }

// Read returns OpenAPI 3.x JSON for UTF-8 text that is OpenAPI 3.x or Swagger 2.0,
// in JSON or YAML. OpenAPI 3.x JSON is returned as it is and read only as far as
// its version, so the caller must check its syntax.
func Read(data []byte) ([]byte, error) {
	document, err := parse(data)
	if err != nil {
		return nil, err
	}
	return convert(document, expansionLimit(len(data)))
}

// parse returns a document as JSON, still in its own dialect.
func parse(data []byte) ([]byte, error) {
	text := bytes.TrimLeft(data, " \t\r\n")
	switch {
	case len(text) == 0:
		return nil, errors.New("the document is empty; " + documentHint)
	case text[0] == '<':
		return nil, errors.New("this is a web page or XML, not an OpenAPI document; " + documentHint)
	case text[0] == '{' && isOpenAPI3(data):
		return data, nil
	}
	document, err := JSON(data)
	if err == nil && !bytes.HasPrefix(document, []byte{'{'}) {
		return nil, errors.New("this is not an OpenAPI document; " + documentHint)
	}
	return document, err
}

func convert(document []byte, limit int) ([]byte, error) {
	if isOpenAPI3(document) {
		return document, nil
	}
	if v := version(document, "swagger"); v == "2.0" || v == "2" {
		return fromSwagger(document, limit)
	}
	return nil, unsupported(document)
}

// version reads a top-level string, or a number, which is what YAML makes of 2.0.
func version(document []byte, name string) string {
	v := gjson.GetBytes(document, name)
	if v.Type == gjson.Number {
		return v.Raw
	}
	return v.Str
}

func isOpenAPI3(document []byte) bool { return strings.HasPrefix(version(document, "openapi"), "3.") }

// JSON returns JSON or YAML text as compact JSON, which is empty if the text holds no value.
func JSON(data []byte) ([]byte, error) {
	limit := expansionLimit(len(data))
	if !bytes.HasPrefix(bytes.TrimLeft(data, " \t\r\n"), []byte{'{'}) {
		return fromYAML(data, limit)
	}
	value := jsontext.Value(bytes.Clone(data))
	err := value.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false), jsontext.PreserveRawStrings(false))
	if err == nil {
		return value, nil
	}
	// YAML may be written in braces too.
	if document, err := fromYAML(data, limit); err == nil {
		return document, nil
	}
	line := 1
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line += bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte{'\n'})
		err = syntax.Err
	}
	return nil, fmt.Errorf("cannot read line %d of the JSON: %w; correct it, or download the document again", line, err)
}

func fromYAML(data []byte, limit int) (document []byte, err error) {
	source := string(data)
	// The parser rejects a 1.2 directive, although yamljson reads scalars by the rules of 1.2.
	if rest, ok := strings.CutPrefix(source, "%YAML 1.2"); ok {
		source = "%YAML 1.1" + rest
	}
	roots, err := yamljson.Parse(source)
	for _, root := range roots {
		// A stray --- makes an empty document.
		if root.Tag == "!!null" {
			continue
		}
		if document != nil {
			return nil, fmt.Errorf("a second YAML document starts on line %d; keep only the OpenAPI document in the file", root.Line)
		}
		if document, err = (yamljson.Options{MaxBytes: limit, MaxDepth: maxDepth}).JSON(root); err != nil {
			break
		}
	}
	if bad, ok := errors.AsType[*yamljson.Error](err); ok {
		return nil, fmt.Errorf("cannot read line %d of the YAML: %s; correct it, or give the document as JSON", bad.Line, bad.Problem)
	}
	return document, nil
}

// unsupported returns an error that says what kind of document this is.
func unsupported(document []byte) error {
	for _, name := range []string{"openapi", "swagger", "swaggerVersion"} {
		if v := version(document, name); v != "" {
			return fmt.Errorf(`%s version %.40q is not supported; give a document with "openapi": "3.x.y" or "swagger": "2.0"`, name, v)
		}
	}
	switch {
	case gjson.GetBytes(document, "actions").IsArray():
		return errors.New("this is already a registry, not an OpenAPI document; use it with --registry")
	case gjson.GetBytes(document, "paths").IsObject():
		return errors.New(`the document does not say its version; add "openapi": "3.1.0" or "swagger": "2.0", whichever it is`)
	}
	return errors.New(`this is not an OpenAPI document, as it has no "openapi" or "swagger" version; ` + documentHint)
}
