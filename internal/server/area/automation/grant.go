package automation

import (
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/api"
)

// Area returns the route that tells an automation token what it may do.
func Area() api.Area {
	return api.Area{Name: "automation", Routes: []api.Route{
		Route(api.Op{ID: "get_automation_grant", Verb: "grant", Method: http.MethodGet, Path: "/automation/v1/grant",
			Help: "Show what this automation token may do"}, getGrant),
	}}
}

// AutomationGrant is what an automation token may know of itself.
type AutomationGrant struct {
	Envelope
	User       Grantor         `json:"user"`
	Credential AutomationToken `json:"credential"`
}

// Grantor is the user whose Home a token is bound to.
type Grantor struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// AutomationToken is the calling token, without its secret.
type AutomationToken struct {
	ID          string             `json:"id" doc:"Stays the same when the token is rotated"`
	Kind        auth.Kind          `json:"kind" enum:"automation"`
	Name        string             `json:"name"`
	Scopes      []registry.Scope   `json:"scopes" nullable:"false"`
	Collections []reach.Collection `json:"collections" nullable:"false" doc:"Those that it reaches now"`
	ExpiresAt   *time.Time         `json:"expiresAt"`
}

func getGrant(c *api.Call, _ *struct{}) (AutomationGrant, error) {
	user, token := c.Caller.User, c.Caller.Token
	collections, err := reach.Collections(c.Tx, token.ID)
	reached := []reach.Collection{}
	for _, collection := range collections {
		if !collection.InTrash {
			reached = append(reached, collection)
		}
	}
	return AutomationGrant{Envelope: Stamp(c), User: Grantor{ID: user.ID, Name: user.Name}, Credential: AutomationToken{
		ID: token.ID, Kind: token.Kind, Name: token.Name, Scopes: c.Caller.Scopes(), Collections: reached, ExpiresAt: token.ExpiresAt,
	}}, err
}
