package outbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
)

func TestFaultsAtTheCommit(t *testing.T) {
	const resent, found = " lookup:approved commit:committed", " lookup:committed"
	for name, c := range map[string]struct {
		fault           fault
		history, pauses string
		state           State
		stops           failure.Code
	}{
		"timeout before the write": {timeout(), "outcome_unknown" + resent, "[375ms]", Committed, ""},
		"timeout after the write":  {afterCommit(timeout()), "outcome_unknown" + found, "[375ms]", Committed, ""},
		"gateway after the write":  {afterCommit(reply(502, "")), "outcome_unknown" + found, "[375ms]", Committed, ""},
		"uncertain storage":        {afterCommit(refusal(500, "STORAGE_UNCERTAIN", true, 0)), "STORAGE_UNCERTAIN" + found, "[375ms]", Committed, ""},
		"upstream timeout":         {refusal(504, "UPSTREAM_TIMEOUT", true, 0), "UPSTREAM_TIMEOUT" + resent, "[375ms]", Committed, ""},
		"rate limit":               {refusal(429, "RATE_LIMITED", true, 7), "RATE_LIMITED" + resent, "[7.125s]", Committed, ""},
		"too long a wait":          {refusal(429, "RATE_LIMITED", true, 61), "RATE_LIMITED", "[]", Approved, failure.Unavailable},
		"no room":                  {refusal(507, "UNAVAILABLE", false, 0), "UNAVAILABLE", "[]", Approved, failure.Unavailable},
		"refusal":                  {refusal(400, "VALIDATION_FAILED", false, 0), "VALIDATION_FAILED", "[]", Failed, ""},
		"a gateway's 404":          {reply(404, "{}"), "not_found", "[]", Unknown, failure.NotFound},
		"a gateway's 200":          {reply(200, `{"state":"committed"}`), "failed", "[]", Unknown, failure.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t)
			w.approved(creation("a"))
			w.faults[commitAction] = []fault{c.fault}
			if _, err := w.try(string(c.state)); c.stops == "" && err != nil || c.stops != "" && !failure.Is(err, c.stops) {
				t.Errorf("the flush ended with %v, want %q", err, c.stops)
			}
			equal(t, "history", w.history("a"), "preview:awaiting_approval lookup:approved commit:"+c.history)
			equal(t, "pauses", fmt.Sprint(w.pauses), c.pauses)
			if c.state != Failed {
				w.flush("committed", "a")
				equal(t, "documents", w.created(), 1)
			}
		})
	}
}

func TestRetriesAreBoundedAndLeaveTheRestUntried(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"), creation("b"))
	w.faults[commitAction] = always(refusal(503, "UNAVAILABLE", true, 0))
	_, err := w.try("approved awaiting_approval")
	equal(t, "unavailable", failure.Is(err, failure.Unavailable), true)
	equal(t, "pauses", fmt.Sprint(w.pauses), "[375ms 750ms 1.5s 3s]")
	equal(t, "commits", strings.Count(w.history("a"), "commit:"), Tries)
	equal(t, "the next one's history", w.history("b"), "preview:awaiting_approval")
	clear(w.faults)
	w.flush("committed committed")
}

func TestALostPreviewAsksOnce(t *testing.T) {
	w := newFixture(t)
	w.add(creation("a"))
	w.faults[PreviewAction] = []fault{timeout(), afterCommit(timeout())}
	w.flush("awaiting_approval")
	w.Get("/api/v1/approvals").Has("items.#", "1")
}

func TestAnOutcomeThatTheServerForgotIsNotRepeated(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	w.faults[commitAction] = []fault{afterCommit(crashes)}
	w.crash()
	w.Advance(8 * 24 * time.Hour)
	equal(t, "reason", w.flush("unknown")[0].Error.Reason, "NOT_FOUND")
	equal(t, "previews", strings.Count(w.history("a"), "preview:"), 1)
}

func TestRevocationStopsAtOnce(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	w.faults[commitAction] = []fault{func(through func(http.Handler) (invoke.Result, error), real http.Handler) (invoke.Result, error) {
		if revoked := w.Do(http.MethodDelete, "/api/v1/tokens/"+w.get("a").TokenID, nil); revoked.Status >= 300 {
			t.Fatal(revoked.Body)
		}
		return through(real)
	}}
	_, err := w.try("approved")
	equal(t, "unauthenticated", failure.Is(err, failure.Unauthenticated), true)
	equal(t, "pauses", len(w.pauses), 0)
	equal(t, "documents", w.created(), 0)
	equal(t, "content", *w.get("a").Content, *creation("a").Content)
}

func TestRandomFaultsCommitEachChangeOnce(t *testing.T) {
	w, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	faults := []fault{reply(502, ""), afterCommit(reply(502, "")), afterCommit(reply(200, "<p>")), refusal(429, "RATE_LIMITED", true, 1),
		afterCommit(refusal(500, "STORAGE_UNCERTAIN", true, 0)), answering(w.Handler), answering(w.Handler)}
	const changes = 12
	for i := range changes {
		w.approved(creation(fmt.Sprint("k", i)))
	}
	for range 30 {
		for _, action := range []string{lookupAction, commitAction} {
			w.faults[action] = append(w.faults[action], faults[random.IntN(len(faults))])
		}
	}
	for range 60 { // Each flush that stops has used up a fault.
		_, _ = w.box().Flush(t.Context(), w.sender(), nil)
	}
	for _, e := range must[[]Entry](t)(w.box().List()) {
		equal(t, e.Key, e.State, Committed)
	}
	equal(t, "documents", w.created(), changes)
}

func TestAnInterruptEndsAPause(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := NewSender(nil).retry(ctx, func() error {
		cancel()
		return failure.New(failure.Unavailable, "away")
	})
	equal(t, "interrupted", failure.Is(err, failure.Interrupted), true)
}
