package invoke

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

const octetStream = "application/octet-stream"

// fileSummary stands for a file's bytes in a dry run.
type fileSummary struct {
	Name  string `json:"name,omitempty"`
	Type  string `json:"type,omitempty"`
	Bytes int64  `json:"bytes"`
}

func pieceOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (r *Request) setBody(action *registry.Action, body json.RawMessage, files map[string][]*io.SectionReader) (err error) {
	r.Headers["Content-Type"] = cmp.Or(action.RequestContentType, "application/json")
	r.Body, r.payload = body, []*io.SectionReader{pieceOf(body)}
	switch encoding := action.RequestEncoding; encoding {
	case registry.EncodingText:
		r.BodyEncoding, r.payload[0] = encoding, pieceOf([]byte(gjson.ParseBytes(body).Str))
	case registry.EncodingBase64:
		if local := files[string(registry.GroupBody)]; len(local) > 0 {
			r.payload[0] = local[0]
			r.Body, err = registry.Marshal(fileSummary{Bytes: local[0].Size()})
			return err
		}
		data, err := base64.StdEncoding.DecodeString(gjson.ParseBytes(body).Str)
		if err != nil {
			return failure.New(failure.InvalidInput, "body must be base64").WithHint("--field-file body=FILE encodes a file")
		}
		r.BodyEncoding, r.payload[0] = encoding, pieceOf(data)
	case registry.EncodingForm, registry.EncodingMultipart:
		object := gjson.ParseBytes(body)
		if !object.IsObject() {
			return failure.New(failure.InvalidInput, "body must be an object, because it is sent as a form")
		}
		if encoding == registry.EncodingMultipart {
			return r.setMultipart(action, object, files)
		}
		form, err := urlEncode(action, registry.GroupBody, object.ForEach)
		if err != nil {
			return err
		}
		r.Headers["Content-Type"] = cmp.Or(action.RequestContentType, "application/x-www-form-urlencoded")
		r.BodyEncoding, r.payload[0] = registry.EncodingText, pieceOf([]byte(form))
		r.Body, err = registry.Marshal(form)
		return err
	}
	return nil
}

// parts writes a multipart body in pieces, so that no file is held in memory.
type parts struct {
	writer  *multipart.Writer
	framing bytes.Buffer
	pieces  []*io.SectionReader
}

func (p *parts) add(disposition, contentType string, content *io.SectionReader) {
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	_, _ = p.writer.CreatePart(header) // Writing to a buffer cannot fail.
	p.pieces = append(p.pieces, pieceOf(bytes.Clone(p.framing.Bytes())), content)
	p.framing.Reset()
}

// setMultipart sets a multipart payload. Body, which a dry run shows, gets each file's
// size in place of its bytes.
func (r *Request) setMultipart(action *registry.Action, object gjson.Result, files map[string][]*io.SectionReader) error {
	var body parts
	body.writer = multipart.NewWriter(&body.framing)
	preview := registry.Input{Body: r.Body}
	for name, value := range object.ForEach {
		field := fieldOf(action, registry.GroupBody, name.Str)
		if !field.File || value.Type != gjson.JSON {
			if err := body.addValue(action, field, value); err != nil {
				return err
			}
			continue
		}
		summary, err := body.addFiles(field, value, files[field.Name])
		if err == nil {
			err = preview.Set(field, summary)
		}
		if err != nil {
			return err
		}
	}
	_ = body.writer.Close() // Writing to a buffer cannot fail.
	r.Headers["Content-Type"], r.boundary = cmp.Or(action.RequestContentType, "multipart/form-data"), body.writer.Boundary()
	r.Body, r.BodyEncoding, r.payload = preview.Body, registry.EncodingMultipart, append(body.pieces, pieceOf(body.framing.Bytes()))
	return nil
}

func (p *parts) addValue(action *registry.Action, field registry.Field, value gjson.Result) error {
	pairs, err := serializePairs(action, field, value, verbatim)
	contentType := concreteType(field.ContentType)
	if contentType == "" && field.Style == "" && (value.IsObject() || value.IsArray() && value.Get("0").Type == gjson.JSON) {
		contentType = "application/json"
	}
	for _, pair := range pairs {
		p.add("form-data; name="+quoteName(pair.name), contentType, pieceOf([]byte(pair.value)))
	}
	return err
}

// addFiles takes the bytes from local when the command line opened them.
func (p *parts) addFiles(field registry.Field, value gjson.Result, local []*io.SectionReader) (json.RawMessage, error) {
	summaries := []fileSummary{}
	for i, file := range value.Array() {
		data, err := base64.StdEncoding.DecodeString(file.Get("base64").Str)
		if err != nil {
			return nil, failure.New(failure.InvalidInput, "%s.base64 must be base64", field.Address())
		}
		content := pieceOf(data)
		if i < len(local) {
			content = local[i]
		}
		name, given := file.Get("name").Str, file.Get("type").Str
		if given != "" && concreteType(given) == "" {
			return nil, failure.New(failure.InvalidInput, "the type of %s must be one media type, such as image/png", field.Address())
		}
		contentType := cmp.Or(given, concreteType(field.ContentType), mime.TypeByExtension(path.Ext(name)), octetStream)
		p.add(fmt.Sprintf("form-data; name=%s; filename=%s", quoteName(field.Name), quoteName(name)), contentType, content)
		summaries = append(summaries, fileSummary{Name: name, Type: contentType, Bytes: content.Size()})
	}
	if value.IsObject() {
		return registry.Marshal(summaries[0])
	}
	return registry.Marshal(summaries)
}

// concreteType returns contentType if it is a single media type, and "" for image/* or
// a list.
func concreteType(contentType string) string {
	media, _, err := mime.ParseMediaType(contentType)
	if err != nil || !strings.Contains(media, "/") || strings.Contains(media, "*") || strings.ContainsFunc(contentType, unicode.IsControl) {
		return ""
	}
	return contentType
}

// quoteName escapes as browsers do, so that a name cannot end its header.
func quoteName(name string) string {
	return `"` + strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A", `\`, `\\`).Replace(name) + `"`
}
