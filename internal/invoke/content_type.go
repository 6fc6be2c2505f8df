package invoke

import (
	"encoding/json"
	"maps"
	"mime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// withContentType returns another service's action as it is when its body is sent in
// the type that the user chose, in the input's headers or else in chosen. The body's
// schema describes the document's type, so it is not applied to another.
func withContentType(action *registry.Action, in registry.Input, chosen string) (*registry.Action, registry.Input, error) {
	if !action.Foreign() || action.RequestEncoding == "" {
		return action, in, nil
	}
	for name, value := range in.Headers {
		if strings.EqualFold(name, "Content-Type") {
			chosen, in.Headers = gjson.ParseBytes(value).String(), maps.Clone(in.Headers)
			delete(in.Headers, name)
		}
	}
	if chosen == "" {
		return action, in, nil
	}
	if concreteType(chosen) == "" {
		return nil, in, failure.New(failure.InvalidInput, "Content-Type must be one media type, such as application/merge-patch+json")
	}
	media, _, _ := mime.ParseMediaType(chosen)
	declared, _, _ := mime.ParseMediaType(action.RequestContentType)
	changed := *action
	changed.RequestContentType = chosen
	if media == declared || action.RequestEncoding == registry.EncodingText || action.RequestEncoding == registry.EncodingBase64 {
		return &changed, in, nil
	}
	changed.RequestEncoding = EncodingOf(media, gjson.ParseBytes(in.Body))
	if len(in.Files) > 0 && changed.RequestEncoding != registry.EncodingMultipart {
		return nil, in, failure.New(failure.InvalidInput, "files cannot be sent as %s", media).WithHint("leave out Content-Type")
	}
	changed.InputSchema = withOpenBody(action.InputSchema)
	changed.Fields = slices.Clone(action.Fields)
	for i, field := range changed.Fields {
		changed.Fields[i].Required = field.Required && field.Group != registry.GroupBody
	}
	return &changed, in, nil
}

// EncodingOf says how a body that is given as JSON is sent as a media type. A string
// is the text itself in any type but JSON.
func EncodingOf(media string, body gjson.Result) registry.Encoding {
	switch {
	case strings.HasPrefix(media, "application/x-www-form-urlencoded") && body.IsObject():
		return registry.EncodingForm
	case media == "multipart/form-data" && body.IsObject():
		return registry.EncodingMultipart
	case body.Type == gjson.String && !isJSON(media):
		return registry.EncodingText
	}
	return registry.EncodingJSON
}

// withOpenBody returns an input schema that accepts any body.
func withOpenBody(schema json.RawMessage) json.RawMessage {
	root := rawjson.Members(gjson.ParseBytes(schema))
	groups := rawjson.Members(root.Get("properties"))
	groups.Set(string(registry.GroupBody), "{}")
	root.Set("properties", groups.String())
	return json.RawMessage(root.String())
}
