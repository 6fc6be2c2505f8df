package invoke

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Request is what an action sends, less the connection's own headers. It
// marshals as the document of a dry run.
type Request struct {
	Method string `json:"method"`
	// URI is the escaped path and query.
	URI     string            `json:"uri"`
	Headers map[string]string `json:"headers"`
	// Body is nil when the request has none.
	Body json.RawMessage `json:"body"`
	// BodyEncoding is set when Body is a string that stands for text or bytes.
	BodyEncoding registry.Encoding `json:"body_encoding,omitempty"`

	// payload is Body as it is sent.
	payload []byte
}

// build maps input onto the action's route. Validation has already refused
// null parameters and the dot segments that escaping leaves alone.
func build(action *registry.Action, in registry.Input) (Request, error) {
	path, err := buildPath(action, in.Path)
	if err != nil {
		return Request{}, err
	}
	headers, err := buildHeaders(in.Headers)
	if err != nil {
		return Request{}, err
	}
	request := Request{Method: action.Method, URI: path + buildQuery(in.Query), Headers: headers}
	if body := action.Body(in); len(body) > 0 {
		headers["Content-Type"] = cmp.Or(action.RequestContentType, "application/json")
		err = request.setBody(action.RequestEncoding, body)
	}
	return request, err
}

func (r *Request) setBody(encoding registry.Encoding, body json.RawMessage) (err error) {
	r.Body, r.payload = body, body
	switch encoding {
	case registry.EncodingText:
		r.BodyEncoding, r.payload = encoding, []byte(gjson.ParseBytes(body).Str)
	case registry.EncodingBase64:
		r.BodyEncoding = encoding
		if r.payload, err = base64.StdEncoding.DecodeString(gjson.ParseBytes(body).Str); err != nil {
			return failure.New(failure.InvalidInput, "body must be base64").WithHint("--field-file body=FILE encodes a file")
		}
	}
	return nil
}

func buildPath(action *registry.Action, values map[string]json.RawMessage) (string, error) {
	path := action.Path
	for _, field := range action.Fields {
		if field.Group != registry.GroupPath {
			continue
		}
		// An empty array would turn an item's route into its collection's.
		value := strings.Join(texts(values[field.Name]), ",")
		if value == "" {
			return "", failure.New(failure.InvalidInput, "path.%s cannot be empty", field.Name)
		}
		// Escaping covers braces, so a value cannot pose as a later parameter.
		path = strings.ReplaceAll(path, "{"+field.Name+"}", url.PathEscape(value))
	}
	return path, nil
}

// buildQuery repeats a name for each element of an array.
func buildQuery(values map[string]json.RawMessage) string {
	query := url.Values{}
	for name, value := range values {
		query[name] = texts(value)
	}
	// Every server reads %20 as a space; not all of them read + as one.
	if encoded := strings.ReplaceAll(query.Encode(), "+", "%20"); encoded != "" {
		return "?" + encoded
	}
	return ""
}

func buildHeaders(values map[string]json.RawMessage) (map[string]string, error) {
	headers := make(map[string]string, len(values)+1)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts := texts(values[name])
		if err := httpx.CheckHeader(name, parts...); err != nil {
			return nil, err
		}
		key, value := http.CanonicalHeaderKey(name), strings.Trim(strings.Join(parts, ","), " \t")
		if key == "If-Match" || key == "If-None-Match" {
			// Some servers take an empty precondition for none, and overwrite.
			if value == "" {
				return nil, failure.New(failure.InvalidInput, "headers.%s is empty", name).
					WithHint("give the etag from your last read; if it comes from a variable, check that the variable is set")
			}
			value = quoteETag(value)
		}
		// If-Range may also hold a date, which has spaces.
		if key == "If-Range" && value != "" && !strings.Contains(value, " ") {
			value = quoteETag(value)
		}
		headers[key] = value
	}
	return headers, nil
}

// quoteETag restores the quotes that a shell takes off an entity tag.
func quoteETag(tag string) string {
	if tag == "*" || strings.Contains(tag, `"`) {
		return tag
	}
	if opaque, weak := strings.CutPrefix(tag, "W/"); weak {
		return `W/"` + opaque + `"`
	}
	return `"` + tag + `"`
}

// texts gives a parameter's value, or each element of an array, as text. A
// number keeps its digits, and an object is its JSON.
func texts(raw json.RawMessage) []string {
	var parts []string
	for _, element := range gjson.ParseBytes(raw).Array() {
		if element.Type == gjson.String {
			parts = append(parts, element.Str)
		} else {
			parts = append(parts, strings.TrimSpace(element.Raw))
		}
	}
	return parts
}
