package invoke

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"github.com/calternal/calternal/internal/registry"
)

// NewRequest is the request that Run would send for a validated input, for a
// caller who hands it straight to a handler.
func NewRequest(ctx context.Context, action *registry.Action, in registry.Input) (*http.Request, error) {
	built, err := build(action, in)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, built.Method, built.URI, bytes.NewReader(slices.Concat(built.payload...)))
	if err != nil {
		return nil, err
	}
	request.Header = built.header()
	return request, nil
}
