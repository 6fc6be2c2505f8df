package httpx

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
)

// OAuth returns an http.Client for an OAuth library, whose endpoints must be
// under the server's address. Its requests have c's settings and limits, are sent
// once and end with ctx. The library sees a JSON success or an OAuth refusal; any
// other outcome is a *failure.Error.
func (c *Client) OAuth(ctx context.Context) *http.Client {
	return &http.Client{Transport: oauthTransport{ctx: ctx, client: c}}
}

// oauthTransport holds a context because x/oauth2 gives its first request none.
type oauthTransport struct {
	ctx    context.Context
	client *Client
}

func (t oauthTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	reply, err := t.client.JSON(t.ctx, Request{
		Method: request.Method, URI: strings.TrimPrefix(request.URL.String(), t.client.server.String()),
		Header: request.Header, Body: request.Body, Length: request.ContentLength,
	}, true)
	if err != nil {
		refused := failure.From(err).HTTP
		if refused == nil || refused.Status != http.StatusBadRequest || gjson.GetBytes(refused.Body, "error").Str == "" {
			return nil, err
		}
		reply = Reply{Status: refused.Status, JSON: refused.Body}
	}
	return &http.Response{
		StatusCode: reply.Status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(reply.JSON)), Request: request,
	}, nil
}
