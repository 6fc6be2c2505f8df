package generate

import (
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// media is the form in which an action carries a request's or a response's body.
type media struct {
	contentType string
	encoding    registry.Encoding
	schema      gjson.Result
	// parts is OpenAPI's encoding object, which says how each property of a form is sent.
	parts gjson.Result
	// example is the document's own example of the body, and examples its named ones.
	example, examples gjson.Result
}

// mediaOf chooses a message's JSON form if it has one, and otherwise its first.
func (d *document) mediaOf(message gjson.Result) (media, error) {
	var first media
	for name, content := range message.Get("content").ForEach {
		bare, _, err := mime.ParseMediaType(name.Str)
		if err != nil {
			return media{}, fmt.Errorf("has the malformed content type %q", name.Str)
		}
		_, members, err := d.followMembers(content)
		if err != nil {
			return media{}, fmt.Errorf("cannot be read: %w", err)
		}
		form := media{contentType: name.Str, encoding: encodingOf(bare), schema: members["schema"], parts: members["encoding"]}
		form.example, form.examples = members["example"], members["examples"]
		if d.imported && (bare == "*/*" || bare == "application/*") {
			// Code generators write a wildcard for whatever they serialize.
			if schema, err := d.refs.Follow(form.schema); err == nil && len(schema.Map()) > 0 && schema.Get("type").Str != "string" {
				form.encoding = registry.EncodingJSON
			}
		}
		if form.encoding == registry.EncodingJSON {
			return form, nil
		}
		if first.encoding == "" {
			first = form
		}
	}
	if first.encoding == "" {
		return first, errors.New("has no content type")
	}
	return first, nil
}

func encodingOf(mediaType string) registry.Encoding {
	switch {
	case mediaType == "application/json", strings.HasSuffix(mediaType, "+json"):
		return registry.EncodingJSON
	case mediaType == "text/event-stream":
		return registry.EncodingEvents
	case strings.HasPrefix(mediaType, "text/"), strings.HasSuffix(mediaType, "+xml"),
		mediaType == "application/xml", mediaType == "application/x-ndjson", mediaType == "application/jsonl",
		mediaType == "application/yaml", mediaType == "application/vnd.apple.mpegurl":
		return registry.EncodingText
	}
	return registry.EncodingBase64
}

// bodySchema describes a request's body as an input holds it.
func (m media) bodySchema(schemas *bundle) (string, error) {
	switch {
	case m.isForm():
		return formSchema(m, schemas)
	case m.encoding == registry.EncodingEvents, strings.HasPrefix(m.contentType, "multipart/"), strings.Contains(m.contentType, "*"):
		return "", fmt.Errorf("is %s, which an action cannot send: use JSON, or one type of text or bytes", m.contentType)
	case m.encoding == registry.EncodingText:
		return `{"type":"string","description":"The body, as text.","examples":["Hello"]}`, nil
	case m.encoding == registry.EncodingBase64:
		return `{"type":"string","format":"byte","contentEncoding":"base64",` +
			`"description":"The body's bytes, in base64; --field-file body=FILE encodes a file.","examples":["SGVsbG8="]}`, nil
	}
	return schemas.inlineTop(m.schema), nil
}

func pollSchema() string {
	return fmt.Sprintf(`{"type":"integer","minimum":1,"maximum":%d,"default":%d,"description":"How many milliseconds to listen for."}`,
		registry.MaxPollMS, registry.DefaultPollMS)
}

// envelopeSchema describes a result that is not JSON. Its content is under the
// name of its encoding.
func envelopeSchema(encoding registry.Encoding) string {
	content := `{"type":"string"}`
	switch encoding {
	case registry.EncodingBase64:
		content = `{"type":"string","contentEncoding":"base64"}`
	case registry.EncodingEvents:
		content = `{"type":"string","description":"Whole server-sent frames, as they were on the wire."}`
	}
	properties := rawjson.Object{}.With(string(encoding), content).
		With("headers", `{"type":"object","additionalProperties":{"type":"string"}}`).
		With("complete", `{"type":"boolean","description":"Whether the response was read to its end."}`).
		With("status", `{"type":"integer","description":"Present only for 202 (not ready) and 304 (not modified)."}`)
	return `{"type":"object","properties":` + properties.String() + "}"
}
