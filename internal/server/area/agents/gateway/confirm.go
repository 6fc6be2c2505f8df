package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/approval"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/api/dispatch"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const (
	// Kind is the kind of the approvals that hold a paused call.
	Kind = "action"
	// confirmTimeout is how long a call waits for its user.
	confirmTimeout = 15 * time.Minute
)

// pausedCall is the payload of such an approval.
type pausedCall struct {
	Call        ActionCall `json:"call"`
	Fingerprint string     `json:"fingerprint"`
	Trace       string     `json:"trace"`
	// Token is the ID of the credential that made the call. Revoking it ends the call.
	Token string `json:"token"`
	// Seen is a digest of the resource as it was shown to the user.
	Seen string `json:"seen"`
}

// pause asks the user with this key to approve the call.
func (c *call) pause(ctx context.Context, tx *store.Tx, user int64) error {
	resource, err := c.inspect(ctx, tx)
	if err != nil {
		return err
	}
	intent := ActionCall{ID: c.ID, TaskID: c.TaskID, ConversationID: c.ConversationID, Action: c.Action, Arguments: c.Arguments}
	// Escaping would make the arguments grow, perhaps past their limit.
	var payload bytes.Buffer
	encoder := json.NewEncoder(&payload)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(pausedCall{intent, c.fingerprint, c.outcome.TraceID, c.caller.Token.ID, idempotency.Fingerprint(string(resource))}); err != nil {
		return err
	}
	asked, err := approval.Request(tx, approval.Approval{
		User: user, Kind: Kind, Requester: approval.Requester{ID: c.caller.Agent.ID, Name: c.caller.Agent.Name}, Reference: c.ID,
		Title:   c.flat.Help,
		Summary: fmt.Sprintf("%s asks to call %s on %s", c.caller.Agent.Name, c.flat.Gateway.Name, c.target(gjson.ParseBytes(resource))),
		Diff:    c.describe(resource), Payload: payload.Bytes(), ExpiresAt: tx.Now().Add(confirmTimeout),
	})
	c.outcome.Status = waiting
	c.outcome.Confirmation = &ActionConfirmation{ID: asked.ID, Title: asked.Title, Summary: asked.Summary, ExpiresAt: asked.ExpiresAt}
	return err
}

// target names the resource, and each part of it that the arguments pick by ID.
func (c *call) target(resource gjson.Result) string {
	text := fmt.Sprintf("%.100q", cmp.Or(nameOf(resource), c.resource()))
	for argument, id := range gjson.ParseBytes(c.arguments).ForEach {
		part, isID := strings.CutSuffix(argument.Str, "Id")
		if isID && id.Str != "" && argument.Str != c.flat.Gateway.Resource && !strings.HasPrefix(part, "expected") {
			text += fmt.Sprintf(", %s %.100q", part, cmp.Or(nameWithin(resource, id.Str), id.Str))
		}
	}
	return text
}

func nameOf(thing gjson.Result) string {
	return cmp.Or(thing.Get("name").Str, thing.Get("title").Str, thing.Get("text").Str)
}

// nameWithin finds the name of the object with this ID, at any depth.
func nameWithin(value gjson.Result, id string) string {
	if value.Type != gjson.JSON {
		return ""
	}
	for key, member := range value.ForEach {
		if key.Str == "id" && member.Str == id {
			return nameOf(value)
		}
		if name := nameWithin(member, id); name != "" {
			return name
		}
	}
	return ""
}

func (c *call) describe(resource json.RawMessage) string {
	text := "Arguments:\n" + gjson.GetBytes(c.arguments, "@pretty").Raw + "\nAs it is now:\n" + gjson.GetBytes(resource, "@pretty").Raw
	if c.Reason != "" {
		text += fmt.Sprintf("\nThe agent's reason: %.1000q\n", c.Reason)
	}
	return text
}

// inspect reads the call's resource, as the agent, with the read that its
// definition names.
func (c *call) inspect(ctx context.Context, tx *store.Tx) (json.RawMessage, error) {
	action, err := c.backend.Actions.Action(c.flat.Gateway.Confirm)
	if err != nil {
		return nil, err
	}
	read, err := action.Flat() // Flats, which the manifest needs, refuses a read with no Gateway.
	if err != nil {
		return nil, err
	}
	var in registry.Input
	for name, field := range read.Arguments {
		if name == read.Gateway.Resource {
			name = c.flat.Gateway.Resource
		} else if !field.Required {
			continue
		}
		if err := in.Set(field, json.RawMessage(gjson.GetBytes(c.arguments, name).Raw)); err != nil {
			return nil, fmt.Errorf("%s cannot confirm %s: %w", read.ID, c.flat.ID, err)
		}
	}
	return dispatch.Run(ctx, c.backend, tx, dispatch.Request{Action: read.Action, Input: in, Caller: c.caller})
}

// Resume is approve without the envelope: it returns the reply, or the refusal.
func Resume(c *api.Call, id string) (reply json.RawMessage, refusal *api.Problem, err error) {
	result, err := approve(c, id)
	if result.Error != nil {
		refusal = &api.Problem{Code: result.Error.Code, Message: result.Error.Message}
	}
	return result.Result, refusal, err
}

// Cancel is reject without its result.
func Cancel(c *api.Call, id string) error {
	_, err := reject(c, id)
	return err
}

// approve resumes a call that waits for the caller. A call that is then refused
// is a result, not an error: its approval is used up. After an error, it still waits.
func approve(c *api.Call, id string) (ActionResult, error) {
	return decide(c, id, func(resumed *call, asked approval.Approval, p pausedCall) error {
		if _, err := approval.Approve(c.Tx, asked.User, id, c.Caller.Fresh(c.Tx.Now())); err != nil {
			return err
		}
		if _, err := approval.Use(c.Tx, asked.User, id); err != nil {
			return err
		}
		return resumed.resume(c.Context, c.Tx, p)
	})
}

// reject ends a call that waits for the caller.
func reject(c *api.Call, id string) (ActionResult, error) {
	return decide(c, id, func(resumed *call, asked approval.Approval, _ pausedCall) error {
		resumed.outcome.Status = rejected
		_, err := approval.Reject(c.Tx, asked.User, id)
		return err
	})
}

// decide loads a paused call, lets act end it, and completes its records.
func decide(c *api.Call, id string, act func(resumed *call, asked approval.Approval, p pausedCall) error) (ActionResult, error) {
	asked, err := approval.Get(c.Tx, c.Caller.User.Key, id)
	switch {
	case err != nil:
		return ActionResult{}, err
	case asked.Kind != Kind:
		return ActionResult{}, approval.Missing()
	case asked.State == approval.Expired:
		return ActionResult{}, errExpired()
	case asked.State != approval.Pending:
		return ActionResult{}, fault.New(fault.Conflict, codeResolved, "the call has already been approved or rejected").With("state", asked.State)
	}
	var p pausedCall
	if err := json.Unmarshal(asked.Payload, &p); err != nil {
		return ActionResult{}, err
	}
	resumed := &call{ActionCall: p.Call, backend: c.Backend(), outcome: ActionOutcome{TraceID: p.Trace}}
	if err := resumed.recordOutcome(c.Tx, act(resumed, asked, p)); errors.Is(err, context.DeadlineExceeded) {
		return ActionResult{}, fault.New(fault.Unavailable, codeTimeout, "%s", errorOf(err).Message).Hint("approve it again")
	} else if err != nil {
		return ActionResult{}, err
	}
	if err := completeEntry(c.Tx, id, c.Caller.User.Name, resumed.outcome); err != nil {
		return ActionResult{}, err
	}
	return resumed.result(), save(c.Tx, scopeOf(asked.Requester.ID, p.Call.ConversationID), p.Call.ID, p.Fingerprint, resumed.outcome)
}

// resume runs a paused call. It keeps only the action and arguments from the time of
// the pause, and checks the agent, its conversation and its grants again.
func (c *call) resume(ctx context.Context, tx *store.Tx, p pausedCall) (err error) {
	if c.caller, err = auth.Resume(tx, p.Token); err != nil {
		return err
	}
	if err := c.caller.Through(auth.API); err != nil {
		return err
	}
	if err := c.resolve(); err != nil {
		return err
	}
	if err := c.gate(tx); err != nil {
		return err
	}
	if _, err := c.setting(tx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.flat.Gateway.Timeout())
	defer cancel()
	if c.flat.Gateway.Drift == registry.DriftStrict {
		resource, err := c.inspect(ctx, tx)
		if err != nil {
			return err
		}
		if idempotency.Fingerprint(string(resource)) != p.Seen {
			return fault.New(fault.Conflict, "drift", "the resource has changed since the approval was asked for").
				Hint("read it again, then make a new call")
		}
	}
	c.outcome.Status = succeeded
	c.outcome.Result, err = c.invoke(ctx, tx, false)
	return err
}

func errExpired() error {
	return fault.New(fault.Conflict, codeExpired, "the call was not approved within %.0f minutes", confirmTimeout.Minutes()).
		Hint("the agent has to call again, with a new id")
}
