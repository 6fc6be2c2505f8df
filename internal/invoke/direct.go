package invoke

import (
	"context"
	"net/http"

	"github.com/calternal/calternal/internal/registry"
)

// NewRequest is the request that Run would send for a validated input, for a
// caller who hands it straight to a handler.
func NewRequest(ctx context.Context, action *registry.Action, in registry.Input) (*http.Request, error) {
	built, err := build(action, in)
	if err != nil {
		return nil, err
	}
	body, length := built.openBody()
	request, err := http.NewRequestWithContext(ctx, built.Method, built.URI, body)
	if err != nil {
		return nil, err
	}
	request.Header, request.ContentLength = built.header(), length
	return request, nil
}
