package auth

import (
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Agent is a program that acts for its owner through the Action gateway.
type Agent struct {
	Key int64 `json:"-"`
	// User is its owner's key.
	User      int64     `json:"-"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
}

// AgentColumns are what Fields reads of the agents table, named a.
const AgentColumns = "a.key, a.user, a.id, a.name, a.created_at"

// Fields is the store.Fields of AgentColumns.
func (a *Agent) Fields() []any { return []any{&a.Key, &a.User, &a.ID, &a.Name, &a.CreatedAt} }

// LocalAgent is LocalOwner for a program that acts for the owner. It has only the
// data scope, and the switches apply to it.
func LocalAgent(tx *store.Tx) (*Caller, error) {
	agent, err := LocalOwner(tx)
	if err != nil {
		return nil, err
	}
	agent.Token.Scopes = []registry.Scope{registry.ScopeData}
	off, err := store.One(tx, func(off *[2]Surfaces) []any { return []any{&off[0], &off[1]} },
		"SELECT u.switched_off, m.switched_off FROM users u, meta m WHERE u.key = ?", agent.User.Key)
	agent.userOff, agent.serverOff = off[0], off[1]
	return agent, err
}
