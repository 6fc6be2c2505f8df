// Package invoke turns an action and its input into a request, and the reply
// into a result. Every surface calls it, so its rules hold everywhere.
//
// Input is validated before anything else. A dry run touches neither the
// network nor a credential, and wins over confirmation. An action that mutates
// runs only when confirmed. No input can change which route is called or who
// is calling, and values keep their exact text in both directions.
//
// A reply that is not JSON comes in an envelope of at most 1 MiB, which says
// whether it is complete and holds no header that could carry a session. A caller
// that can use a reply as it arrives gets a Stream instead, of any size.
package invoke

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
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

	// ContentType, if set, is the type in which another service is sent a body.
	ContentType string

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
	// List, More and MayHaveMore describe a reply of another service. More is set when
	// it says that there is a next page, and MayHaveMore when it does not say.
	List              List
	More, MayHaveMore bool
	// Truncated is set when a list stops at Prepared.MaxItems.
	Truncated bool

	reply httpx.Reply
}

// Prepared is a call whose request is built, and not yet sent.
type Prepared struct {
	// MaxResult, if set, replaces the limit on the size of each page.
	MaxResult int64
	// MaxItems, if set, is where Pages and All stop.
	MaxItems int64
	// ShowHead, if set, is given the status line and headers of each reply.
	ShowHead func(lines []string)

	invoker           *Invoker
	action            *registry.Action
	in                registry.Input
	request, redacted Request
	// raw is set when no document describes the call.
	raw bool
}

// Prepare validates the input and builds its request.
func (v *Invoker) Prepare(action *registry.Action, in registry.Input) (*Prepared, error) {
	action, in, err := withContentType(action, in, v.ContentType)
	if err == nil {
		err = action.Validate(in)
	}
	if err != nil {
		return nil, err
	}
	return v.prepare(action, in)
}

// PrepareRaw is Prepare for an action that the caller made up, so nothing is validated.
// Its Path is the whole escaped URI.
func (v *Invoker) PrepareRaw(action *registry.Action, in registry.Input) (*Prepared, error) {
	c, err := v.prepare(action, in)
	c.raw = true
	return c, err
}

func (v *Invoker) prepare(action *registry.Action, in registry.Input) (c *Prepared, err error) {
	c = &Prepared{invoker: v, action: action, in: in}
	if c.request, err = build(action, in); err == nil {
		c.redacted, err = redact(action, in, c.request)
	}
	return c, err
}

// Run validates the input and then either plans the request or sends it.
func (v *Invoker) Run(ctx context.Context, action *registry.Action, in registry.Input) (Result, error) {
	c, err := v.Prepare(action, in)
	if err != nil {
		return Result{}, err
	}
	return c.Run(ctx)
}

// Run either plans the request or sends it.
func (c *Prepared) Run(ctx context.Context) (Result, error) {
	if c.invoker.DryRun {
		return c.invoker.plan(c.action, c.redacted)
	}
	client, err := c.invoker.connect(ctx, c.action)
	if err != nil {
		return Result{}, err
	}
	result, err := c.send(ctx, client, c.wireFor(client, c.request))
	if err == nil {
		c.describe(&result)
	}
	return result, err
}

// describe notes where another service's reply has its list, and whether it goes on.
func (c *Prepared) describe(result *Result) {
	if c.action.Foreign() && !c.action.Paged && result.reply.JSON != nil {
		newPager(c).describe(result)
	}
}

// send sends a request, and reads the reply as the action says.
func (c *Prepared) send(ctx context.Context, client *httpx.Client, wire httpx.Request) (Result, error) {
	action, in := c.action, c.in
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
	c, err := v.Prepare(action, in)
	if err != nil {
		return nil, err
	}
	if v.DryRun {
		return nil, failure.New(failure.Failed, "%s was not sent, because this is a dry run", action.ID)
	}
	client, err := c.invoker.connect(ctx, c.action)
	if err != nil {
		return nil, err
	}
	wire := c.wireFor(client, c.request)
	if body != nil {
		wire.Body, wire.Length = body, length
		wire.Header.Set("Content-Type", action.RequestContentType)
	}
	return client.Do(ctx, wire)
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

// wireFor takes the call's own request, or that for a later page of it.
func (c *Prepared) wireFor(client *httpx.Client, request Request) httpx.Request {
	action, redacted := c.action, c.redacted
	if redacted.URI == c.request.URI {
		redacted.URI = request.URI
	} else if request.URI != c.request.URI {
		redacted.URI = "/" + httpx.Redacted // A link can repeat a secret of the first request.
	}
	base := missingBase(client.Prefix(), action)
	wire := httpx.Request{
		Method:      request.Method,
		URI:         base + request.URI,
		RedactedURI: base + redacted.URI,
		Lenient:     action.Foreign(),
		Header:      request.header(),
		Mutates:     action.Mutates,
		MaxResult:   c.MaxResult,
		ShowHead:    c.ShowHead,
		SafeRead:    action.Replay == registry.ReplaySafeRead,
		Check: fmt.Sprintf("check the current state before you repeat it ('calternal action %s --help' lists the verbs that read it)",
			action.Area),
		Smaller: "'calternal get' and 'calternal cat' read a file or a Note of any size",
	}
	if action.Foreign() {
		wire.Smaller = ""
	}
	if c.raw {
		wire.Check = ""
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
		wire.Body, wire.Length = request.openBody()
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
		result, err := emptyResult(action.Method, reply.Status, reply.Header)
		result.reply = reply
		return result, err
	}
	result := Result{JSON: reply.JSON, Status: reply.Status, reply: reply}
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
