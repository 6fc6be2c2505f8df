// Package dispatch runs an action of the registry inside a transaction that is
// already open, through the same router and handler as a request from outside.
//
// The action's policy binds the given caller, and an agent reaches only flat
// actions. An action that fails, outlasts its context or is a dry run leaves the
// transaction as it found it.
package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Request is one action to run.
type Request struct {
	Action *registry.Action
	// Input has passed Check, or comes from Arguments.
	Input  registry.Input
	Caller *auth.Caller
	DryRun bool
}

// Check validates an input, and refuses an action that streams.
func Check(action *registry.Action, in registry.Input) error {
	if action.ResponseEncoding.Enveloped() {
		return fault.Invalidf("%s streams its reply, so only a client can run it", action.ID)
	}
	return invalid(action.Validate(in))
}

// MissingArgument is the code of the fault for a required argument that is absent.
const MissingArgument = "missing_argument"

// Arguments validates a flat action's arguments and returns its input.
func Arguments(flat *registry.Flat, arguments json.RawMessage) (registry.Input, error) {
	in, err := flat.Input(arguments)
	return in, invalid(err)
}

func invalid(err error) error {
	if err == nil {
		return nil
	}
	refusal := fault.Invalidf("%v", err)
	if errors.Is(err, registry.ErrMissingArgument) {
		refusal.Code = MissingArgument
	}
	if hint := failure.From(err).Hint; hint != "" {
		return refusal.Hint("%s", hint)
	}
	return refusal
}

// Run returns the route's JSON reply, or nil for an empty one. A refusal is the
// route's own *fault.Error. The quota is checked as it would be at a commit.
func Run(ctx context.Context, backend *api.Backend, tx *store.Tx, r Request) (json.RawMessage, error) {
	inner := api.Inner{ID: r.Action.ID, Caller: r.Caller, Tx: tx, DryRun: r.DryRun}
	request, err := invoke.NewRequest(inner.Mark(ctx), r.Action, r.Input)
	if err != nil {
		return nil, invalid(err)
	}
	reply := &recorder{header: http.Header{}}
	var refusal error
	w := api.RenderRefusals(reply, func(e *api.ErrorReply) { reply.status, refusal = e.GetStatus(), e.Unwrap() })
	serve := func() error {
		backend.Router.ServeHTTP(w, request)
		if refusal == nil && reply.status >= http.StatusBadRequest {
			refusal = fmt.Errorf("%s answered %d", r.Action.ID, reply.status) // The route has logged the cause.
		}
		return cmp.Or(ctx.Err(), refusal)
	}
	if r.Action.Mutates {
		err = tx.Attempt(!r.DryRun, serve)
	} else {
		err = serve()
	}
	if err != nil {
		return nil, err
	}
	return bytes.TrimSpace(reply.body), nil
}

// recorder keeps a successful reply in memory.
type recorder struct {
	header http.Header
	status int
	body   []byte
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *recorder) Write(p []byte) (int, error) {
	r.body = append(r.body, p...)
	return len(p), nil
}
