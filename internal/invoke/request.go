package invoke

import (
	"cmp"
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
}

// build maps valid input onto the action's route.
func build(action *registry.Action, in registry.Input) (Request, error) {
	path, err := buildPath(action, in.Path)
	if err != nil {
		return Request{}, err
	}
	query, err := buildQuery(in.Query)
	if err != nil {
		return Request{}, err
	}
	headers, err := buildHeaders(in.Headers)
	if err != nil {
		return Request{}, err
	}
	request := Request{Method: action.Method, URI: path + query, Headers: headers}
	if action.RequestEncoding == registry.EncodingJSON {
		request.Body = in.Body
		// With every field left out, the body is still an object.
		if len(in.Body) == 0 {
			request.Body = nil
			if slices.ContainsFunc(action.Fields, func(f registry.Field) bool { return f.Group == registry.GroupBody }) {
				request.Body = json.RawMessage("{}")
			}
		}
	}
	if request.Body != nil {
		headers["Content-Type"] = cmp.Or(action.RequestContentType, "application/json")
	}
	return request, nil
}

func buildPath(action *registry.Action, values map[string]json.RawMessage) (string, error) {
	path := action.Path
	for _, field := range action.Fields {
		if field.Group != registry.GroupPath {
			continue
		}
		parts, err := texts(registry.GroupPath, field.Name, values[field.Name])
		if err != nil {
			return "", err
		}
		value := strings.Join(parts, ",")
		if err := checkSegments(field, value); err != nil {
			return "", err
		}
		// Escaping covers braces, so a value cannot pose as a later parameter.
		path = strings.ReplaceAll(path, "{"+field.Name+"}", url.PathEscape(value))
	}
	return path, nil
}

// checkSegments refuses what a server or a proxy would resolve to another
// route: escaping leaves dots alone, and an empty ID names the collection.
func checkSegments(field registry.Field, value string) error {
	if value == "" {
		return failure.New(failure.InvalidInput, "path.%s is empty", field.Name).
			WithHint("if it comes from a variable, check that the variable is set")
	}
	if !field.AllowSlash && strings.Contains(value, "/") {
		return failure.New(failure.InvalidInput, "path.%s cannot hold a slash", field.Name).
			WithHint("give the item's %s, not its path", field.Name)
	}
	for segment := range strings.SplitSeq(value, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return failure.New(failure.InvalidInput, `path.%s cannot have an empty, "." or ".." segment`, field.Name).
				WithHint("name the item itself, with no leading, trailing or doubled slash")
		}
	}
	return nil
}

// buildQuery repeats a name for each element of an array.
func buildQuery(values map[string]json.RawMessage) (string, error) {
	query := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts, err := texts(registry.GroupQuery, name, values[name])
		if err != nil {
			return "", err
		}
		query[name] = parts
	}
	// Every server reads %20 as a space; not all of them read + as one.
	if encoded := strings.ReplaceAll(query.Encode(), "+", "%20"); encoded != "" {
		return "?" + encoded, nil
	}
	return "", nil
}

func buildHeaders(values map[string]json.RawMessage) (map[string]string, error) {
	headers := make(map[string]string, len(values)+1)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts, err := texts(registry.GroupHeaders, name, values[name])
		if err != nil {
			return nil, err
		}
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
func texts(group registry.Group, name string, raw json.RawMessage) ([]string, error) {
	elements := []gjson.Result{gjson.ParseBytes(raw)}
	if elements[0].IsArray() {
		elements = elements[0].Array()
	}
	parts := make([]string, len(elements))
	for i, element := range elements {
		switch element.Type {
		case gjson.Null:
			return nil, failure.New(failure.InvalidInput, "%s.%s cannot be null: only a body can carry null", group, name).
				WithHint("give it a value, or leave it out")
		case gjson.String:
			parts[i] = element.Str
		default:
			parts[i] = strings.TrimSpace(element.Raw)
		}
	}
	return parts, nil
}
