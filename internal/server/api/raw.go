package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/calternal/calternal/internal/server/access/auth"
)

// Wire describes the bodies of a Raw route.
type Wire struct {
	// Request is the content type of a body that the handler reads itself.
	Request string
	// Response is the content type of a successful reply, if it has a body.
	Response string
	// JSON is the type of a successful reply that is JSON, in place of Response.
	JSON reflect.Type
	// Headers names the headers of a successful reply.
	Headers []string
	// Unchecked leaves the parameters and body to the handler, for a protocol that
	// prescribes its own refusals. They are still documented.
	Unchecked bool
}

// Raw declares a route that streams. Its handler writes the reply, and holds a
// transaction only inside Transact or Snapshot. An error that it returns is the
// reply if none has begun, and otherwise cuts the connection, so that half a
// body never looks whole.
func Raw[In any](op Op, wire Wire, handle func(*Exchange, *In) error) Route {
	return Route{Op: op, register: func(target huma.API, operation huma.Operation) {
		wire.describe(&operation, target.OpenAPI().Components.Schemas)
		huma.Register(target, operation, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(reply huma.Context) {
				r, w := humago.Unwrap(reply)
				requestOf(ctx).releaseBody()
				requestOf(ctx).exchange(w, r, func(x *Exchange) error { return handle(x, in) })
			}}, nil
		})
	}}
}

// RawJSON declares a Raw route whose handler returns a reply to be sent as JSON.
func RawJSON[In, Out any](op Op, wire Wire, handle func(*Exchange, *In) (Out, error)) Route {
	wire.JSON = reflect.TypeFor[Out]()
	return Raw(op, wire, func(x *Exchange, in *In) error {
		reply, err := handle(x, in)
		if err != nil {
			return err
		}
		return x.JSON(reply)
	})
}

func (w Wire) describe(operation *huma.Operation, schemas huma.Registry) {
	content := func(contentType string) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{contentType: {Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	operation.SkipValidateParams, operation.SkipValidateBody = w.Unchecked, w.Unchecked
	if w.Request != "" {
		operation.RequestBody = &huma.RequestBody{Content: content(w.Request)}
	}
	operation.DefaultStatus = cmp.Or(operation.DefaultStatus, http.StatusOK)
	success := &huma.Response{Description: http.StatusText(operation.DefaultStatus), Headers: map[string]*huma.Param{}}
	if w.JSON != nil {
		success.Content = map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(w.JSON, true, "")}}
	} else if w.Response != "" {
		success.Content = content(w.Response)
	}
	for _, name := range w.Headers {
		success.Headers[name] = &huma.Param{Schema: &huma.Schema{Type: huma.TypeString}}
	}
	operation.Responses = map[string]*huma.Response{strconv.Itoa(operation.DefaultStatus): success}
}

// Exchange is one authorized request to a Raw route.
type Exchange struct {
	Writer  http.ResponseWriter
	Request *http.Request
	// Caller is nil on a public route.
	Caller *auth.Caller
	*Backend

	request *request
	holds   func(*Call) error
}

// Transact runs fn in a transaction that can write if the route mutates. A write
// transaction checks the credential again, since a body may take hours to arrive.
func (x *Exchange) Transact(fn func(*Call) error) error {
	return x.request.transact(x.Request.Context(), fn)
}

// Snapshot runs fn in a transaction that only reads.
func (x *Exchange) Snapshot(fn func(*Call) error) error {
	reading := *x.request
	reading.mutates = false
	return reading.transact(x.Request.Context(), fn)
}

// While sets the check that an Attachment repeats as it sends, and stops at if it
// fails. A public route needs one, since it has no credential to check.
func (x *Exchange) While(holds func(*Call) error) { x.holds = holds }

func (x *Exchange) stillAuthorized() error {
	switch {
	case x.holds != nil:
		return x.Snapshot(x.holds)
	case x.request.revocable():
		return x.Snapshot(func(c *Call) error { return x.Reauthorize(c.Tx) })
	}
	return nil
}

// JSON writes a successful reply.
func (x *Exchange) JSON(value any) error {
	x.Writer.Header().Set("Content-Type", "application/json")
	return marshal(pacedWriter{x.Request.Context(), x.Writer}, value)
}

func (r *request) exchange(w http.ResponseWriter, request *http.Request, handle func(*Exchange) error) {
	watched := &watchedWriter{ResponseWriter: w}
	err := handle(&Exchange{Writer: watched, Request: request, Caller: r.caller, Backend: r.Backend, request: r})
	if err == nil {
		return
	}
	if watched.begun {
		_ = r.reply(r.id, err) // for the log
		panic(http.ErrAbortHandler)
	}
	for _, name := range []string{"ETag", "Content-Length", "Content-Range", "Content-Disposition"} {
		w.Header().Del(name)
	}
	r.Refuse(w, r.id, err)
}
