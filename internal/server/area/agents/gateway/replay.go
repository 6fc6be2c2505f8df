package gateway

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// keptUnit is how much of a read's result is always kept for a retry.
const keptUnit = 16 << 10

// mayKeep draws on the agent's allowance for larger results: 128 MiB, then one unit
// a second. Records are in nobody's quota, and reading again harms nothing.
func (c *call) mayKeep() bool {
	allowance := api.Rate{Of: "units of kept results", Burst: 8192, Every: time.Second}
	for left := len(c.outcome.Result) - keptUnit; left > 0; left -= keptUnit {
		if !c.backend.Allows(allowance, c.caller.Agent.ID, *c.outcome.CompletedAt) {
			return false
		}
	}
	return true
}

func scopeOf(agentID, conversationID string) string { return "agent/" + agentID + "/" + conversationID }

func (c *call) scope() string { return scopeOf(c.caller.Agent.ID, c.ConversationID) }

// claim refuses an ID that stands for another intent, and replays the outcome of
// this one. A dry run neither takes an ID nor replays what a real call did.
func (c *call) claim(tx *store.Tx) error {
	record, found, err := idempotency.Find(tx, c.scope(), c.ID)
	switch {
	case err != nil:
		return err
	case found && record.Fingerprint != c.fingerprint:
		return fault.New(fault.Conflict, codeReused, "this id was used for a call with another action or other arguments").
			Hint("repeat that call exactly, or give this one an id of its own")
	case !found || c.DryRun:
		c.claimed = !c.DryRun
		return nil
	}
	var kept ActionOutcome
	if err := json.Unmarshal(record.Result, &kept); err != nil || kept.Status == "" {
		return err
	}
	switch withheld, err := c.withholds(tx, kept); {
	case err != nil:
		return err
	case withheld && !c.flat.Mutates:
		c.claimed = true // It is read again, with what the agent has now.
		return nil
	case withheld:
		kept.Result = project(kept.Result, false)
	}
	c.outcome, c.replayed = kept, true
	if kept.Status == waiting && !tx.Now().Before(kept.Confirmation.ExpiresAt) {
		c.fail(errExpired())
		c.outcome.CompletedAt = &kept.Confirmation.ExpiresAt
	}
	return nil
}

// withholds reports whether a kept result may hold what the agent, in this
// conversation, could no longer be shown.
func (c *call) withholds(tx *store.Tx, kept ActionOutcome) (bool, error) {
	if kept.Status != succeeded {
		return false, nil
	}
	if _, err := c.setting(tx); err != nil {
		return refused(err)
	}
	if lost, err := agentgrant.RevokedSince(tx, c.caller.Agent.Key, *kept.CompletedAt); err != nil || !lost {
		return false, err
	}
	home, err := c.backend.HomeOf(tx, c.caller)
	if err != nil {
		return false, err
	}
	// What was lost is something else, if it still edits the resource of this call.
	id := cmp.Or(c.resource(), gjson.GetBytes(kept.Result, "id").Str)
	return refused(agentgrant.Require(home, c.family(), id, agentgrant.Editor))
}

func refused(err error) (bool, error) {
	if final(err) {
		return true, nil
	}
	return false, err
}

// record returns what writes the call's audit row and its idempotency record.
func (c *call) record() func(*store.Tx) error {
	entry, kept := c.entry(), c.outcome
	if !c.claimed {
		return entry.insert
	}
	scope, id, fingerprint, read := c.scope(), c.ID, c.fingerprint, !c.flat.Mutates
	if read && !c.mayKeep() {
		kept = ActionOutcome{}
	}
	return func(tx *store.Tx) error {
		// Another process may have taken a read's ID since, and then keeps it.
		if err := save(tx, scope, id, fingerprint, kept); err != nil && (!read || !fault.Is(err, fault.Conflict)) {
			return err
		}
		return entry.insert(tx)
	}
}

func save(tx *store.Tx, scope, id, fingerprint string, outcome ActionOutcome) error {
	result, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	return idempotency.Save(tx, scope, id, idempotency.Record{Fingerprint: fingerprint, Result: result})
}
