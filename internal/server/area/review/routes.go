// Package review has the routes by which a user reads and decides what bots
// and agents ask to do.
//
// No agent surface, App Password or automation token reaches them. Whatever a
// requester wrote leaves with its hidden characters spelled out, so that every
// client shows all of it.
package review

import (
	"encoding/json"
	"net/http"

	"github.com/calternal/calternal/internal/server/access/approval"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// Calls holds the functions that decide requests of one Kind, each of which is an
// agent's paused call.
type Calls struct {
	Kind string
	// Resume approves the call and runs it. If the call itself fails, that is returned
	// as refusal and not as err.
	Resume func(c *api.Call, id string) (reply json.RawMessage, refusal *api.Problem, err error)
	Cancel func(c *api.Call, id string) error
}

// Area returns the routes that list, show, approve and reject requests.
func Area(calls Calls) api.Area {
	return api.Area{Name: "approvals", Help: "Decide what bots and agents ask to do", Prune: api.InTransaction(approval.Prune), Routes: []api.Route{
		api.JSON(api.Op{ID: "list_approvals", Verb: "list", Method: http.MethodGet, Path: "/api/v1/approvals",
			Help: "List requests for your approval, newest first", Columns: []string{"id", "state", "requester", "title", "expires_at"}}, list),
		api.JSON(api.Op{ID: "get_approval", Verb: "get", Method: http.MethodGet, Path: "/api/v1/approvals/{id}",
			Help:        "Read a request with its diff",
			Description: "A long diff comes in parts: follow next_offset. It is gone once the request is rejected, used or expired."}, get),
		api.RawJSON(api.Op{ID: "approve_request", Verb: "approve", Method: http.MethodPost, Path: "/api/v1/approvals/{id}/approve",
			Help:        "Allow exactly the change that a request shows, once",
			Description: "A request with needs_fresh takes a sign-in from the last 5 minutes, or --local. An agent's call runs at once."},
			api.Wire{}, calls.approve),
		api.JSON(api.Op{ID: "reject_request", Verb: "reject", Method: http.MethodPost, Path: "/api/v1/approvals/{id}/reject",
			Help: "Refuse a request, or take back an approval that is not used yet"}, calls.reject),
	}}
}

// Target names a request.
type Target struct {
	ID string `path:"id" doc:"The request's ID" example:"t4kq7zm2xw5hrb3n"`
}

func list(c *api.Call, in *struct {
	State approval.State `query:"state" enum:"pending,approved,rejected,used,expired,all" default:"pending" doc:"Which to list"`
	api.Paging
}) (api.Page[Approval], error) {
	if in.State == "all" {
		in.State = ""
	}
	return api.List(c, in.Paging, api.Keyset[approval.Approval, int64, Approval]{
		Fetch: func(before int64, limit int) ([]approval.Approval, error) {
			return approval.List(c.Tx, c.Caller.User.Key, in.State, before, limit)
		},
		Key:  func(a approval.Approval) int64 { return a.Key },
		Item: view,
	})
}

func get(c *api.Call, in *struct {
	Target
	Offset int `query:"offset" minimum:"0" doc:"The next_offset of the part before"`
}) (ApprovalDiff, error) {
	a, err := approval.Get(c.Tx, c.Caller.User.Key, in.ID)
	if err != nil || !a.Open() {
		return ApprovalDiff{Approval: view(a)}, withListHint(err)
	}
	part, next, err := diffPart(a.Diff, in.Offset)
	return ApprovalDiff{Approval: view(a), Diff: escapeHidden(part, "\n\t"), NextOffset: next}, err
}

// approve approves a request. If a resumed call fails, the failure is committed
// before it is reported, because the approval is used up and the agent must learn
// why.
func (calls Calls) approve(x *api.Exchange, in *Target) (outcome ApprovalOutcome, err error) {
	var a approval.Approval
	var result json.RawMessage
	var refusal *api.Problem
	err = x.Transact(func(c *api.Call) (err error) {
		if a, err = approval.Get(c.Tx, c.Caller.User.Key, in.ID); err != nil {
			return withListHint(err)
		}
		if a.Kind != calls.Kind {
			a, err = approval.Approve(c.Tx, c.Caller.User.Key, in.ID, c.Caller.Fresh(c.Tx.Now()))
			return err
		}
		if result, refusal, err = calls.Resume(c, in.ID); err != nil {
			return err
		}
		a, err = approval.Get(c.Tx, c.Caller.User.Key, in.ID)
		return err
	})
	if err != nil {
		return outcome, err
	}
	if refusal != nil {
		return outcome, fault.New(fault.Conflict, refusal.Code, "the call was not carried out: %s", escapeHidden(refusal.Message, "")).
			Hint("nothing was changed; the agent has to ask again")
	}
	return ApprovalOutcome{view(a), result}, nil
}

func (calls Calls) reject(c *api.Call, in *Target) (Approval, error) {
	a, err := approval.Get(c.Tx, c.Caller.User.Key, in.ID)
	if err == nil && a.Kind == calls.Kind && a.Open() {
		err = calls.Cancel(c, in.ID)
	}
	if err == nil {
		a, err = approval.Reject(c.Tx, c.Caller.User.Key, in.ID)
	}
	return view(a), withListHint(err)
}

func withListHint(err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.Missing("%v", err).Hint("'calternal approvals list' shows those that are waiting")
	}
	return err
}
