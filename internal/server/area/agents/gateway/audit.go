package gateway

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// auditRetention is how long a row is kept.
const auditRetention = 90 * 24 * time.Hour

// AuditEntry is the record of one call.
type AuditEntry struct {
	TraceID        string          `json:"traceId"`
	OwnerID        string          `json:"ownerId"`
	AgentID        string          `json:"agentId"`
	AgentName      string          `json:"agentName"`
	ConversationID string          `json:"conversationId,omitempty"`
	CallID         string          `json:"callId"`
	Action         string          `json:"action" doc:"The name that the caller used"`
	SubAction      string          `json:"subAction,omitempty" doc:"Only for an umbrella call"`
	Resolved       string          `json:"flatActionResolved,omitempty" doc:"Only for an umbrella call"`
	Scope          string          `json:"permissionScope,omitempty"`
	ResourceKind   string          `json:"resourceKind,omitempty"`
	ResourceID     string          `json:"resourceId,omitempty"`
	DryRun         bool            `json:"dryRun"`
	Status         Status          `json:"status" enum:"success,error,requires_confirmation,cancelled,expired"`
	ErrorCode      string          `json:"errorCode,omitempty"`
	ConfirmationID string          `json:"confirmationId,omitempty"`
	DecidedBy      string          `json:"decidedBy,omitempty" doc:"The user who approved or rejected it"`
	Arguments      json.RawMessage `json:"arguments" doc:"IDs and versions; every other value is [redacted]"`
	Result         json.RawMessage `json:"result" doc:"Only its IDs and versions"`
	At             time.Time       `json:"at"`
	CompletedAt    *time.Time      `json:"completedAt,omitempty"`

	key, owner int64
}

const entryColumns = `trace, agent, agent_name, conversation, call, action, sub_action, resolved, scope, resource_kind, resource,
	dry_run, status, code, confirmation, decided_by, arguments, result, at, completed_at`

func (e *AuditEntry) fields() []any {
	return []any{&e.key, &e.TraceID, &e.AgentID, &e.AgentName, &e.ConversationID, &e.CallID, &e.Action, &e.SubAction, &e.Resolved, &e.Scope,
		&e.ResourceKind, &e.ResourceID, &e.DryRun, &e.Status, &e.ErrorCode, &e.ConfirmationID, &e.DecidedBy,
		store.JSON(&e.Arguments), store.JSON(&e.Result), &e.At, &e.CompletedAt}
}

// entry describes the call as far as it got. Arguments that failed validation are
// left out whole, since even their names could be anything.
func (c *call) entry() AuditEntry {
	e := AuditEntry{
		owner: c.caller.Agent.User, TraceID: c.outcome.TraceID, AgentID: c.caller.Agent.ID, AgentName: c.caller.Agent.Name,
		ConversationID: identifier(c.ConversationID), CallID: truncate(c.ID), Action: identifier(c.Action), SubAction: c.subAction,
		DryRun: c.DryRun, Status: c.outcome.Status, ErrorCode: c.outcome.code(), CompletedAt: c.outcome.CompletedAt,
		Arguments: keepIDs(nil, true), Result: keepIDs(c.outcome.Result, false),
	}
	if c.outcome.Confirmation != nil {
		e.ConfirmationID = c.outcome.Confirmation.ID
	}
	if c.flat != nil {
		e.Scope, e.ResourceKind = c.flat.Gateway.Scope, c.family()
	}
	if c.subAction != "" {
		e.Resolved = c.flat.Gateway.Name
	}
	if c.fingerprint != "" {
		e.Arguments, e.ResourceID = keepIDs(c.arguments, true), onlyID(c.resource())
		if c.flat.Gateway.Creates {
			e.ResourceID = cmp.Or(gjson.GetBytes(e.Result, "id").Str, e.ResourceID)
		}
	}
	return e
}

// resource returns the ID that the arguments give for what the action works on, if any.
func (c *call) resource() string {
	if c.flat.Gateway.Resource == "" {
		return ""
	}
	return gjson.GetBytes(c.arguments, c.flat.Gateway.Resource).Str
}

func (o ActionOutcome) code() string {
	if o.Error == nil {
		return ""
	}
	return o.Error.Code
}

const redacted = "[redacted]"

// keepIDs keeps the members of an object that are IDs or versions, by name and by
// form. With names set, the others stay too, without their values.
func keepIDs(object json.RawMessage, names bool) json.RawMessage {
	kept := map[string]json.RawMessage{}
	for key, value := range gjson.ParseBytes(object).ForEach {
		if identifies(key.Str, value) {
			kept[key.Str] = json.RawMessage(value.Raw)
		} else if names {
			kept[key.Str] = json.RawMessage(`"` + redacted + `"`)
		}
	}
	projection, _ := json.Marshal(kept) // its values were parsed as JSON
	return projection
}

func identifies(name string, value gjson.Result) bool {
	switch name {
	case "version", "revision", "expectedVersion", "expectedRevision":
		return value.Type == gjson.Number && len(value.Raw) <= 20 || value.Type == gjson.String && identifier(value.Str) == value.Str
	}
	named := name == "id" || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "_id")
	return named && value.Type == gjson.String && onlyID(value.Str) == value.Str
}

// onlyID redacts all but what has the form of store.NewID, perhaps with an
// occurrence's start after it. A calendar's name can stand in the place of its ID.
func onlyID(text string) string {
	id, start, _ := strings.Cut(text, "_")
	if text != "" && (len(id) != 16 || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" || strings.Trim(start, "0123456789T") != "") {
		return redacted
	}
	return identifier(text)
}

// identifier redacts text that does not have the form of an ID or an action's name.
func identifier(text string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if len(text) > 64 || strings.Trim(text, alphabet) != "" {
		return redacted
	}
	return text
}

// insert adds nothing for an owner who has been deleted since the call.
func (e AuditEntry) insert(tx *store.Tx) error {
	return tx.Exec("INSERT INTO audit (user, "+entryColumns+") SELECT key, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM users WHERE key = ?",
		e.TraceID, e.AgentID, e.AgentName, e.ConversationID, e.CallID, e.Action, e.SubAction, e.Resolved, e.Scope, e.ResourceKind, e.ResourceID, e.DryRun,
		string(e.Status), e.ErrorCode, e.ConfirmationID, e.DecidedBy, string(e.Arguments), string(e.Result), cmp.Or(e.CompletedAt, new(tx.Now())), e.CompletedAt, e.owner)
}

// completeEntry adds to a paused call's row how it ended.
func completeEntry(tx *store.Tx, confirmation, decidedBy string, o ActionOutcome) error {
	return tx.Exec("UPDATE audit SET status = ?, code = ?, decided_by = ?, result = ?, completed_at = ? WHERE confirmation = ? AND confirmation != ''",
		o.Status, o.code(), decidedBy, string(keepIDs(o.Result, false)), tx.Now(), confirmation)
}

func listAudit(c *api.Call, in *struct {
	Agent string `query:"agent" maxLength:"200" doc:"Only this agent's, by name or ID"`
	api.Paging
}) (page api.Page[AuditEntry], err error) {
	where := store.Cond("user = ?", c.Caller.User.Key)
	if in.Agent != "" {
		id, err := auditedAgent(c, in.Agent)
		if err != nil {
			return page, err
		}
		where = where.And("agent = ?", id)
	}
	return api.List(c, in.Paging, api.Keyset[AuditEntry, int64, AuditEntry]{
		Fetch: func(before int64, limit int) ([]AuditEntry, error) {
			return store.All(c.Tx, (*AuditEntry).fields, "SELECT key, "+entryColumns+" FROM audit WHERE "+where.SQL+" AND key < ? ORDER BY key DESC LIMIT ?",
				where.With(cmp.Or(before, math.MaxInt64), limit)...)
		},
		Key: func(e AuditEntry) int64 { return e.key },
		Item: func(e AuditEntry) AuditEntry {
			if e.OwnerID = c.Caller.User.ID; e.Status == waiting && c.Tx.Now().Sub(e.At) >= confirmTimeout {
				e.Status = expired
			}
			return e
		},
	})
}

// auditedAgent finds the ID of a deleted agent too, while it has rows.
func auditedAgent(c *api.Call, name string) (string, error) {
	found, missing := agentgrant.Owned(c.Tx, c.Caller.User.Key, name)
	if !fault.Is(missing, fault.NotFound) {
		return found.ID, missing
	}
	id, err := store.Value[string](c.Tx, "SELECT agent FROM audit WHERE user = ?1 AND ?2 IN (agent, agent_name) ORDER BY key DESC LIMIT 1", c.Caller.User.Key, name)
	return id, store.OrElse(err, missing)
}

// Prune forgets the audit rows that are past their retention. Keys follow time,
// so it reads no further than the first row that stays.
func Prune(tx *store.Tx) error {
	return tx.Exec("DELETE FROM audit WHERE key < coalesce((SELECT key FROM audit WHERE at > ? ORDER BY key LIMIT 1), ?)",
		tx.Now().Add(-auditRetention), int64(math.MaxInt64))
}
