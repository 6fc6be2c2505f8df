package automation

import (
	"net/http"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
)

// The codes of a Failure. A fault that is given one keeps it.
const (
	AuthorizationDenied = "AUTHORIZATION_DENIED"
	ValidationFailed    = "VALIDATION_FAILED"
	NotFound            = "NOT_FOUND"
	VersionConflict     = "VERSION_CONFLICT"
	IdempotencyConflict = "IDEMPOTENCY_CONFLICT"
	CursorExpired       = "CURSOR_EXPIRED"
	CursorInvalid       = "CURSOR_INVALID"
	RateLimited         = "RATE_LIMITED"
	UpstreamTimeout     = "UPSTREAM_TIMEOUT"
	StorageUncertain    = "STORAGE_UNCERTAIN"
	Unavailable         = "UNAVAILABLE"
	ApprovalRequired    = "APPROVAL_REQUIRED"
	ApprovalRejected    = "APPROVAL_REJECTED"
	ApprovalExpired     = "APPROVAL_EXPIRED"
	PathTaken           = "PATH_TAKEN"
)

// FailureReply is the body of every refusal.
type FailureReply struct {
	RequestID string  `json:"requestId" doc:"Names this request in the server's log"`
	Error     Failure `json:"error"`
}

// Failure says why a request, or one item of it, failed.
type Failure struct {
	Code       string         `json:"code" enum:"AUTHORIZATION_DENIED,VALIDATION_FAILED,NOT_FOUND,VERSION_CONFLICT,IDEMPOTENCY_CONFLICT,CURSOR_EXPIRED,CURSOR_INVALID,RATE_LIMITED,UPSTREAM_TIMEOUT,STORAGE_UNCERTAIN,UNAVAILABLE,APPROVAL_REQUIRED,APPROVAL_REJECTED,APPROVAL_EXPIRED,PATH_TAKEN"`
	Message    string         `json:"message" doc:"Safe to show to people"`
	Retryable  bool           `json:"retryable" doc:"Whether to send the same request again, with the same key, after a pause"`
	RetryAfter int            `json:"retryAfter,omitempty" doc:"The seconds to wait first"`
	Details    map[string]any `json:"details,omitempty" doc:"Depends on the code; hint names the next step"`
}

// FailureOf renders the failure of one item among several, as it would be rendered
// for a whole request.
func FailureOf(c *api.Call, err error) Failure {
	reply := api.Explain(c, err)
	return newFailure(reply.GetStatus(), reply.Problem)
}

func newFailure(status int, problem api.Problem) Failure {
	f := Failure{Code: codeOf(status, problem.Code), Message: problem.Message, Details: problem.Details}
	switch {
	case status == http.StatusInsufficientStorage:
		// The token must not learn how much the Home holds.
		f.Message = "there is no room for this change; nothing was changed"
		f.Details = map[string]any{"hint": "ask the Home's owner to free some space"}
	case status == http.StatusPreconditionRequired:
		f.Message = "this change needs the document's version in If-Match"
		f.Details = map[string]any{"hint": "read it first, and send its version"}
	case f.Code == StorageUncertain:
		f.Retryable = true
		f.Details = map[string]any{"hint": "look up the operation by its key, or send the same request again; do not use a new key"}
	default:
		f.Retryable = f.Code == RateLimited || f.Code == UpstreamTimeout || f.Code == Unavailable && problem.Code != "storage_damaged"
	}
	return f
}

func codeOf(status int, code string) string {
	codes := []string{AuthorizationDenied, ValidationFailed, NotFound, VersionConflict, IdempotencyConflict, CursorExpired, CursorInvalid,
		RateLimited, UpstreamTimeout, StorageUncertain, Unavailable, ApprovalRequired, ApprovalRejected, ApprovalExpired, PathTaken}
	switch code = strings.ToUpper(code); {
	case slices.Contains(codes, code):
		return code
	case code == "NAME_TAKEN":
		return PathTaken
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return AuthorizationDenied
	case status == http.StatusNotFound:
		return NotFound
	case status == http.StatusConflict, status == http.StatusPreconditionFailed:
		return VersionConflict
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusRequestTimeout:
		return UpstreamTimeout
	case status >= http.StatusInternalServerError:
		return Unavailable
	}
	return ValidationFailed
}
