package api

import (
	"context"
	"net/http"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Inner marks a request that the server makes of itself. Nothing on the wire can set it.
type Inner struct {
	// ID is the only operation that the request may reach.
	ID     string
	Caller *auth.Caller
	// Tx is the transaction that the request joins.
	Tx *store.Tx
	// DryRun is set when Tx will undo whatever the request does.
	DryRun bool
}

type innerKey struct{}

// Mark returns the context for such a request. Inside a dry run, it is one too.
func (i Inner) Mark(ctx context.Context) context.Context {
	i.DryRun = i.DryRun || isDryRun(ctx)
	return context.WithValue(context.WithValue(ctx, txKey{}, i.Tx), innerKey{}, i)
}

// InnerOf returns a request's mark, if it has one.
func InnerOf(ctx context.Context) (Inner, bool) {
	inner, marked := ctx.Value(innerKey{}).(Inner)
	return inner, marked
}

func isDryRun(ctx context.Context) bool {
	inner, _ := InnerOf(ctx)
	return inner.DryRun
}

// Backend is the server that the call came to.
func (c *Call) Backend() *Backend { return c.backend }

// Fault is the reverse of a refusal with this status. It is nil for an internal error.
func (p Problem) Fault(status int) *fault.Error {
	if status == http.StatusBadRequest {
		status = statusOf(fault.Invalid)
	}
	for kind := fault.Invalid; kind <= fault.RateLimited; kind++ {
		if statusOf(kind) == status {
			return &fault.Error{Kind: kind, Code: p.Code, Message: p.Message, Details: p.Details}
		}
	}
	return nil
}
