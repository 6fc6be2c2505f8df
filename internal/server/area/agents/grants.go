package agents

import (
	"cmp"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// ResourceRef names something that can be granted.
type ResourceRef struct {
	Kind     string `path:"kind" json:"kind" enum:"kanban,note,calendar,doc,sheet,slide,mindmap,image_project,form,workflow" doc:"Its family" example:"doc"`
	Resource string `path:"resource" json:"resource" maxLength:"100" doc:"Its ID; for note, a notebook's" example:"d4kq7zm2xw5hrb3n"`
}

// requireOwned refuses a resource that is not the caller's.
func (r ResourceRef) requireOwned(c *api.Call) error {
	query := "SELECT id FROM office_resources WHERE id = ?1 AND user = ?2 AND kind = ?3"
	switch r.Kind {
	case "note":
		query = "SELECT ?3 FROM items WHERE id = ?1 AND user = ?2 AND kind = 'folder' AND trashed_at IS NULL"
	case "calendar":
		query = "SELECT ?3 FROM calendars WHERE id = ?1 AND user = ?2 AND trashed_at IS NULL"
	}
	_, err := store.Value[string](c.Tx, query, r.Resource, c.Caller.User.Key, r.Kind)
	return store.OrElse(err, agentgrant.Missing(r.Kind, r.Resource))
}

// RoleChoice is the body that gives a role.
type RoleChoice struct {
	Role agentgrant.Role `json:"role,omitempty" enum:"viewer,editor" doc:"Default: viewer" example:"editor"`
}

func (r RoleChoice) role() agentgrant.Role { return cmp.Or(r.Role, agentgrant.Viewer) }

// AgentGrant is one way in which an agent reaches a resource.
type AgentGrant struct {
	ResourceRef
	Role    agentgrant.Role `json:"role" enum:"viewer,editor"`
	SpaceID string          `json:"spaceId,omitempty" doc:"The Space that gives it; absent for a direct grant"`
}

// AgentAccess is an agent's effective access to one resource.
type AgentAccess struct {
	ResourceRef
	Role   agentgrant.Role `json:"role" enum:"none,viewer,editor" doc:"The strongest that it holds, directly or through a Space"`
	Spaces []string        `json:"spaces" nullable:"false" doc:"The IDs of the Spaces that give it access"`
}

func grantsOf(tx *store.Tx, where store.Where, limit int) ([]AgentGrant, error) {
	return store.All(tx, func(g *AgentGrant) []any { return []any{&g.Kind, &g.Resource, &g.Role, &g.SpaceID} },
		"SELECT kind, resource, role, space FROM agent_access WHERE "+where.SQL+" ORDER BY kind, resource, space LIMIT ?", where.With(limit)...)
}

func accessOf(tx *store.Tx, key int64, to ResourceRef) (AgentAccess, error) {
	access := AgentAccess{ResourceRef: to, Role: "none", Spaces: []string{}}
	grants, err := grantsOf(tx, store.Cond("agent = ? AND kind = ? AND resource = ?", key, to.Kind, to.Resource), maxSpaces+1)
	for _, held := range grants {
		if access.Role != agentgrant.Editor {
			access.Role = held.Role
		}
		if held.SpaceID != "" {
			access.Spaces = append(access.Spaces, held.SpaceID)
		}
	}
	return access, err
}

func grant(c *api.Call, in *struct {
	AgentRef
	ResourceRef
	Body RoleChoice
}) (access AgentAccess, err error) {
	found, err := in.agent(c)
	if err != nil {
		return access, err
	}
	if err := in.requireOwned(c); err != nil {
		return access, err
	}
	if in.Body.role() == agentgrant.Viewer {
		err := agentgrant.RecordRevocation(c.Tx, "SELECT agent FROM agent_grants WHERE agent = ? AND kind = ? AND resource = ? AND role = ?", found.Key, in.Kind, in.Resource, agentgrant.Editor)
		if err != nil {
			return access, err
		}
	}
	if err := agentgrant.Grant(c.Tx, found.Key, in.Kind, in.Resource, in.Body.role()); err != nil {
		return access, err
	}
	return accessOf(c.Tx, found.Key, in.ResourceRef)
}

// revoke does not look for the resource, which may be in the Trash.
func revoke(c *api.Call, in *struct {
	AgentRef
	ResourceRef
}) (access AgentAccess, err error) {
	found, err := in.agent(c)
	if err != nil {
		return access, err
	}
	if err := agentgrant.RecordRevocation(c.Tx, "?", found.Key); err != nil {
		return access, err
	}
	missing := fault.Missing("the agent has no direct grant of the %s %q", agentgrant.Noun(in.Kind), in.Resource).
		Hint("'calternal action agents grants' shows what it reaches, and through which Space")
	err = c.Tx.ExecOr(missing, "DELETE FROM agent_grants WHERE agent = ? AND kind = ? AND resource = ?", found.Key, in.Kind, in.Resource)
	if err != nil {
		return access, err
	}
	return accessOf(c.Tx, found.Key, in.ResourceRef)
}

func listGrants(c *api.Call, in *struct {
	AgentRef
	api.Paging
}) (page api.Page[AgentGrant], err error) {
	found, err := in.agent(c)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[AgentGrant, AgentGrant, AgentGrant]{
		Fetch: func(after AgentGrant, limit int) ([]AgentGrant, error) {
			return grantsOf(c.Tx, store.Cond("agent = ? AND (kind, resource, space) > (?, ?, ?)", found.Key, after.Kind, after.Resource, after.SpaceID), limit)
		},
		Key:  api.Same[AgentGrant],
		Item: api.Same[AgentGrant],
	})
}
