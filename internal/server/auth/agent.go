package auth

import (
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/store"
)

// LocalAgent is LocalOwner as lent to an agent: it has data scope only, and the
// switches bind it.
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
