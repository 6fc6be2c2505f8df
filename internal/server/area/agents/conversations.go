package agents

import (
	"cmp"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Conversation is a place where an agent answers one user.
type Conversation struct {
	ID        string    `json:"id" doc:"The conversationId of the agent's calls there"`
	User      string    `json:"user" doc:"The name of the triggering user"`
	Public    bool      `json:"public"`
	CreatedAt time.Time `json:"createdAt"`
}

const selectConversations = "SELECT c.id, u.name, c.public, c.created_at FROM conversations c JOIN users u ON u.key = c.user WHERE c.agent = ? AND "

func (v *Conversation) fields() []any { return []any{&v.ID, &v.User, &v.Public, &v.CreatedAt} }

// ConversationRef names a conversation of one of the caller's agents.
type ConversationRef struct {
	AgentRef
	Conversation string `path:"conversation" maxLength:"100" doc:"The conversation's ID" example:"c4kq7zm2xw5hrb3n"`
}

func (r ConversationRef) conversation(c *api.Call) (Conversation, error) {
	found, err := r.agent(c)
	if err != nil {
		return Conversation{}, err
	}
	conversation, err := store.One(c.Tx, (*Conversation).fields, selectConversations+"c.id = ?", found.Key, r.Conversation)
	return conversation, store.OrElse(err, fault.Missing("the agent has no conversation with the ID %q", r.Conversation))
}

func openConversation(c *api.Call, in *struct {
	AgentRef
	Body struct {
		User   string `json:"user,omitempty" maxLength:"100" doc:"The name of the user whom it answers; default: you"`
		Public bool   `json:"public,omitempty" doc:"Refuse writes there, and most reads" example:"true"`
	}
}) (opened Conversation, err error) {
	found, err := in.agent(c)
	if err != nil {
		return opened, err
	}
	id := store.NewID()
	err = c.Tx.ExecOr(fault.Missing("no user is named %q", in.Body.User),
		"INSERT INTO conversations (id, agent, user, public, created_at) SELECT ?, ?, key, ?, ? FROM users WHERE name = ? AND NOT disabled",
		id, found.Key, in.Body.Public, c.Tx.Now(), cmp.Or(field.Canonical(in.Body.User), c.Caller.User.Name))
	if err != nil {
		return opened, err
	}
	if err := checkLimit(c.Tx, maxConversations, "conversations for an agent", "SELECT count(*) FROM conversations WHERE agent = ?", found.Key); err != nil {
		return opened, err
	}
	return ConversationRef{in.AgentRef, id}.conversation(c)
}

func listConversations(c *api.Call, in *struct {
	AgentRef
	api.Paging
}) (page api.Page[Conversation], err error) {
	found, err := in.agent(c)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[Conversation, string, Conversation]{
		Fetch: func(after string, limit int) ([]Conversation, error) {
			return store.All(c.Tx, (*Conversation).fields, selectConversations+"c.id > ? ORDER BY c.id LIMIT ?", found.Key, after, limit)
		},
		Key:  func(v Conversation) string { return v.ID },
		Item: api.Same[Conversation],
	})
}

func updateConversation(c *api.Call, in *struct {
	ConversationRef
	Body struct {
		Public bool `json:"public" doc:"Refuse writes there, and most reads" example:"true"`
	}
}) (Conversation, error) {
	found, err := in.conversation(c)
	if err != nil {
		return found, err
	}
	found.Public = in.Body.Public
	return found, c.Tx.Exec("UPDATE conversations SET public = ? WHERE id = ?", found.Public, found.ID)
}

func closeConversation(c *api.Call, in *ConversationRef) error {
	found, err := in.conversation(c)
	if err != nil {
		return err
	}
	return c.Tx.Exec("DELETE FROM conversations WHERE id = ?", found.ID)
}
