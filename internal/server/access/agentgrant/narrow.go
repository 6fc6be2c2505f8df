package agentgrant

import (
	"encoding/json"
	"time"

	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// narrowed is the scope of the records, one for each agent, of when it last lost
// some access. Such a record outlasts every result that was remembered before it.
const narrowed = "narrowed"

// Narrow notes that the agents whose keys query selects are losing some access.
func Narrow(tx *store.Tx, query string, args ...any) error {
	ids, err := store.All(tx, store.Column[string], "SELECT id FROM agents WHERE key IN ("+query+")", args...)
	if err != nil {
		return err
	}
	now, err := json.Marshal(tx.Now())
	for i := 0; err == nil && i < len(ids); i++ {
		err = idempotency.Save(tx, narrowed, ids[i], idempotency.Record{Result: now})
	}
	return err
}

// NarrowedSince reports whether the agent with this ID has lost any access since then.
func NarrowedSince(tx *store.Tx, id string, then time.Time) (bool, error) {
	record, found, err := idempotency.Find(tx, narrowed, id)
	if !found {
		return false, err
	}
	var at time.Time
	err = json.Unmarshal(record.Result, &at)
	return !at.Before(then), err
}
