// Package account has the routes for who a caller is, their tokens, and the
// server's users.
package account

import (
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/auth"
)

// Area is the route that any credential may use to learn what it is.
func Area() api.Area {
	return api.Area{Name: "account", Help: "Who you are signed in as", Routes: []api.Route{
		api.JSON(api.Op{ID: "get_account", Verb: "get", Method: http.MethodGet, Path: "/api/v1/account",
			Help: "Show your user and what this credential may do"}, get),
	}}
}

// Account is the caller.
type Account struct {
	User       auth.User  `json:"user"`
	Credential Credential `json:"credential"`
}

// Credential is what the caller came with.
type Credential struct {
	ID        string           `json:"id,omitempty"`
	Kind      string           `json:"kind" enum:"token,local"`
	Name      string           `json:"name"`
	Scopes    []registry.Scope `json:"scopes"`
	Fresh     bool             `json:"fresh" doc:"Whether it counts as a recent sign-in"`
	ExpiresAt *time.Time       `json:"expires_at"`
}

func get(c *api.Call, _ *struct{}) (Account, error) {
	token, kind := c.Caller.Token, "token"
	if c.Caller.Local {
		kind = "local"
	}
	return Account{User: c.Caller.User, Credential: Credential{
		ID: token.ID, Kind: kind, Name: token.Name, Scopes: token.Scopes, Fresh: c.Caller.Fresh(c.Tx.Now()), ExpiresAt: token.ExpiresAt,
	}}, nil
}
