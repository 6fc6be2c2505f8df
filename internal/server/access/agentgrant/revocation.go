package agentgrant

import (
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// RecordRevocation notes that the agents whose keys query selects are losing a
// grant or a role now.
func RecordRevocation(tx *store.Tx, query string, args ...any) error {
	return tx.Exec("UPDATE agents SET last_revocation = ? WHERE key IN ("+query+")", append([]any{tx.Now()}, args...)...)
}

// RevokedSince reports whether the agent with this key has lost a grant or a
// role at or after the given time.
func RevokedSince(tx *store.Tx, agent int64, since time.Time) (bool, error) {
	return store.Value[bool](tx, "SELECT EXISTS (SELECT 1 FROM agents WHERE key = ? AND last_revocation >= ?)", agent, since)
}
