// Package approval stores approval records: a change that an automation token or
// an agent has requested, and the user's decision on it.
//
// A request never changes, so a decision covers only what the user saw. An
// approval is used at most once, in the transaction of its effect, and never
// after it has expired. Its diff and payload cannot be read from the moment
// that it is rejected, used or expired.
package approval

import (
	"encoding/json"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// State is the status of an approval.
type State string

// The states. The last three are final.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Rejected State = "rejected"
	Used     State = "used"
	Expired  State = "expired"
)

// Requester identifies who made a request. When ID is a token's, revoking it deletes its requests.
type Requester struct {
	ID   string
	Name string
}

// Approval is one request. Request sets Key, ID, State and every time except ExpiresAt.
type Approval struct {
	Key int64
	ID  string
	// User is the key of the only user who may decide.
	User int64
	// Kind names the format of Payload, such as "document".
	Kind      string
	Requester Requester
	// Reference is the requester's own name for the operation, such as its
	// idempotency key. It outlives Payload, and the user is not shown it.
	Reference string
	// Title and Summary are one line each. They are kept, so they hold no content.
	Title   string
	Summary string
	// NeedsFresh means that the user must have signed in recently to approve.
	NeedsFresh bool
	// Diff is what the user reads, and Payload what is then carried out. Both are
	// empty in a final state and in a List.
	Diff    string
	Payload json.RawMessage

	// State is as of the transaction that read it.
	State     State
	CreatedAt time.Time
	ExpiresAt time.Time
	DecidedAt *time.Time
}

// Open reports whether a can still take effect.
func (a Approval) Open() bool { return a.State == Pending || a.State == Approved }

// isOpen is the condition of the index approvals_open.
const isOpen = "state IN ('pending', 'approved')"

// selectApprovals takes the time as its first value.
const selectApprovals = `SELECT key, id, user, kind, requester, requester_name, reference, title, summary, needs_fresh,
	iif(` + isOpen + ` AND expires_at <= ?, 'expired', state) AS current, created_at, expires_at, decided_at FROM approvals WHERE `

func fields(a *Approval) []any {
	return []any{&a.Key, &a.ID, &a.User, &a.Kind, &a.Requester.ID, &a.Requester.Name, &a.Reference, &a.Title, &a.Summary,
		&a.NeedsFresh, &a.State, &a.CreatedAt, &a.ExpiresAt, &a.DecidedAt}
}

// Get returns one of a user's approvals. Whoever acts for a requester must also
// check Kind and Requester, and answer with Missing when they differ.
func Get(tx *store.Tx, user int64, id string) (Approval, error) {
	a, err := store.One(tx, fields, selectApprovals+"id = ? AND user = ?", tx.Now(), id, user)
	if err != nil || !a.Open() {
		return a, store.OrElse(err, Missing())
	}
	content, err := store.One(tx, func(c *[2]string) []any { return []any{&c[0], &c[1]} },
		"SELECT diff, payload FROM approval_contents WHERE approval = ?", a.Key)
	a.Diff, a.Payload = content[0], json.RawMessage(content[1])
	return a, err
}

// Missing is the error for an approval that does not exist, or is someone else's.
func Missing() error { return fault.Missing("there is no such request for approval") }

// List returns up to limit of a user's approvals, newest first, without their
// content. A nonzero before keeps only smaller Keys, and a nonempty state keeps
// only that state.
func List(tx *store.Tx, user int64, state State, before int64, limit int) ([]Approval, error) {
	where := store.Cond("user = ?", tx.Now(), user)
	if before != 0 {
		where = where.And("key < ?", before)
	}
	if state != "" {
		where = where.And("current = ?", state)
	}
	return store.All(tx, fields, selectApprovals+where.SQL+" ORDER BY key DESC LIMIT ?", where.With(limit)...)
}
