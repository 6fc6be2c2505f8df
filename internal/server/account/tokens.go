package account

import (
	"net/http"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/auth"
)

// Tokens is the routes for the caller's bearer tokens.
func Tokens() api.Area {
	return api.Area{Name: "tokens", Help: "Bearer tokens for scripts and other machines", Routes: []api.Route{
		api.JSON(api.Op{ID: "create_token", Verb: "create", Method: http.MethodPost, Path: "/api/v1/tokens", Status: http.StatusCreated,
			Help:        "Create a token, which is shown only once",
			Description: "It cannot have a scope that you lack, or outlive the credential that creates it."}, createToken),
		api.JSON(api.Op{ID: "list_tokens", Verb: "list", Method: http.MethodGet, Path: "/api/v1/tokens",
			Help: "List your tokens", Columns: []string{"id", "name", "scopes", "created_at", "expires_at"}}, listTokens),
		api.Empty(api.Op{ID: "revoke_token", Verb: "revoke", Method: http.MethodDelete, Path: "/api/v1/tokens/{id}",
			Help: "Revoke a token for good"}, revoke),
	}}
}

func createToken(c *api.Call, in *struct {
	Body struct {
		Name   string           `json:"name" minLength:"1" maxLength:"100" doc:"What the token is for" example:"laptop"`
		Scopes []registry.Scope `json:"scopes,omitempty" enum:"data,account,admin" minItems:"1" default:"data" doc:"What it may reach"`
		Terms
	}
}) (NewToken, error) {
	return in.Body.mint(c, auth.Token{Kind: auth.KindToken, Name: in.Body.Name, Scopes: in.Body.Scopes})
}

func listTokens(c *api.Call, in *Listing) (api.Page[Held], error) { return in.list(c, auth.KindToken) }
