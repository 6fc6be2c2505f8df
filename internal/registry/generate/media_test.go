package generate

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// withContentTypes returns edit_task with the given request and response types.
func withContentTypes(t *testing.T, request, response string) *registry.Action {
	return generated(t, sources(
		`"required":true,"content":{"application/json"`, `"required":true,"content":{"`+request+`"`,
		`"204":{}`, `"200":{"content":{"`+response+`":{}}}`), "edit_task")
}

func TestEncodingsFollowContentTypes(t *testing.T) {
	for contentType, want := range map[string]registry.Encoding{
		"application/merge-patch+json": "json", "text/calendar; charset=utf-8": "text", "application/xml": "text",
		"application/offset+octet-stream": "base64", "image/png": "base64",
	} {
		action := withContentTypes(t, contentType, contentType)
		enveloped := gjson.GetBytes(action.OutputSchema, "properties."+string(want)).Exists()
		if action.RequestEncoding != want || action.ResponseEncoding != want || action.RequestContentType != contentType || enveloped == (want == "json") {
			t.Errorf("%s: got %+v", contentType, action)
		}
	}
}

func TestWholeFieldsAreValidated(t *testing.T) {
	action := withContentTypes(t, "image/png", "text/event-stream")
	for _, c := range []struct{ body, poll, want string }{
		{`""`, "1", ""},
		{`"/wA="`, "10000", ""},
		{"", "", "missing body (--body)"},
		{`"not base64"`, "", "body (--body) must be base64"},
		{`{}`, "", "body (--body) must be a string"},
		{`""`, "0", "poll_ms (--poll-ms) must be at least 1"},
		{`""`, "10001", "at most 10000"},
		{`""`, "null", "cannot be null"},
	} {
		in := action.Example
		in.Body, in.PollMS = []byte(c.body), []byte(c.poll)
		if err := action.Validate(in); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
