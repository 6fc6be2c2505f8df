package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
)

// apiSurface sends one HTTP request a call, and never repeats it.
type apiSurface struct{ user *user }

func (s apiSurface) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	in, err := registry.ParseInput(input)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(s.user.home.url)
	if err != nil {
		return nil, err
	}
	// The product's client neither sends nor shows a cookie, so a relay adds the credential.
	relay := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(server)
			s.authorize(r.Out.Header, action)
		},
		ModifyResponse: s.keepSession,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	invoker := invoke.Invoker{Confirm: true, Connect: func(context.Context, bool) (*httpx.Client, error) {
		return httpx.InProcess(relay, httpx.Options{}), nil
	}}
	result, err := invoker.Run(ctx, action, in)
	if f, ok := errors.AsType[*failure.Error](err); ok && f.HTTP != nil {
		return nil, &refusal{f.HTTP.Status, f.Message}
	}
	if result.Status == http.StatusAccepted {
		return nil, errNotReady
	}
	return result.JSON, err
}

func (s apiSurface) authorize(header http.Header, action *registry.Action) {
	header.Set("User-Agent", "parity")
	if acceptsToken(action) {
		header.Set("Authorization", "Bearer "+s.user.token)
		return
	}
	header.Set(api.SessionHeader, "parity")
	if len(action.Credentials) > 0 {
		header.Set("Cookie", api.SessionCookie+"="+s.user.session)
	}
}

func (s apiSurface) keepSession(response *http.Response) error {
	for _, cookie := range response.Cookies() {
		if strings.HasPrefix(cookie.Name, api.SessionCookie) {
			s.user.session = cookie.Value
		}
	}
	return nil
}

func (apiSurface) close() {}
