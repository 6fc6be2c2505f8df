package review

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/server/access/approval"
	"github.com/calternal/calternal/internal/server/fault"
)

// Approval is a request as its user sees it.
type Approval struct {
	ID          string         `json:"id"`
	State       approval.State `json:"state" enum:"pending,approved,rejected,used,expired" doc:"used: approved and carried out"`
	Kind        string         `json:"kind" doc:"What is asked about, such as document or action"`
	Title       string         `json:"title"`
	Summary     string         `json:"summary"`
	Requester   string         `json:"requester" doc:"The name of the token or agent that asks"`
	RequesterID string         `json:"requester_id"`
	NeedsFresh  bool           `json:"needs_fresh" doc:"Approving takes a recent sign-in"`
	CreatedAt   time.Time      `json:"created_at"`
	ExpiresAt   time.Time      `json:"expires_at" doc:"It must be both approved and used before this"`
	DecidedAt   *time.Time     `json:"decided_at,omitempty"`
}

// ApprovalDiff is a request with one part of its diff.
type ApprovalDiff struct {
	Approval
	Diff       string `json:"diff" doc:"For reading, not for patch: a hidden character is spelled out, as ⟨U+202E⟩"`
	NextOffset int    `json:"next_offset,omitempty" doc:"Present when the diff goes on"`
}

// ApprovalOutcome is a request that has been approved.
type ApprovalOutcome struct {
	Approval
	Result json.RawMessage `json:"result,omitempty" doc:"What an agent's call returned"`
}

func view(a approval.Approval) Approval {
	return Approval{
		ID: a.ID, State: a.State, Kind: a.Kind, Title: escapeHidden(a.Title, ""), Summary: escapeHidden(a.Summary, ""),
		Requester: escapeHidden(a.Requester.Name, ""), RequesterID: a.Requester.ID, NeedsFresh: a.NeedsFresh,
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, DecidedAt: a.DecidedAt,
	}
}

// partSize keeps a reply below the 1 MiB that clients accept, even when every
// byte is spelled out in twelve.
const partSize = 64 << 10

// diffPart returns as much of diff from offset as fits in one reply, without
// splitting a character. next is the offset of the rest, or zero.
func diffPart(diff string, offset int) (part string, next int, err error) {
	if offset > len(diff) {
		return "", 0, fault.Invalidf("the offset is past the end of the diff").Hint("give the next_offset of the part before")
	}
	rest := diff[offset:]
	for i := range rest {
		if i >= partSize {
			return rest[:i], offset + i, nil
		}
	}
	return rest, 0, nil
}

// escapeHidden escapes each character that is invisible or changes how others are shown,
// except those in keep.
func escapeHidden(text, keep string) string {
	var shown strings.Builder
	for _, r := range text {
		if isHidden(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func isHidden(r rune) bool {
	return !unicode.IsGraphic(r) ||
		r >= utf8.RuneSelf && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
