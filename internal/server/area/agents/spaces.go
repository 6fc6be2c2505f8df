package agents

import (
	"time"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Space grants each of its resources to each of its agents.
type Space struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`

	key int64
}

const (
	selectSpaces  = "SELECT key, id, name, created_at FROM spaces"
	selectMembers = "SELECT agent FROM space_agents WHERE space = ?"
)

func (s *Space) fields() []any { return []any{&s.key, &s.ID, &s.Name, &s.CreatedAt} }

// SpaceContents is a Space with all that is in it.
type SpaceContents struct {
	Space
	Resources []ResourceRef `json:"resources" nullable:"false"`
	Agents    []SpaceAgent  `json:"agents" nullable:"false"`
}

// SpaceAgent is an agent in a Space.
type SpaceAgent struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Role agentgrant.Role `json:"role" enum:"viewer,editor"`
}

// SpaceRef names one of the caller's Spaces.
type SpaceRef struct {
	ID string `path:"id" maxLength:"100" doc:"The Space's name or ID" example:"Launch"`
}

func (r SpaceRef) space(c *api.Call) (Space, error) {
	space, err := store.ByIDOrName(c.Tx, (*Space).fields, selectSpaces, store.Cond("user = ?", c.Caller.User.Key), "id", "name", field.Canonical(r.ID))
	return space, store.OrElse(err, fault.Missing("you have no Space with the name or ID %q", r.ID).Hint("see 'calternal action agents spaces'"))
}

func createSpace(c *api.Call, in *Naming) (Space, error) {
	id, err := addNamed(c, "spaces", maxSpaces, in.Body.Name)
	if err != nil {
		return Space{}, err
	}
	return SpaceRef{ID: id}.space(c)
}

func listSpaces(c *api.Call, in *api.Paging) (api.Page[Space], error) {
	return api.List(c, *in, api.Keyset[Space, string, Space]{
		Fetch: func(after string, limit int) ([]Space, error) {
			return store.All(c.Tx, (*Space).fields, selectSpaces+" WHERE user = ? AND name > ? ORDER BY name LIMIT ?", c.Caller.User.Key, after, limit)
		},
		Key:  func(s Space) string { return s.Name },
		Item: api.Same[Space],
	})
}

func showSpace(c *api.Call, in *SpaceRef) (shown SpaceContents, err error) {
	if shown.Space, err = in.space(c); err != nil {
		return shown, err
	}
	shown.Resources, err = store.All(c.Tx, func(r *ResourceRef) []any { return []any{&r.Kind, &r.Resource} },
		"SELECT kind, resource FROM space_resources WHERE space = ? ORDER BY kind, resource", shown.key)
	if err != nil {
		return shown, err
	}
	shown.Agents, err = store.All(c.Tx, func(a *SpaceAgent) []any { return []any{&a.ID, &a.Name, &a.Role} },
		"SELECT a.id, a.name, m.role FROM space_agents m JOIN agents a ON a.key = m.agent WHERE m.space = ? ORDER BY a.name", shown.key)
	return shown, err
}

func deleteSpace(c *api.Call, in *SpaceRef) error {
	space, err := in.space(c)
	if err != nil {
		return err
	}
	if err := agentgrant.RecordRevocation(c.Tx, selectMembers, space.key); err != nil {
		return err
	}
	return c.Tx.Exec("DELETE FROM spaces WHERE key = ?", space.key)
}

type spaceResource struct {
	SpaceRef
	ResourceRef
}

func addResource(c *api.Call, in *spaceResource) error {
	space, err := in.space(c)
	if err != nil {
		return err
	}
	if err := in.requireOwned(c); err != nil {
		return err
	}
	if err := c.Tx.Exec("INSERT OR IGNORE INTO space_resources (space, kind, resource) VALUES (?, ?, ?)", space.key, in.Kind, in.Resource); err != nil {
		return err
	}
	members, err := store.All(c.Tx, store.Column[int64], selectMembers, space.key)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := agentgrant.CheckNotebooks(c.Tx, member); err != nil {
			return err
		}
	}
	return checkLimit(c.Tx, maxSpaceResources, "resources in a Space", "SELECT count(*) FROM space_resources WHERE space = ?", space.key)
}

func removeResource(c *api.Call, in *spaceResource) error {
	space, err := in.space(c)
	if err != nil {
		return err
	}
	if err := agentgrant.RecordRevocation(c.Tx, selectMembers, space.key); err != nil {
		return err
	}
	return c.Tx.ExecOr(fault.Missing("the %s %q is not in the Space", agentgrant.Noun(in.Kind), in.Resource),
		"DELETE FROM space_resources WHERE space = ? AND kind = ? AND resource = ?", space.key, in.Kind, in.Resource)
}

// MemberRef names a Space and an agent.
type MemberRef struct {
	SpaceRef
	Agent string `path:"agent" maxLength:"100" doc:"The agent's name or ID" example:"assistant"`
}

func (r MemberRef) keys(c *api.Call) (spaceKey, agentKey int64, err error) {
	space, err := r.space(c)
	if err != nil {
		return 0, 0, err
	}
	member, err := AgentRef{ID: r.Agent}.agent(c)
	return space.key, member.Key, err
}

func join(c *api.Call, in *struct {
	MemberRef
	Body RoleChoice
}) error {
	space, member, err := in.keys(c)
	if err != nil {
		return err
	}
	if in.Body.role() == agentgrant.Viewer {
		if err := agentgrant.RecordRevocation(c.Tx, selectMembers+" AND agent = ? AND role = ?", space, member, agentgrant.Editor); err != nil {
			return err
		}
	}
	if err := c.Tx.Exec("INSERT OR REPLACE INTO space_agents (agent, space, role) VALUES (?, ?, ?)", member, space, in.Body.role()); err != nil {
		return err
	}
	return agentgrant.CheckNotebooks(c.Tx, member)
}

func leave(c *api.Call, in *MemberRef) error {
	space, member, err := in.keys(c)
	if err != nil {
		return err
	}
	if err := agentgrant.RecordRevocation(c.Tx, "?", member); err != nil {
		return err
	}
	return c.Tx.ExecOr(fault.Missing("the agent %q is not in the Space", in.Agent), "DELETE FROM space_agents WHERE agent = ? AND space = ?", member, space)
}
