package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const mcpPath = "/mcp"

// MCP builds the handler of /mcp, and is called on the first request for it.
// It reaches data only through api, which checks each call as it checks any other.
// The function that it returns gets each admitted request, and its caller's
// scopes. An error is about the request, and means that nothing was written.
type MCP func(actions *registry.Registry, api http.Handler) func(http.ResponseWriter, *http.Request, []registry.Scope) error

// mcpHandler authenticates a request to /mcp before any of its body is read.
func (r *router) mcpHandler(build MCP) http.HandlerFunc {
	endpoint := sync.OnceValue(func() func(http.ResponseWriter, *http.Request, []registry.Scope) error {
		return build(r.actions, marked(mcpKey{}, r))
	})
	return func(w http.ResponseWriter, request *http.Request) {
		request, release := api.BudgetBody(request, api.MaxBody)
		defer release()
		if caller, err := r.admitAgent(request); err != nil {
			r.backend.Refuse(w, "mcp", err)
		} else if err := endpoint()(w, request, caller.Scopes()); err != nil {
			r.backend.Refuse(w, "mcp", fault.Invalidf("%v", err))
		}
	}
}

// admitAgent takes a bearer token and never a cookie, which a browser would send by itself.
func (r *router) admitAgent(request *http.Request) (caller *auth.Caller, err error) {
	if err := checkSite(request, r.backend.PublicURL); err != nil {
		return nil, err
	}
	secret, found := bearerOf(request)
	if !found {
		return nil, fault.New(fault.Unauthenticated, "unauthenticated", "MCP needs a bearer token").
			Hint("send an App Password in the header 'Authorization: Bearer PASSWORD'")
	}
	err = r.backend.Store.Read(request.Context(), func(tx *store.Tx) (err error) {
		if caller, err = auth.Authenticate(tx, secret, registry.CredentialBearer); err != nil {
			return err
		}
		return caller.Through(auth.MCP)
	})
	return caller, err
}

// checkSite stops a page on another site, even one whose name was pointed at this
// machine. A server that listens on the network goes by names that it cannot know,
// so there the Origin alone decides: a browser sends one with every POST.
func checkSite(request *http.Request, public *url.URL) error {
	host := (&url.URL{Host: request.Host}).Hostname()
	ours := isLoopback(host) || public != nil && strings.EqualFold(host, public.Hostname())
	if local, ok := request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && local.IP.IsLoopback() && !ours {
		return fault.New(fault.Forbidden, "unknown_host", "this server does not answer to the name %.100q", host).
			Hint("behind a proxy, start it with --public-url")
	}
	origin := strings.ToLower(request.Header.Get("Origin"))
	switch _, site, _ := strings.Cut(origin, "://"); {
	case origin == "", isLoopback(host) && strings.EqualFold(site, request.Host),
		public != nil && strings.EqualFold(origin, public.Scheme+"://"+public.Host):
		return nil
	}
	return errCrossSite()
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
