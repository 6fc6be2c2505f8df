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
	// The types of its replies, which only its documentation needs. Either may be nil.
	success, failure reflect.Type
}

// JSON declares a route whose input is described by In's tags, as huma reads
// them, and whose reply is Out.
func JSON[In, Out any](op Op, handle func(*Call, *In) (Out, error)) Route {
	return declare(op, handle, bind[In, reply])
}

// Empty declares a route whose reply has no body.
func Empty[In any](op Op, handle func(*Call, *In) error) Route {
	return declare(op, handle, bind[In, struct{}])
}

// reply carries any route's Out.
type reply struct{ Body any }

// handler is a route's handler without its types.
type handler func(ctx context.Context, in any) (out any, err error)

// declare calls handle through reflection, so that only bind is generic. A closure
// over In and Out adds types to the program for each route, and every command
// pages all of the program's types in as it starts.
func declare(op Op, handle any, bind func(huma.API, huma.Operation, handler)) Route {
	function := reflect.ValueOf(handle)
	route := Route{Op: op, register: func(target huma.API, operation huma.Operation) {
		bind(target, operation, func(ctx context.Context, in any) (out any, err error) {
			request := requestOf(ctx)
			request.turn.end()
			err = request.transact(ctx, func(c *Call) error {
				results := function.Call([]reflect.Value{reflect.ValueOf(c), reflect.ValueOf(in)})
				out = results[0].Interface()
				failed, _ := results[len(results)-1].Interface().(error)
				return failed
			})
			if err != nil {
				return nil, request.reject(err)
			}
			return out, nil
		})
	}}
	if function.Type().NumOut() > 1 {
		route.success = function.Type().Out(0)
	}
	return route
}

// bind registers handle with huma. Reply is reply, or has no body.
func bind[In any, Reply reply | struct{}](target huma.API, operation huma.Operation, handle handler) {
	huma.Register(target, operation, func(ctx context.Context, in *In) (*Reply, error) {
		out, err := handle(ctx, in)
		answer, _ := any(&reply{out}).(*Reply)
		return answer, err
	})
}

// FailingAs documents failure as the body of the route's refusals, for a part of
// the API that rewords them on their way out.
func (r Route) FailingAs(failure reflect.Type) Route {
	r.failure = failure
	return r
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
	serving := config()
	serving.Transformers = []huma.Transformer{endTurn}
	r.register(huma.NewAPI(serving, &captured), r.operation())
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
	r = takingTurns(r)
	defer requestOf(r.Context()).turn.end()
	c.handle(humago.NewContext(c.operation, r, w))
}
