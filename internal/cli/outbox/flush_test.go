package outbox

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
)

func TestRestartAtEachStep(t *testing.T) {
	w := newFixture(t)
	w.add(creation("a"))
	for _, f := range []fault{crashes, afterCommit(crashes)} {
		w.faults[PreviewAction] = []fault{f}
		w.crash()
		equal(t, "state", w.get("a").State, Queued)
	}
	w.flush("awaiting_approval")
	w.Get("/api/v1/approvals").Has("items.#", "1")
	w.decide("a", "approve")
	for made, f := range []fault{crashes, afterCommit(crashes)} {
		w.faults[commitAction] = []fault{f}
		w.crash()
		equal(t, "state", w.get("a").State, Unknown)
		equal(t, "documents", w.created(), made)
	}
	result := string(w.flush("committed")[0].Result)
	equal(t, "history", w.history("a"), "preview:unanswered preview:unanswered preview:awaiting_approval "+
		"lookup:approved commit:unanswered lookup:approved commit:unanswered lookup:committed")
	equal(t, "result", result, w.As(w.token).Get("/automation/v1/operations/a").Text("result"))

	w.calls = nil
	equal(t, "replay by flush", string(w.flush("committed", "a")[0].Result), result)
	equal(t, "replay by add", string(w.add(creation("a")).Result), result)
	equal(t, "requests", len(w.calls), 0)
}

func TestChangesToOneDocumentStayApartAndInOrder(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	made := gjson.ParseBytes(w.flush("committed")[0].Result)
	id, version := made.Get("documentId").Str, made.Get("version").Str
	for _, key := range []string{"z", "y"} {
		w.add(Change{Key: key, Operation: "update", DocumentID: id, ExpectedVersion: version, Content: new("text " + key)})
		w.now = w.now.Add(-time.Hour)
	}
	w.add(Change{Key: "x", Operation: "delete", DocumentID: id, ExpectedVersion: version})
	w.flush("queued", "x")
	w.flush("awaiting_approval queued queued")
	w.decide("z", "approve")
	// Nothing fetches a fresh version to force the later ones through.
	equal(t, "reason", w.flush("committed failed failed")[1].Error.Reason, "VERSION_CONFLICT")
	w.Get("/api/v1/notes/"+id).Has("body", "text z")
	equal(t, "the refused text", *w.get("y").Content, "text y")
}

func TestEachChangeHasItsOwnOutcome(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("yes"))
	w.add(creation("no"))
	w.flush("awaiting_approval", "no")
	w.decide("no", "reject")
	w.add(Change{Key: "outside", Operation: "create", Path: "/Private/a.md", Content: new("")})
	w.add(creation("later"))
	w.flush("committed rejected failed awaiting_approval")
	w.flush("awaiting_approval")
	equal(t, "documents", w.created(), 1)
}

func TestAnExpiredApprovalIsAskedForAgain(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	for _, gap := range []time.Duration{25 * time.Hour, 8 * 24 * time.Hour} {
		old := w.get("a").PreviewID
		w.Advance(gap)
		equal(t, "the same preview", w.flush("awaiting_approval")[0].PreviewID == old, false)
	}
	equal(t, "documents", w.created(), 0)
}

func TestAKeyUsedElsewhereIsNotTakenForSuccess(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	w.flush("committed")
	other := creation("a")
	other.Content = new("other")
	_, err := w.box().Add(t.Context(), other, w.now)
	equal(t, "conflict", failure.Is(err, failure.Conflict), true)
	w.state = t.TempDir()
	w.add(other)
	equal(t, "reason", w.flush("failed")[0].Error.Reason, "IDEMPOTENCY_CONFLICT")
}

func TestAnEntryKeepsToItsTokenProfileAndServer(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	must[Entry](t)(Open(w.state, w.URL, "other").Add(t.Context(), creation("b"), w.now))
	equal(t, "another server's entries", len(must[[]Entry](t)(Open(w.state, w.URL+"/other", "").List())), 0)
	w.token = w.newToken()
	w.flush("awaiting_approval queued")
	equal(t, "requests", fmt.Sprint(w.calls), "[get_automation_grant]")
	w.token = w.Do(http.MethodPost, "/api/v1/tokens/"+w.get("a").TokenID+"/rotate", "{}").Want(http.StatusOK).Text("token")
	w.flush("committed queued")
}

func TestTheFolderKeepsNoTokenNorCommittedText(t *testing.T) {
	w := newFixture(t)
	w.approved(creation("a"))
	w.add(Change{Key: "kept", Operation: "create", Path: "/Private/a.md", Content: new("")})
	w.flush("committed failed")
	for _, path := range must[[]string](t)(filepath.Glob(filepath.Join(w.box().dir, "*"))) {
		if text := string(must[[]byte](t)(os.ReadFile(path))); strings.Contains(text, w.token) || strings.Contains(text, "private words") {
			t.Errorf("%s holds %s", path, text)
		}
	}
	for _, left := range []int{2, 1} {
		w.now = w.now.Add(KeptFor)
		w.flush("")
		equal(t, "entries", len(must[[]Entry](t)(w.box().List())), left)
	}
}

func TestConcurrentUsersLoseNothing(t *testing.T) {
	w := newFixture(t)
	const users = 6
	var group sync.WaitGroup
	for i := range users {
		own := *w
		group.Go(func() {
			own.add(creation("shared"))
			own.add(creation(fmt.Sprint("k", i)))
			if _, err := own.box().Flush(t.Context(), own.sender(), nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i, e := range w.flush(strings.Repeat("awaiting_approval ", users) + "awaiting_approval") {
		equal(t, "sequence", e.Sequence, int64(i+1))
		equal(t, "previews", strings.Count(w.history(e.Key), "preview:"), 1)
	}
}

func TestAnUnreadableEntryStopsTheFlush(t *testing.T) {
	box := Open(t.TempDir(), "server", "")
	must[Entry](t)(box.Add(t.Context(), creation("a"), time.Time{}))
	for content, want := range map[string]string{`{"version":2}`: "newer", `{"version":1,"ke`: "damaged", "": "damaged", `{"version":1,"key":1}`: "damaged"} {
		equal(t, "write", os.WriteFile(box.path("a"), []byte(content), 0o600), nil)
		if _, err := box.Flush(t.Context(), Sender{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", content, err, want)
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var e Entry
	for range keptAttempts + 5 {
		e.begin("lookup", time.Time{})
	}
	equal(t, "attempts", len(e.Attempts), keptAttempts)
	equal(t, "the first", e.Attempts[0].Number, 6)
}
