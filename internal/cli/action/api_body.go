package action

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"mime"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// rawBody is the flags that give the api command its body: whole, or field by field.
type rawBody struct {
	text               string
	hasText, multipart bool
	fields, fieldFiles []string
}

// build returns the input, and sets the encoding, type and fields of b's action to match.
func (r *rawBody) build(ctx context.Context, b *builder) (in registry.Input, err error) {
	var whole string
	stdins, sources := 0, len(r.fields)+len(r.fieldFiles)
	for _, pair := range r.fieldFiles {
		name, file, _ := strings.Cut(pair, "=")
		if name == "" || file == "" {
			return in, usage("--field-file needs a field and a file").WithHint("write --field-file body=FILE, or body=- for stdin")
		}
		if name == "body" && !r.multipart {
			whole = file
		}
		if parseLocalFile(file).path == stdin {
			stdins++
		}
	}
	switch {
	case stdins > 1:
		return in, usage("stdin is asked for twice").WithHint("read all but one of the values from files")
	case r.hasText && (sources > 0 || r.multipart), whole != "" && sources > 1:
		return in, usage("the body is given both whole and in fields").WithHint("use one --body or --field-file body=FILE, or else only fields")
	case whole == "" && sources > 0 && !b.action.Mutates:
		return in, usage("fields make a body, which %s does not usually have", b.action.Method).WithHint("write --query NAME=VALUE; --body sends a body anyway")
	case r.hasText:
		return wholeBody(b, io.NewSectionReader(strings.NewReader(r.text), 0, int64(len(r.text))), localFile{})
	case whole != "":
		file := parseLocalFile(whole)
		content, err := b.files.open(ctx, b.app, file.path)
		if err != nil {
			return in, err
		}
		return wholeBody(b, content, file)
	case sources > 0:
		return r.fieldBody(ctx, b)
	}
	return in, nil
}

// wholeBody sends content exactly. A short text goes in the input, so that a dry run
// shows it.
func wholeBody(b *builder, content *io.SectionReader, file localFile) (in registry.Input, err error) {
	start, err := io.ReadAll(io.LimitReader(content, registry.MaxInput))
	if err != nil {
		return in, invalid("cannot read %s: %w", app.FileLabel(file.path), err)
	}
	short := int64(len(start)) == content.Size() && utf8.Valid(start)
	guess := cmp.Or(mime.TypeByExtension(filepath.Ext(file.path)), "application/octet-stream")
	if first := strings.TrimSpace(string(start)); short && json.Valid(start) && file.path == "" ||
		strings.IndexAny(first, "{[") == 0 && (!short || json.Valid(start)) && filepath.Ext(file.path) == "" {
		guess = "application/json"
	} else if file.path == "" {
		guess = "text/plain; charset=utf-8"
	}
	action := b.action
	action.RequestContentType = cmp.Or(b.app.ContentType(), file.mediaType, guess)
	switch {
	case short && json.Valid(start) && strings.Contains(action.RequestContentType, "json"):
		action.RequestEncoding, in.Body = registry.EncodingJSON, start
	case short:
		action.RequestEncoding, in.Body = registry.EncodingText, rawjson.AppendQuote(nil, string(start))
	default:
		action.RequestEncoding, in.Body = registry.EncodingBase64, json.RawMessage(`""`)
		in.Files = map[string][]*io.SectionReader{string(registry.GroupBody): {content}}
	}
	return in, nil
}

// fieldBody builds an object. A name that is repeated, or that ends in [] in JSON, makes
// an array.
func (r *rawBody) fieldBody(ctx context.Context, b *builder) (in registry.Input, err error) {
	action := b.action
	if action.RequestContentType = cmp.Or(b.app.ContentType(), "application/json"); r.multipart {
		action.RequestContentType = "multipart/form-data"
	}
	action.RequestEncoding = invoke.EncodingOf(action.RequestContentType, gjson.Parse("{}"))
	var names []string
	values := map[string][]string{}
	isArray := map[string]bool{}
	add := func(name string, value json.RawMessage) (key string) {
		if key = name; action.RequestEncoding == registry.EncodingJSON {
			key = strings.TrimSuffix(name, "[]")
		}
		if values[key] == nil {
			names = append(names, key)
		}
		values[key] = append(values[key], string(value))
		isArray[key] = key != name || len(values[key]) > 1
		return key
	}
	for _, pair := range r.fields {
		name, value, err := parseField(pair)
		if err != nil {
			return in, err
		}
		add(name, value)
	}
	for _, pair := range r.fieldFiles {
		name, file, _ := strings.Cut(pair, "=")
		field := registry.Field{Group: registry.GroupBody, Name: name, Type: registry.TypeString}
		var value json.RawMessage
		if field.File = action.RequestEncoding == registry.EncodingMultipart; field.File {
			value, err = b.attach(ctx, &in, field, []localFile{parseLocalFile(file)})
		} else {
			value, err = b.readField(ctx, field, file)
		}
		if err != nil {
			return in, err
		}
		// Nothing says which fields are secret, and a file is how one is given.
		field.Name, field.Secret = add(name, value), !field.File
		action.Fields = append(action.Fields, field)
	}
	var object rawjson.Object
	for _, name := range names {
		if isArray[name] {
			object.Set(name, rawjson.Array(values[name]...))
		} else {
			object.Set(name, values[name][0])
		}
	}
	in.Body = json.RawMessage(object.String())
	return in, nil
}

// parseField reads NAME=TEXT or NAME:=JSON.
func parseField(pair string) (name string, value json.RawMessage, err error) {
	name, text, ok := strings.Cut(pair, "=")
	name, isJSON := strings.CutSuffix(name, ":")
	if !ok || name == "" {
		return "", nil, usage("--field needs a name and a value").WithHint("write --field NAME=TEXT, or NAME:=JSON for any other type")
	}
	kind := registry.TypeString
	if isJSON {
		kind = registry.TypeObject
	}
	value, err = encode("--field "+name, kind, text)
	return name, value, err
}
