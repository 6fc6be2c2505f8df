package agentgrant

import (
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Setting describes the conversation that a call is made in.
type Setting struct {
	Public bool
	// TriggeringUser is the key of the user whom the agent answers. Only they
	// approve or reject its calls there.
	TriggeringUser int64
}

// Conversation returns one of the agent's conversations as it stands now. An empty
// ID means the private one with its owner.
func Conversation(tx *store.Tx, agent *auth.Agent, id string) (Setting, error) {
	if id == "" {
		return Setting{TriggeringUser: agent.User}, nil
	}
	setting, err := store.One(tx, func(s *Setting) []any { return []any{&s.Public, &s.TriggeringUser} },
		"SELECT c.public, c.user FROM conversations c JOIN users u ON u.key = c.user WHERE c.id = ? AND c.agent = ? AND NOT u.disabled", id, agent.Key)
	return setting, store.OrElse(err, fault.New(fault.Forbidden, "not_a_member", "the agent is in no conversation with the ID %.100q", id).
		Hint("leave the conversation out to use the private one with its owner"))
}
