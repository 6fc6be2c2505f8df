package httpx

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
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
	return t.client.roundTrip(t.ctx, request, strings.TrimPrefix(request.URL.String(), t.client.server.String()))
}

// OAuthProvider is OAuth for another service's provider, whose endpoints may be on any
// hosts. settings gives the options for each, of which Server and Token are ignored.
// Nothing is sent unencrypted beyond loopback without AllowHTTP, and no POST follows a
// redirect.
func OAuthProvider(ctx context.Context, settings func(origin *url.URL) (Options, error)) *http.Client {
	return &http.Client{Transport: providerTransport{ctx: ctx, settings: settings}}
}

type providerTransport struct {
	ctx      context.Context
	settings func(origin *url.URL) (Options, error)
}

func (t providerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	origin, err := Origin(request.URL)
	if err != nil {
		return nil, err
	}
	options, err := t.settings(origin)
	if err == nil {
		err = CheckPrivate(origin, options.AllowHTTP)
	}
	if err != nil {
		return nil, err
	}
	request = request.Clone(t.ctx)
	options.Server, options.Token, options.Auth = origin, "", &registry.Auth{Scheme: registry.SchemeBasic}
	if id, secret, ok := request.BasicAuth(); ok {
		options.Token = id + ":" + secret
		request.Header.Del("Authorization")
	}
	client, err := New(options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	// A provider may repeat what it refuses.
	_, escaped, _ := strings.Cut(options.Token, ":")
	secret, _ := url.QueryUnescape(escaped)
	client.secrets.add(secret)
	if request.GetBody != nil {
		form := request.Clone(t.ctx)
		form.Body, _ = request.GetBody() // It rereads a string.
		for _, name := range []string{"client_secret", "refresh_token", "password", "code", "device_code"} {
			client.secrets.add(form.PostFormValue(name))
		}
	}
	return client.roundTrip(t.ctx, request, request.URL.RequestURI())
}

// Origin returns the scheme, host and port of an address, in the form of ParseServer.
func Origin(address *url.URL) (*url.URL, error) {
	return ParseServer((&url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host}).String())
}

func (c *Client) roundTrip(ctx context.Context, request *http.Request, uri string) (*http.Response, error) {
	wire := Request{Method: request.Method, URI: uri, Header: request.Header}
	if request.Body != nil {
		defer request.Body.Close()
		wire.Body, wire.Length = request.Body, request.ContentLength
	}
	reply, err := c.JSON(ctx, wire, true)
	if err != nil {
		refused := failure.From(err).HTTP
		if refused == nil || refused.Status/100 != 4 || gjson.GetBytes(refused.Body, "error").Str == "" {
			return nil, err
		}
		reply = Reply{Status: refused.Status, JSON: refused.Body}
	}
	return &http.Response{
		StatusCode: reply.Status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(reply.JSON)), Request: request,
	}, nil
}
