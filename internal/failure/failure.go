// Package failure is the one error type that reaches a user of the client.
//
// Every surface classifies an error by its Code, never by its text. A message
// names the cause, in lower case; a hint names the next step.
package failure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Code is the stable, machine-readable class of a failure.
type Code string

// The codes of the error document.
const (
	Failed               Code = "failed"
	Usage                Code = "usage"
	InvalidInput         Code = "invalid_input"
	ConfirmationRequired Code = "confirmation_required"
	Unauthenticated      Code = "unauthenticated"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	Conflict             Code = "conflict"
	// Unavailable promises that nothing was changed.
	Unavailable Code = "unavailable"
	// OutcomeUnknown means that a write may have taken effect.
	OutcomeUnknown Code = "outcome_unknown"
	// Partial means that some items of several failed.
	Partial     Code = "partial"
	Interrupted Code = "interrupted"
)

// Exit is the process's exit status for a failure of this class.
func (code Code) Exit() int {
	switch code {
	case Usage, InvalidInput, ConfirmationRequired:
		return 2
	case Unauthenticated, Forbidden:
		return 3
	case NotFound:
		return 4
	case Conflict:
		return 5
	case Unavailable:
		return 6
	case OutcomeUnknown:
		return 7
	case Partial:
		return 8
	case Interrupted:
		return 130
	default:
		return 1
	}
}

// Error is a failure with its class and the next step.
type Error struct {
	Code    Code
	Message string
	Hint    string
	// HTTP is set when the failure is a server's reply.
	HTTP *HTTP

	cause error
}

// HTTP is what a server said about a failure.
type HTTP struct {
	Status  int             `json:"status"`
	Code    string          `json:"code"`
	Details json.RawMessage `json:"details"`
	// RetryAfter is the server's value in seconds, before any cap.
	RetryAfter *int64 `json:"retry_after"`
	// Body is the whole reply when it is well-formed JSON, so that unknown
	// fields survive. Anything else, such as a gateway's HTML, is dropped.
	Body json.RawMessage `json:"body"`
}

// New formats a failure as fmt.Errorf does, including %w.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// WithHint returns a copy of e that names the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From classifies any non-nil error.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return &Error{Code: Interrupted, Message: "interrupted", cause: err}
	}
	return New(Failed, "%w", err)
}

// Is reports whether err is a failure of the given class.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
