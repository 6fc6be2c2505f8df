package server

import (
	"net/http"
	"strings"
	"sync"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/store"
)

// ownerKey marks a request from this process. Nothing on the wire can set it.
type ownerKey struct{}

// guard enforces a route's policy before any of the request's body is read.
// A route that the registry does not know is refused.
func (r *router) guard(route api.Route) http.Handler {
	declared := sync.OnceValues(func() (registry.Policy, error) { return r.actions.Policy(route.ID) })
	handler := sync.OnceValue(route.Handler)
	sameOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var caller *auth.Caller
		policy, err := declared()
		// Public routes too: another site must not sign a browser in as someone else.
		if sameOrigin.Check(request) != nil {
			err = fault.New(fault.Forbidden, "cross_site", "a page on another site cannot make this request")
		}
		if err == nil && len(policy.Credentials) > 0 {
			err = r.backend.Store.Read(request.Context(), func(tx *store.Tx) (err error) {
				caller, err = authorize(tx, request, policy)
				return err
			})
		}
		if err != nil {
			r.backend.Refuse(w, route.ID, err)
			return
		}
		recheck := func(tx *store.Tx) error {
			// What began with a fresh assertion may take longer than one lasts.
			begun := policy
			begun.FreshAuth = false
			_, err := authorize(tx, request, begun)
			return err
		}
		handler().ServeHTTP(w, r.backend.Admit(w, request, route.ID, policy, caller, recheck))
	})
}

func authorize(tx *store.Tx, request *http.Request, policy registry.Policy) (*auth.Caller, error) {
	caller, err := identify(tx, request)
	if err != nil {
		return nil, err
	}
	if err := caller.Through(surfacesOf(request, caller.Token.Kind)); err != nil {
		return nil, err
	}
	return caller, caller.Authorize(policy, tx.Now())
}

// surfacesOf chooses the switches that must be on for a request. A plain browser
// session and --local need none, so that they can turn the others back on.
func surfacesOf(request *http.Request, kind auth.Kind) auth.Surfaces {
	switch {
	case kind == auth.KindLocal || kind == auth.KindSession:
		return 0
	case kind == auth.KindInstallation || strings.HasPrefix(request.UserAgent(), "calternal/"):
		return auth.API | auth.CLI
	}
	return auth.API
}

// identify never falls back on the cookie when there is an Authorization header.
func identify(tx *store.Tx, request *http.Request) (*auth.Caller, error) {
	if request.Context().Value(ownerKey{}) != nil {
		return auth.LocalOwner(tx)
	}
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return auth.Authenticate(tx, secret, registry.CredentialBearer)
	}
	// The secret says who the user is, so the name beside it is not read.
	if _, password, basic := request.BasicAuth(); basic {
		caller, err := auth.Authenticate(tx, password, registry.CredentialBearer)
		if err == nil && caller.Token.Kind != auth.KindAppPassword {
			return nil, fault.New(fault.Unauthenticated, "unauthenticated", "basic authentication takes only an App Password").Hint("send this token as a bearer token")
		}
		return caller, err
	}
	if cookie, err := request.Cookie(api.SessionCookie); err == nil && scheme == "" && request.Header.Get(api.SessionHeader) != "" {
		return auth.Authenticate(tx, cookie.Value, registry.CredentialCookie)
	}
	return nil, fault.New(fault.Unauthenticated, "unauthenticated", "this action needs a bearer token or a browser session")
}
