// Package invoke turns an action and its input into a request, and the reply
// into a result. Every surface calls it, so its rules hold everywhere.
//
// Input is validated before anything else. A dry run touches neither the
// network nor a credential, and wins over confirmation. An action that mutates
// runs only when confirmed. No input can change which route is called or who
// is calling, and values keep their exact text in both directions.
//
// A reply that is not JSON comes in an envelope of at most 1 MiB, which says
// whether it is complete and holds no header that could carry a session.
package invoke

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Invoker runs actions against one server.
type Invoker struct {
	// Connect is called only when a request is about to be sent.
	Connect func(ctx context.Context, mutates bool) (*httpx.Client, error)
	// ConnectPublic takes its place for an action that accepts no credential.
	// It may be nil.
	ConnectPublic func(ctx context.Context, mutates bool) (*httpx.Client, error)
	// Prefix gives the server's escaped path prefix for a dry run. It may be nil.
	Prefix func() (string, error)

	Confirm, DryRun bool
}

// Result is the outcome of a successful action.
type Result struct {
	// JSON is the route's reply byte for byte, {"ok": true} for an empty one,
	// an envelope for any other, or the plan of a dry run.
	JSON json.RawMessage
	// Status is the reply's HTTP status.
	Status int
	// Empty is set when the reply has no body.
	Empty bool
	// Content is what an envelope holds, decoded.
	Content *Content
	// Headers are the safe headers of an envelope or an empty reply.
	Headers map[string]string
	// Plan is set by a dry run.
	Plan *Request
	// NextCursor is set when a paged action has more to give.
	NextCursor string
	// CursorField is the input that takes NextCursor.
	CursorField string
	// NextPage is set when a linked action has more to give.
	NextPage *httpx.Link
}

// Run validates the input and then either plans the request or sends it.
func (v *Invoker) Run(ctx context.Context, action *registry.Action, in registry.Input) (Result, error) {
	request, redacted, err := prepare(action, in)
	if err != nil {
		return Result{}, err
	}
	if v.DryRun {
		return v.plan(action, redacted)
	}
	client, err := v.connect(ctx, action)
	if err != nil {
		return Result{}, err
	}
	return send(ctx, client, wireRequest(client, action, request, redacted), action, in)
}

// send sends a request, and reads the reply as the action says.
func send(ctx context.Context, client *httpx.Client, wire httpx.Request, action *registry.Action, in registry.Input) (Result, error) {
	switch action.ResponseEncoding {
	case registry.EncodingEvents:
		return poll(ctx, client, wire, action, in)
	case registry.EncodingText, registry.EncodingBase64:
		response, err := client.Do(ctx, wire)
		if err != nil {
			return Result{}, err
		}
		defer func() { _ = response.Body.Close() }()
		return readEnvelope(action, in, wire.Header.Get("Range") != "", response)
	}
	reply, err := client.JSON(ctx, wire, action.ResponseEncoding == registry.EncodingJSON)
	if err != nil {
		return Result{}, err
	}
	return jsonResult(action, reply)
}

// Open is Run for streams, which have no limit on size. A body, whose length is
// -1 when unknown, takes the place of the input's. The caller closes the
// response. A stream has no plan, so a dry run is refused.
func (v *Invoker) Open(ctx context.Context, action *registry.Action, in registry.Input, body io.Reader, length int64) (*http.Response, error) {
	if body != nil && action.RequestEncoding != registry.EncodingJSON {
		in.Body = json.RawMessage(`""`) // This satisfies a route that requires one.
	}
	request, redacted, err := prepare(action, in)
	if err != nil {
		return nil, err
	}
	if v.DryRun {
		return nil, failure.New(failure.Failed, "%s was not sent, because this is a dry run", action.ID)
	}
	client, err := v.connect(ctx, action)
	if err != nil {
		return nil, err
	}
	wire := wireRequest(client, action, request, redacted)
	if body != nil {
		wire.Body, wire.Length = body, length
		wire.Header.Set("Content-Type", action.RequestContentType)
	}
	return client.Do(ctx, wire)
}

// prepare validates the input, and returns the request to send and a copy with its
// secrets masked.
func prepare(action *registry.Action, in registry.Input) (request, redacted Request, err error) {
	if err := action.Validate(in); err != nil {
		return request, redacted, err
	}
	if request, err = build(action, in); err != nil {
		return request, redacted, err
	}
	redacted, err = redact(action, in, request)
	return request, redacted, err
}

// connect returns the client for an action. It refuses a write that is not confirmed.
func (v *Invoker) connect(ctx context.Context, action *registry.Action) (*httpx.Client, error) {
	if action.Mutates && !v.Confirm {
		return nil, failure.New(failure.ConfirmationRequired, "%s %s changes data and needs --confirm", action.Area, action.Verb).
			WithHint("add --confirm to run it, or --dry-run to see the request first")
	}
	if len(action.Credentials) == 0 && action.Auth == nil && v.ConnectPublic != nil {
		return v.ConnectPublic(ctx, action.Mutates)
	}
	return v.Connect(ctx, action.Mutates)
}

func (v *Invoker) plan(action *registry.Action, request Request) (_ Result, err error) {
	var prefix string
	if v.Prefix != nil {
		if prefix, err = v.Prefix(); err != nil {
			return Result{}, err
		}
	}
	request.URI = prefix + missingBase(prefix, action) + request.URI
	document, err := registry.Marshal(request)
	return Result{JSON: document, Plan: &request}, err
}

func wireRequest(client *httpx.Client, action *registry.Action, request, redacted Request) httpx.Request {
	base := missingBase(client.Prefix(), action)
	wire := httpx.Request{
		Method:      request.Method,
		URI:         base + request.URI,
		RedactedURI: base + redacted.URI,
		Lenient:     action.Foreign(),
		Header:      request.header(),
		Mutates:     action.Mutates,
		SafeRead:    action.Replay == registry.ReplaySafeRead,
		Check: fmt.Sprintf("check the current state before you repeat it ('calternal action %s --help' lists the verbs that read it)",
			action.Area),
		Smaller: "'calternal get' and 'calternal cat' read a file or a Note of any size",
	}
	if action.Foreign() {
		wire.Smaller = ""
	}
	if isAutomation(action) {
		wire.Check, wire.Smaller = "look the operation up by its key, or send the same request again; never use a new key", ""
	}
	for _, field := range action.Fields {
		if field.Flag == "limit" || field.Flag == "per-page" || field.Flag == "page-size" {
			wire.Smaller = "ask for less at a time, with a smaller --" + field.Flag
		}
	}
	if action.Auth != nil {
		wire.Auth = *action.Auth
	}
	for name, value := range request.Headers {
		if redacted.Headers[name] != value {
			wire.SecretHeaders = append(wire.SecretHeaders, name)
		}
	}
	if request.Body != nil {
		wire.Body = new(net.Buffers(slices.Clone(request.payload)))
		for _, piece := range request.payload {
			wire.Length += int64(len(piece))
		}
	}
	return wire
}

func jsonResult(action *registry.Action, reply httpx.Reply) (Result, error) {
	if reply.Other != nil {
		// The document declared JSON or no body, but something else came. It goes in an envelope.
		actual := *action
		if actual.ResponseEncoding = registry.EncodingBase64; utf8.Valid(reply.Other) {
			actual.ResponseEncoding = registry.EncodingText
		}
		body := io.NopCloser(bytes.NewReader(reply.Other))
		return readEnvelope(&actual, registry.Input{}, false, &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: body})
	}
	if reply.JSON == nil {
		return emptyResult(action.Method, reply.Status, reply.Header)
	}
	result := Result{JSON: reply.JSON, Status: reply.Status}
	if action.Linked {
		result.NextPage = reply.Next
	}
	if action.Paged {
		result.CursorField = action.CursorField()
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
