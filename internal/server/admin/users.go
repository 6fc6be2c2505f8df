package admin

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/auth"
)

// Users is the administrators' routes for the people on a server.
func Users() api.Area {
	return api.Area{Name: "users", Help: "The people on this server, for administrators", Routes: []api.Route{
		api.JSON(api.Op{ID: "create_user", Verb: "create", Method: http.MethodPost, Path: "/api/v1/users", Status: http.StatusCreated,
			Help:        "Add a user with an empty Home",
			Description: "The reply holds their first token, which is shown only once."}, createUser),
		api.JSON(api.Op{ID: "list_users", Verb: "list", Method: http.MethodGet, Path: "/api/v1/users",
			Help: "List the users", Columns: []string{"id", "name", "role", "created_at"}}, listUsers),
	}}
}

// NewUser is a user with their first token.
type NewUser struct {
	User  auth.User `json:"user"`
	Token string    `json:"token" doc:"Shown only once"`
}

func createUser(c *api.Call, in *struct {
	Body struct {
		Name string    `json:"name" minLength:"1" maxLength:"100" doc:"Unique on this server" example:"guest"`
		Role auth.Role `json:"role,omitempty" enum:"member,admin" default:"member" doc:"An admin can manage users"`
	}
}) (NewUser, error) {
	user, err := auth.AddUser(c.Tx, in.Body.Name, in.Body.Role)
	if err != nil {
		return NewUser{}, err
	}
	_, secret, err := c.Caller.Mint(c.Tx, user, auth.Token{Name: "first token", Scopes: user.Role.Scopes()})
	return NewUser{User: user, Token: secret}, err
}

func listUsers(c *api.Call, in *struct{ api.Paging }) (api.Page[auth.User], error) {
	return api.List(c, in.Paging, api.Keyset[auth.User, string, auth.User]{
		Fetch: func(after string, limit int) ([]auth.User, error) { return auth.Users(c.Tx, after, limit) },
		Key:   func(u auth.User) string { return u.Name },
		Item:  api.Same[auth.User],
	})
}
