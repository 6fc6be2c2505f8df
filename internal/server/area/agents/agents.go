package agents

import (
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// AgentRef names one of the caller's agents.
type AgentRef struct {
	ID string `path:"id" maxLength:"100" doc:"The agent's name or ID" example:"assistant"`
}

func (r AgentRef) agent(c *api.Call) (auth.Agent, error) {
	return agentgrant.Owned(c.Tx, c.Caller.User.Key, r.ID)
}

// AgentStatus is an agent with the status of its token.
type AgentStatus struct {
	auth.Agent
	Active    bool       `json:"active" doc:"False once its token has expired or was revoked; rotating mends that"`
	ExpiresAt *time.Time `json:"expiresAt"`
}

// NewAgent is an agent with its secret.
type NewAgent struct {
	Secret string `json:"token" doc:"Shown only once"`
	AgentStatus
}

func statuses(c *api.Call, where store.Where, limit int) ([]AgentStatus, error) {
	return store.All(c.Tx, func(s *AgentStatus) []any { return append(s.Fields(), &s.Active, &s.ExpiresAt) },
		"SELECT "+auth.AgentColumns+`, t.id IS NOT NULL AND coalesce(t.expires_at > ?, TRUE), t.expires_at
		FROM agents a LEFT JOIN tokens t ON t.id = a.token WHERE a.user = ? AND `+where.SQL+" ORDER BY a.name LIMIT ?",
		append([]any{c.Tx.Now(), c.Caller.User.Key}, where.With(limit)...)...)
}

func list(c *api.Call, in *api.Paging) (api.Page[AgentStatus], error) {
	return api.List(c, *in, api.Keyset[AgentStatus, string, AgentStatus]{
		Fetch: func(after string, limit int) ([]AgentStatus, error) {
			return statuses(c, store.Cond("a.name > ?", after), limit)
		},
		Key:  func(s AgentStatus) string { return s.Name },
		Item: api.Same[AgentStatus],
	})
}

func show(c *api.Call, in *AgentRef) (AgentStatus, error) {
	found, err := in.agent(c)
	if err != nil {
		return AgentStatus{}, err
	}
	rows, err := statuses(c, store.Cond("a.key = ?", found.Key), 1)
	if err != nil {
		return AgentStatus{}, err
	}
	return rows[0], nil
}

// Naming is the input that creates an agent or a Space.
type Naming struct {
	Body struct {
		Name string `json:"name" minLength:"1" maxLength:"100" doc:"What to call it" example:"assistant"`
	}
}

func create(c *api.Call, in *Naming) (NewAgent, error) {
	id, err := addNamed(c, "agents", maxAgents, in.Body.Name)
	if err != nil {
		return NewAgent{}, err
	}
	return rotate(c, &AgentRef{ID: id})
}

// rotate keeps a token that still works under its ID, so that the agent's
// pending calls and runs go on. An expired or revoked token is replaced under a new
// ID, so that work begun with it does not resume.
func rotate(c *api.Call, in *AgentRef) (rotated NewAgent, err error) {
	if rotated.AgentStatus, err = show(c, in); err != nil {
		return rotated, err
	}
	var token auth.Token
	if rotated.Active {
		if token.ID, err = store.Value[string](c.Tx, "SELECT token FROM agents WHERE key = ?", rotated.Key); err == nil {
			token, rotated.Secret, err = c.Caller.Rotate(c.Tx, token.ID, nil)
		}
	} else if err = revokeToken(c.Tx, rotated.Key); err == nil {
		wanted := auth.Token{Kind: auth.KindAgent, Name: rotated.Name, Scopes: []registry.Scope{registry.ScopeData}}
		token, rotated.Secret, err = c.Caller.Mint(c.Tx, c.Caller.User, wanted)
	}
	if err != nil {
		return rotated, err
	}
	rotated.Active, rotated.ExpiresAt = true, token.ExpiresAt
	return rotated, c.Tx.Exec("UPDATE agents SET token = ? WHERE key = ?", token.ID, rotated.Key)
}

func revokeToken(tx *store.Tx, agent int64) error {
	return tx.Exec("DELETE FROM tokens WHERE id = (SELECT token FROM agents WHERE key = ?)", agent)
}

func deleteAgent(c *api.Call, in *AgentRef) error {
	found, err := in.agent(c)
	if err != nil {
		return err
	}
	if err := revokeToken(c.Tx, found.Key); err != nil {
		return err
	}
	return c.Tx.Exec("DELETE FROM agents WHERE key = ?", found.Key)
}
