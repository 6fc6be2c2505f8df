// Package invoke turns an action and its input into a request, and the reply
// into a result. Every surface calls it, so its rules hold everywhere.
//
// Input is validated before anything else. A dry run touches neither the
// network nor a credential, and wins over confirmation. An action that mutates
// runs only when confirmed. No input can change which route is called or who
// is calling, and values keep their exact text in both directions.
package invoke

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Invoker runs actions against one server.
type Invoker struct {
	// Connect is called only when a request is about to be sent.
	Connect func(ctx context.Context, mutates bool) (*httpx.Client, error)
	// Prefix gives the server's escaped path prefix for a dry run. It may be nil.
	Prefix func() (string, error)

	Confirm, DryRun bool
}

// Result is what an action gave.
type Result struct {
	// JSON is the route's reply byte for byte, {"ok": true} for an empty one,
	// or the plan of a dry run.
	JSON json.RawMessage
	// Plan is set by a dry run.
	Plan *Request
	// NextCursor is set when a paged action has more to give.
	NextCursor string
}

// Run validates the input and then either plans the request or sends it.
func (v *Invoker) Run(ctx context.Context, action *registry.Action, in registry.Input) (Result, error) {
	request, shown, err := prepare(action, in)
	if err != nil {
		return Result{}, err
	}
	if v.DryRun {
		return v.plan(shown)
	}
	client, err := v.admit(ctx, action)
	if err != nil {
		return Result{}, err
	}
	reply, err := client.JSON(ctx, onWire(action, request, shown), action.ResponseEncoding == registry.EncodingJSON)
	if err != nil {
		return Result{}, err
	}
	return shape(action, reply)
}

// Open is Run for streams, which have no limit on size. A body, whose length is
// -1 when unknown, takes the place of the input's. The caller closes the
// response. A stream has no plan, so a dry run is refused.
func (v *Invoker) Open(ctx context.Context, action *registry.Action, in registry.Input, body io.Reader, length int64) (*http.Response, error) {
	request, shown, err := prepare(action, in)
	if err != nil {
		return nil, err
	}
	if v.DryRun {
		return nil, failure.New(failure.Failed, "%s was not sent, because this is a dry run", action.ID)
	}
	client, err := v.admit(ctx, action)
	if err != nil {
		return nil, err
	}
	wire := onWire(action, request, shown)
	if body != nil {
		wire.Body, wire.Length = body, length
		wire.Header.Set("Content-Type", action.RequestContentType)
	}
	return client.Do(ctx, wire)
}

// prepare returns the request to send, and the same without its secrets.
func prepare(action *registry.Action, in registry.Input) (request, shown Request, err error) {
	if err := action.Validate(in); err != nil {
		return request, shown, err
	}
	if request, err = build(action, in); err != nil {
		return request, shown, err
	}
	shown, err = redact(action, in)
	return request, shown, err
}

// admit is the write rule.
func (v *Invoker) admit(ctx context.Context, action *registry.Action) (*httpx.Client, error) {
	if action.Mutates && !v.Confirm {
		return nil, failure.New(failure.ConfirmationRequired, "%s %s changes data and needs --confirm", action.Area, action.Verb).
			WithHint("add --confirm to run it, or --dry-run to see the request first")
	}
	return v.Connect(ctx, action.Mutates)
}

func (v *Invoker) plan(request Request) (Result, error) {
	if v.Prefix != nil {
		prefix, err := v.Prefix()
		if err != nil {
			return Result{}, err
		}
		request.URI = prefix + request.URI
	}
	document, err := encode(request)
	return Result{JSON: document, Plan: &request}, err
}

func onWire(action *registry.Action, request, shown Request) httpx.Request {
	wire := httpx.Request{
		Method:      request.Method,
		URI:         request.URI,
		RedactedURI: shown.URI,
		Header:      make(map[string][]string, len(request.Headers)),
		Mutates:     action.Mutates,
		SafeRead:    action.Replay == registry.ReplaySafeRead,
		Check: fmt.Sprintf("check the current state before you repeat it ('calternal action %s --help' lists the verbs that read it)",
			action.Area),
	}
	for name, value := range request.Headers {
		wire.Header.Set(name, value)
		if shown.Headers[name] != value {
			wire.SecretHeaders = append(wire.SecretHeaders, name)
		}
	}
	if request.Body != nil {
		wire.Body, wire.Length = bytes.NewReader(request.Body), int64(len(request.Body))
	}
	return wire
}

func shape(action *registry.Action, reply httpx.Reply) (Result, error) {
	if reply.JSON == nil {
		document, err := acknowledge(reply)
		return Result{JSON: document}, err
	}
	result := Result{JSON: reply.JSON}
	if action.Paged {
		switch cursor := gjson.GetBytes(reply.JSON, "next_cursor"); cursor.Type {
		case gjson.Null:
		case gjson.String:
			result.NextCursor = cursor.Str
		default:
			result.NextCursor = cursor.Raw
		}
	}
	return result, nil
}

// acknowledge stands in for an empty reply. It passes on only the headers that
// describe a resource or a transfer, never a session's.
func acknowledge(reply httpx.Reply) (json.RawMessage, error) {
	headers := map[string]string{}
	for _, name := range [...]string{
		"etag", "last-modified", "location", "accept-ranges", "content-range",
		"tus-resumable", "upload-offset", "upload-length", "upload-expires",
	} {
		if values := reply.Header.Values(name); len(values) > 0 {
			headers[name] = strings.Join(values, ", ")
		}
	}
	return encode(struct {
		OK      bool              `json:"ok"`
		Headers map[string]string `json:"headers,omitempty"`
	}{true, headers})
}

// encode marshals without the HTML escaping that would alter a user's text.
func encode(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(buffer.Bytes()), nil
}
