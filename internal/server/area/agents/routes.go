// Package agents has the routes with which a person manages agents: tokens, grants, Spaces,
// conversations and Apps.
//
// Only enabling Apps is offered to an agent. Everything else takes the account
// scope, so no program with a data token can widen an agent's reach, and
// only the caller's own resources can be granted.
package agents

import (
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// The base paths of the routes.
const (
	agentsPath        = "/api/v1/agents"
	agentPath         = agentsPath + "/{id}"
	grantPath         = agentPath + "/grants/{kind}/{resource}"
	conversationsPath = agentPath + "/conversations"
	conversationPath  = conversationsPath + "/{conversation}"
	spacesPath        = "/api/v1/spaces"
	spacePath         = spacesPath + "/{id}"
	spaceResourcePath = spacePath + "/resources/{kind}/{resource}"
	spaceAgentPath    = spacePath + "/agents/{agent}"
	appsPath          = "/api/v1/apps"
)

// The most that a user, an agent or a Space can have.
const (
	maxAgents         = 100
	maxSpaces         = 100
	maxSpaceResources = 1000
	maxConversations  = 1000
)

// Area returns the routes for agents.
func Area() api.Area {
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	return api.Area{Name: "agents", Help: "Agents, and what they may reach", Routes: []api.Route{
		api.JSON(api.Op{ID: "create_agent", Verb: "create", Method: post, Path: agentsPath, Status: http.StatusCreated,
			Help:        "Create an agent, whose token is shown only once",
			Description: "It reaches nothing but what it creates or is granted."}, create),
		api.JSON(api.Op{ID: "list_agents", Verb: "list", Method: get, Path: agentsPath,
			Help: "List your agents", Columns: []string{"id", "name", "active", "createdAt", "expiresAt"}}, list),
		api.JSON(api.Op{ID: "get_agent", Verb: "get", Method: get, Path: agentPath, Help: "Show an agent"}, show),
		api.JSON(api.Op{ID: "rotate_agent", Verb: "rotate", Method: post, Path: agentPath + "/rotate",
			Help: "Give an agent a new token, and end the old one"}, rotate),
		api.Empty(api.Op{ID: "delete_agent", Verb: "delete", Method: remove, Path: agentPath,
			Help: "Delete an agent and its grants", Description: "What it created stays, and so does its audit trail."}, deleteAgent),

		api.JSON(api.Op{ID: "grant_agent", Verb: "grant", Method: put, Path: grantPath, Help: "Let an agent view or edit a resource"}, grant),
		api.JSON(api.Op{ID: "revoke_agent_grant", Verb: "revoke", Method: remove, Path: grantPath, Help: "End an agent's direct grant"}, revoke),
		api.JSON(api.Op{ID: "list_agent_grants", Verb: "grants", Method: get, Path: agentPath + "/grants",
			Help: "List what an agent reaches", Columns: []string{"kind", "resource", "role", "spaceId"}}, listGrants),

		api.JSON(api.Op{ID: "open_conversation", Verb: "open-conversation", Method: post, Path: conversationsPath, Status: http.StatusCreated,
			Help:        "Open a conversation for an agent",
			Description: "Its user, and nobody else, approves the agent's dangerous calls there."}, openConversation),
		api.JSON(api.Op{ID: "list_conversations", Verb: "conversations", Method: get, Path: conversationsPath,
			Help: "List an agent's conversations", Columns: []string{"id", "user", "public", "createdAt"}}, listConversations),
		api.JSON(api.Op{ID: "update_conversation", Verb: "update-conversation", Method: patch, Path: conversationPath,
			Help: "Make a conversation public or private"}, updateConversation),
		api.Empty(api.Op{ID: "close_conversation", Verb: "close-conversation", Method: remove, Path: conversationPath,
			Help: "Close a conversation"}, closeConversation),

		api.JSON(api.Op{ID: "create_space", Verb: "create-space", Method: post, Path: spacesPath, Status: http.StatusCreated,
			Help: "Create a Space, to share resources among agents"}, createSpace),
		api.JSON(api.Op{ID: "list_spaces", Verb: "spaces", Method: get, Path: spacesPath,
			Help: "List your Spaces", Columns: []string{"id", "name", "createdAt"}}, listSpaces),
		api.JSON(api.Op{ID: "get_space", Verb: "get-space", Method: get, Path: spacePath, Help: "Show a Space's resources and agents"}, showSpace),
		api.Empty(api.Op{ID: "delete_space", Verb: "delete-space", Method: remove, Path: spacePath,
			Help: "Delete a Space; its resources stay"}, deleteSpace),
		api.Empty(api.Op{ID: "add_space_resource", Verb: "add-resource", Method: put, Path: spaceResourcePath,
			Help: "Put a resource in a Space"}, addResource),
		api.Empty(api.Op{ID: "remove_space_resource", Verb: "remove-resource", Method: remove, Path: spaceResourcePath,
			Help: "Take a resource out of a Space"}, removeResource),
		api.Empty(api.Op{ID: "add_space_agent", Verb: "join", Method: put, Path: spaceAgentPath,
			Help: "Let an agent view or edit all that is in a Space"}, join),
		api.Empty(api.Op{ID: "remove_space_agent", Verb: "leave", Method: remove, Path: spaceAgentPath,
			Help: "Take an agent out of a Space"}, leave),

		api.JSON(api.Op{ID: "list_apps", Verb: "apps", Method: get, Path: appsPath,
			Help: "List the Apps, and where agents may create", Columns: []string{"kind", "state", "creation"}}, listApps),
		api.JSON(api.Op{ID: "update_app", Verb: "update-app", Method: patch, Path: appsPath + "/{kind}",
			Help:        "Turn an App, or agents' creating in it, on or off",
			Description: "Either stops agents from creating there. Their grants still hold."}, updateApp),
		api.JSON(api.Op{ID: "enable_office_apps", Verb: "enable-apps", Method: post, Path: appsPath + "/enable",
			Help: "Enable Apps", Description: "Where the owner has turned creation off, it stays off."}, enableApps),
	}}
}

// checkLimit refuses a change after which query counts more than limit things.
func checkLimit(tx *store.Tx, limit int, things, query string, key int64) error {
	count, err := store.Value[int](tx, query, key)
	if err == nil && count > limit {
		return fault.New(fault.Conflict, "limit_reached", "the limit is %d %s", limit, things).Hint("remove one first")
	}
	return err
}

// addNamed adds an agent or a Space, whose tables share these columns, and returns its ID.
func addNamed(c *api.Call, table string, limit int, name string) (string, error) {
	name, err := field.Line("name", name)
	if err != nil {
		return "", err
	}
	// A name can stand in a path, in the place of an ID.
	if name == "." || name == ".." || strings.ContainsAny(name, `/\`) {
		return "", fault.Invalidf("a name cannot hold a slash, or be only dots")
	}
	id, err := store.Value[string](c.Tx, "INSERT INTO "+table+" (id, user, name, created_at) VALUES (?, ?, ?, ?) ON CONFLICT (user, name) DO NOTHING RETURNING id",
		store.NewID(), c.Caller.User.Key, name, c.Tx.Now())
	if err != nil {
		return "", store.OrElse(err, fault.New(fault.Conflict, "name_taken", "the name %q is taken", name).Hint("choose another name"))
	}
	return id, checkLimit(c.Tx, limit, table, "SELECT count(*) FROM "+table+" WHERE user = ?", c.Caller.User.Key)
}
