package api

import (
	"context"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Inner describes a request that the server sends to its own router. It travels in
// the context, so no client can set it.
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

// Mark returns the context for such a request. A request made inside a dry run is a dry run too.
func (i Inner) Mark(ctx context.Context) context.Context {
	i.DryRun = i.DryRun || isDryRun(ctx)
	return context.WithValue(context.WithValue(ctx, txKey{}, i.Tx), innerKey{}, i)
}

// InnerOf returns the Inner that Mark put in ctx, if any.
func InnerOf(ctx context.Context) (Inner, bool) {
	inner, marked := ctx.Value(innerKey{}).(Inner)
	return inner, marked
}

func isDryRun(ctx context.Context) bool {
	inner, _ := InnerOf(ctx)
	return inner.DryRun
}

// Backend returns the server that received the call.
func (c *Call) Backend() *Backend { return c.backend }
