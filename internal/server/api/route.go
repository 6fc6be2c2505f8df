// Package api is how an area declares its routes.
//
// A Route is cheap to declare: its schemas are built when it is first called or
// documented. Its handler runs inside the request's one transaction, which has
// committed, durably, before any of the reply is written.
package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// The limits on a JSON request's body.
const (
	MaxBody     = 1 << 20
	bodyTimeout = 30 * time.Second
)

// Area is a group of routes, and so of commands. Several packages may add to an
// area of one Name, and one of them gives its Help.
type Area struct {
	Name   string
	Help   string
	Routes []Route
}

// Op names an operation. Its policy is declared apart, in contracts/.
type Op struct {
	ID string
	// Verb is its command within the area.
	Verb   string
	Method string
	Path   string
	// Help is one line, and Description what else a caller has to know.
	Help        string
	Description string
	// Status is that of a success, when it is not 200 or, with no body, 204.
	Status int
	// Columns are the fields of a list that a table shows.
	Columns []string
	// BodyLimit takes the place of MaxBody.
	BodyLimit int64
}

// Route is an operation with its handler.
type Route struct {
	Op
	register func(huma.API, huma.Operation)
}

// JSON declares a route whose input is described by In's tags, as huma reads
// them, and whose reply is Out.
func JSON[In, Out any](op Op, handle func(*Call, *In) (Out, error)) Route {
	type reply struct{ Body Out }
	return declare(op, func(c *Call, in *In) (*reply, error) {
		body, err := handle(c, in)
		return &reply{body}, err
	})
}

// Empty declares a route whose reply has no body.
func Empty[In any](op Op, handle func(*Call, *In) error) Route {
	return declare(op, func(c *Call, in *In) (*struct{}, error) { return nil, handle(c, in) })
}

func declare[In, Reply any](op Op, handle func(*Call, *In) (*Reply, error)) Route {
	return Route{Op: op, register: func(target huma.API, operation huma.Operation) {
		huma.Register(target, operation, func(ctx context.Context, in *In) (reply *Reply, err error) {
			request := requestOf(ctx)
			err = request.transact(ctx, func(c *Call) error {
				reply, err = handle(c, in)
				return err
			})
			if err != nil {
				return nil, request.reject(err)
			}
			return reply, nil
		})
	}}
}

// FailingAs documents failure as the body of the route's refusals, for a part of
// the API that rewords them on their way out.
func (r Route) FailingAs(failure reflect.Type) Route {
	return Route{Op: r.Op, register: func(target huma.API, operation huma.Operation) {
		schema := target.OpenAPI().Components.Schemas.Schema(failure, true, "")
		operation.Responses = map[string]*huma.Response{
			"default": {Description: "Error", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}},
		}
		r.register(target, operation)
	}}
}

func (r Route) operation() huma.Operation {
	return huma.Operation{
		OperationID: r.ID, Method: r.Method, Path: r.Path, Summary: r.Help, Description: r.Description,
		DefaultStatus: r.Status, MaxBodyBytes: cmp.Or(r.BodyLimit, MaxBody), BodyReadTimeout: bodyTimeout,
	}
}

// Handler builds the route's handler. Its requests must have passed through
// Backend.Admit.
func (r Route) Handler() http.Handler {
	var captured capture
	r.register(huma.NewAPI(config(), &captured), r.operation())
	return &captured
}

// capture is a huma.Adapter for one operation that is routed elsewhere.
type capture struct {
	operation *huma.Operation
	handle    func(huma.Context)
}

func (c *capture) Handle(operation *huma.Operation, handle func(huma.Context)) {
	c.operation, c.handle = operation, handle
}

func (c *capture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.handle(humago.NewContext(c.operation, r, w))
}
