package account

import (
	"net/http"
	"time"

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
			Help: "Revoke a token for good"}, revokeToken),
	}}
}

// NewToken is a token with its secret.
type NewToken struct {
	Secret string `json:"token" doc:"Shown only once"`
	auth.Token
}

func createToken(c *api.Call, in *struct {
	Body struct {
		Name          string           `json:"name" minLength:"1" maxLength:"100" doc:"What the token is for" example:"laptop"`
		Scopes        []registry.Scope `json:"scopes,omitempty" enum:"data,account,admin" minItems:"1" default:"data" doc:"What it may reach"`
		ExpiresInDays int              `json:"expires_in_days,omitempty" minimum:"1" maximum:"3650" doc:"Without this it lasts until revoked"`
		User          string           `json:"user,omitempty" doc:"Create it for this user; needs --local"`
	}
}) (NewToken, error) {
	user, err := c.Caller.ActFor(c.Tx, in.Body.User)
	if err != nil {
		return NewToken{}, err
	}
	wanted := auth.Token{Name: in.Body.Name, Scopes: in.Body.Scopes}
	if days := in.Body.ExpiresInDays; days > 0 {
		wanted.ExpiresAt = new(c.Tx.Now().AddDate(0, 0, days))
	}
	token, secret, err := c.Caller.Mint(c.Tx, user, wanted)
	return NewToken{Secret: secret, Token: token}, err
}

func listTokens(c *api.Call, in *struct {
	User string `query:"user" doc:"List this user's; needs --local"`
	api.Paging
}) (page api.Page[auth.Token], err error) {
	user, err := c.Caller.ActFor(c.Tx, in.User)
	if err != nil {
		return page, err
	}
	type key struct {
		Created time.Time
		ID      string
	}
	return api.List(c, in.Paging, api.Keyset[auth.Token, key, auth.Token]{
		Fetch: func(after key, limit int) ([]auth.Token, error) {
			return auth.Tokens(c.Tx, user, auth.KindToken, auth.Token{CreatedAt: after.Created, ID: after.ID}, limit)
		},
		Key:  func(t auth.Token) key { return key{t.CreatedAt, t.ID} },
		Item: api.Same[auth.Token],
	})
}

func revokeToken(c *api.Call, in *struct {
	ID string `path:"id" doc:"The token's ID, not its secret" example:"t4kq7zm2xw5hrb3n"`
}) error {
	return c.Caller.Revoke(c.Tx, in.ID)
}
