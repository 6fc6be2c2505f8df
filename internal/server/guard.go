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
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var caller *auth.Caller
		policy, err := declared()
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
			_, err := authorize(tx, request, policy)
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
	return caller, caller.Authorize(policy, tx.Now())
}

func identify(tx *store.Tx, request *http.Request) (*auth.Caller, error) {
	if request.Context().Value(ownerKey{}) != nil {
		return auth.LocalOwner(tx)
	}
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, fault.New(fault.Unauthenticated, "unauthenticated", "this action needs a bearer token")
	}
	return auth.Authenticate(tx, secret)
}
