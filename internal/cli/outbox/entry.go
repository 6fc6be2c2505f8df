// Package outbox keeps a bot's document changes until the server has decided
// them.
//
// A change and its key are on disk before anything is sent, and so is each
// attempt, so a crash at any point leaves a state that the next flush settles
// with the same key. Changes are never merged or rewritten, and those for one
// document go in the order in which they were added. Only the server's own
// result makes an entry Committed.
//
// An entry goes only to its server, and only as the token that it is bound to,
// since a key means nothing to another. No token is stored. Any number of
// processes may share an outbox.
package outbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// PreviewAction is the action whose input a Change is.
const PreviewAction = "preview_document_change"

// MaxContent is the longest text that the server takes.
const MaxContent = 128 << 10

// Change is one change to one document.
type Change struct {
	// Key is the change's Idempotency-Key.
	Key             string `json:"key"`
	Operation       string `json:"operation"`
	DocumentID      string `json:"documentId,omitempty"`
	Path            string `json:"path,omitempty"`
	ExpectedVersion string `json:"expectedVersion,omitempty"`
	// Content is nil for a deletion, and once the server holds it.
	Content *string `json:"content,omitempty"`
}

// Values is the change as input for PreviewAction.
func (c Change) Values() registry.Values {
	values := registry.Values{"Idempotency-Key": c.Key, "operation": c.Operation}
	for name, value := range map[string]string{"documentId": c.DocumentID, "path": c.Path, "expectedVersion": c.ExpectedVersion} {
		if value != "" {
			values[name] = value
		}
	}
	if c.Content != nil {
		values["content"] = *c.Content
	}
	return values
}

// Document is the ID of the document, or the path of one that is to be created.
func (c Change) Document() string { return cmp.Or(c.DocumentID, c.Path) }

func (c Change) fingerprint() string {
	encoded, _ := json.Marshal(c) // Strings always encode.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// State is how far an entry has come.
type State string

// The states. The server uses the same names for those that it knows.
const (
	Queued           State = "queued"
	AwaitingApproval State = "awaiting_approval"
	Approved         State = "approved"
	Expired          State = "expired"
	// Unknown means that a commit was sent and no answer was recorded.
	Unknown   State = "unknown"
	Committed State = "committed"
	Rejected  State = "rejected"
	Failed    State = "failed"
)

// Final reports whether nothing more will be sent.
func (s State) Final() bool { return s == Committed || s == Rejected || s == Failed }

// Entry is a change and what has become of it.
type Entry struct {
	Version int `json:"version"`
	Change
	State State `json:"state"`
	// Error is why the last attempt failed.
	Error *Problem `json:"error,omitempty"`
	// Result is the server's, once the entry is Committed.
	Result    json.RawMessage `json:"result,omitempty"`
	PreviewID string          `json:"previewId,omitempty"`

	Server string `json:"server"`
	// Profile is the one that added the entry. It stands in for TokenID, which
	// is empty until the server has been reached.
	Profile string `json:"profile,omitempty"`
	TokenID string `json:"tokenId,omitempty"`
	// Fingerprint recognises the change after its content is gone.
	Fingerprint string    `json:"fingerprint"`
	Sequence    int64     `json:"sequence"`
	QueuedAt    time.Time `json:"queuedAt"`
	// Attempts are the last keptAttempts, oldest first.
	Attempts []Attempt `json:"attempts"`
}

// keptAttempts bounds the history of an entry that is polled for days.
const keptAttempts = 100

// Attempt is one request.
type Attempt struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	// Step is preview, lookup or commit.
	Step string `json:"step"`
	// Outcome is the state that the server gave, or a failure's code. It is
	// "unanswered" while the request is under way, and after a crash.
	Outcome   string `json:"outcome"`
	RequestID string `json:"requestId,omitempty"`
}

// Problem is a failure as it is stored.
type Problem struct {
	Code    failure.Code `json:"code"`
	Message string       `json:"message"`
	Hint    string       `json:"hint"`
	// Reason is the server's code, and Details what it added.
	Reason  string          `json:"reason,omitempty"`
	Details json.RawMessage `json:"details,omitempty"`
}

func problemOf(err error) *Problem {
	f := failure.From(err)
	problem := &Problem{Code: f.Code, Message: f.Message, Hint: f.Hint}
	if f.HTTP != nil {
		problem.Reason, problem.Details = f.HTTP.Code, f.HTTP.Details
	}
	return problem
}

// begin adds an attempt that has no answer yet.
func (e *Entry) begin(step string, now time.Time) *Attempt {
	attempt := Attempt{Number: e.last().Number + 1, At: now.UTC(), Step: step, Outcome: "unanswered"}
	e.Attempts = append(e.Attempts[max(len(e.Attempts)+1-keptAttempts, 0):], attempt)
	return &e.Attempts[len(e.Attempts)-1]
}

func (e *Entry) last() Attempt {
	if len(e.Attempts) == 0 {
		return Attempt{}
	}
	return e.Attempts[len(e.Attempts)-1]
}
