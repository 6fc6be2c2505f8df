package servertest

import (
	"maps"
	"net/http"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// Agent is an agent, with a client that holds its token.
type Agent struct {
	Client
	ID string
	// Conversation is sent with every call. Empty is the private one with its owner.
	Conversation string

	owner Client
}

// Agent creates an agent of the client's user, with no grants.
func (c Client) Agent(name string) Agent {
	c.t.Helper()
	created := c.Do(http.MethodPost, "/api/v1/agents", JSON{"name": name}).Want(http.StatusCreated)
	return Agent{Client: c.As(created.Text("token")), ID: created.Text("id"), owner: c}
}

// Grant gives the agent the role viewer or editor on a resource of the family kind.
func (a Agent) Grant(kind, id, role string) Agent {
	a.t.Helper()
	a.owner.Do(http.MethodPut, "/api/v1/agents/"+a.ID+"/grants/"+kind+"/"+id, JSON{"role": role}).Want(http.StatusOK)
	return a
}

// Revoke ends a grant.
func (a Agent) Revoke(kind, id string) {
	a.t.Helper()
	a.owner.Do(http.MethodDelete, "/api/v1/agents/"+a.ID+"/grants/"+kind+"/"+id, nil).Want(http.StatusOK)
}

// In returns the agent in a new conversation, which is created with wanted as the request body.
func (a Agent) In(wanted JSON) Agent {
	a.t.Helper()
	a.Conversation = a.owner.Do(http.MethodPost, "/api/v1/agents/"+a.ID+"/conversations", wanted).Want(http.StatusCreated).Text("id")
	return a
}

// Call calls an action through the gateway under a new call ID, and returns the
// envelope. more adds to the call or overrides it, as JSON{"dryRun": true} does.
func (a Agent) Call(action string, arguments JSON, more ...JSON) Reply {
	a.t.Helper()
	call := JSON{"id": store.NewID(), "action": action, "arguments": arguments, "conversationId": nil}
	if a.Conversation != "" {
		call["conversationId"] = a.Conversation
	}
	for _, fields := range more {
		maps.Copy(call, fields)
	}
	return a.Do(http.MethodPost, "/api/v1/actions/call", call).Want(http.StatusOK)
}

// Approve approves a gateway call, whose reply must say that it requires confirmation.
func (c Client) Approve(paused Reply) Reply {
	c.t.Helper()
	paused.Has("status", "requires_confirmation")
	return c.Do(http.MethodPost, "/api/v1/actions/confirm/"+paused.Text("confirmation.confirmationId"), nil, "Content-Type", "application/json")
}
