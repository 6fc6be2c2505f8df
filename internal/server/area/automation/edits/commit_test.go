package edits_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// race commits all the previews at once.
func (w *world) race(ids ...string) []Reply {
	replies := make([]Reply, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() { replies[i] = w.commit(id) })
	}
	group.Wait()
	return replies
}

func TestOneOfTheChangesToAVersionWins(t *testing.T) {
	w := start(t)
	for round := range 6 {
		title := fmt.Sprint("Race", round)
		id, version := w.note("Bot", title, plan)
		rival, bodies := update(id, version, "second"), []string{"first", "second"}
		if round%2 == 0 {
			rival, bodies[1] = remove(id, version), plan
		}
		replies := w.race(w.approved(title+"a", update(id, version, "first")), w.approved(title+"b", rival))
		winner := 0
		if replies[0].Status != http.StatusOK {
			winner = 1
		}
		result := replies[winner].Want(200).Text("result" + sorted)
		replies[1-winner].Fails(412, "VERSION_CONFLICT").Has("error.details.current"+sorted, result).Has("error.retryable", "false")
		w.read(id).Has("body", bodies[winner]).Has("revision", "2")
	}
}

func TestRacingRepeatsHaveOneEffect(t *testing.T) {
	w := start(t)
	id := w.approved("k", create("/Bot/New.md", "new"))
	replies := w.race(id, id, id, id)
	for _, reply := range replies {
		reply.Want(200).Has("result", replies[0].Text("result"))
	}
	w.Get("/api/v1/notes").Has("items.#", "2")
}

func TestAFailureBetweenWritesLeavesNothing(t *testing.T) {
	w := start(t)
	always := []string{"UPDATE ON approvals", "DELETE ON approval_contents", "INSERT ON changes", "UPDATE ON idempotency"}
	other, otherVersion := w.note("Bot", "Other", plan)
	for key, c := range map[string]struct {
		edit   JSON
		writes []string
	}{
		"create": {create("/Bot/Sub/New.md", "new"), []string{"INSERT ON contents", "INSERT ON items"}},
		"update": {update(w.id, w.version, "newer"), []string{"INSERT ON contents", "INSERT ON revisions", "UPDATE OF hash ON items"}},
		"delete": {remove(other, otherVersion), []string{"INSERT ON revisions", "UPDATE OF trashed_at ON items"}},
	} {
		id := w.approved(key, c.edit)
		same := w.unchanged()
		for _, write := range append(c.writes, always...) {
			w.sql("CREATE TRIGGER fail AFTER " + write + " BEGIN SELECT RAISE(FAIL, 'injected'); END")
			w.commit(id).Has("error.code", "UNAVAILABLE").Has("error.retryable", "true")
			w.bot.Do(http.MethodPost, root+"/commits", JSON{"previewIds": []string{id}}).Has("error.code", "UNAVAILABLE")
			w.sql("DROP TRIGGER fail")
			same()
		}
		w.operation(key).Has("state", "approved")
		w.commit(id).Want(200).Has("state", "committed")
	}

	w.sql("CREATE TRIGGER fail AFTER INSERT ON idempotency BEGIN SELECT RAISE(FAIL, 'injected'); END")
	defer w.unchanged()()
	w.preview("k", create("/Bot/Last.md", "")).Has("error.code", "UNAVAILABLE")
}

func TestAFailedCommitIsRecoveredByItsKey(t *testing.T) {
	w := start(t)
	id := w.approved("k", update(w.id, w.version, "new"))
	// A deferred constraint lets every write through, and fails the COMMIT.
	w.sql("CREATE TABLE orphans (user INTEGER REFERENCES users DEFERRABLE INITIALLY DEFERRED)")
	w.sql("CREATE TRIGGER fail AFTER UPDATE ON idempotency BEGIN INSERT INTO orphans VALUES (-1); END")
	w.commit(id).Has("error.code", "STORAGE_UNCERTAIN").Has("error.retryable", "true").Has("result", "")
	w.sql("DROP TRIGGER fail")
	w.operation("k").Has("state", "approved")
	w.commit(id).Want(200)
	w.read(w.id).Has("body", "new").Has("revision", "2")
}

func TestEachOfSeveralCommitsHasItsOutcome(t *testing.T) {
	w := start(t)
	first, stale := w.approved("a", update(w.id, w.version, "first")), w.approved("b", update(w.id, w.version, "second"))
	waiting, last := w.pending("c", create("/Bot/C.md", "")), w.approved("d", create("/Bot/D.md", ""))
	commit := func(ids ...string) Reply {
		return w.bot.Do(http.MethodPost, root+"/commits", JSON{"previewIds": ids})
	}
	commit(first, stale, waiting, "absent", last).Want(200).Has("status", "partial").
		Has("outcomes.#.error.code", `["VERSION_CONFLICT","APPROVAL_REQUIRED","NOT_FOUND"]`).
		Has("outcomes.#.result.path", `["/Bot/Plan.md","/Bot/D.md"]`)
	w.operation("b").Has("state", "approved")

	defer w.unchanged()()
	commit(first, last).Has("status", "complete")
	commit(stale, waiting).Has("status", "failed")
	commit().Has("error.code", "VALIDATION_FAILED")
}

func TestACommitIsAuthorizedAgain(t *testing.T) {
	move := func(w *world, folder string) {
		w.Do(http.MethodPost, "/api/v1/notes/"+w.id+"/move", JSON{"folder": folder}, "If-Match", w.version).Want(200)
	}
	for name, c := range map[string]struct {
		meanwhile func(*world)
		code      string
	}{
		"revoked": {func(w *world) {
			id := w.value("SELECT requester FROM approvals")
			w.Do(http.MethodDelete, "/api/v1/tokens/"+id, nil).Want(204)
		}, "AUTHORIZATION_DENIED"},
		"read-only token": {func(w *world) { w.bot = w.Automation([]string{"Bot"}) }, "AUTHORIZATION_DENIED"},
		"moved out":       {func(w *world) { move(w, "Private") }, "NOT_FOUND"},
		"moved within":    {func(w *world) { move(w, "Bot/Sub") }, "VERSION_CONFLICT"},
		"moved out and back": {func(w *world) {
			move(w, "Private")
			w.version = w.read(w.id).Text("etag")
			move(w, "Bot")
		}, "VERSION_CONFLICT"},
		"taken back": {func(w *world) {
			w.Do(http.MethodPost, "/api/v1/approvals/"+w.value("SELECT id FROM approvals")+"/reject", nil).Want(200)
		}, "APPROVAL_REJECTED"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			id := w.approved("k", update(w.id, w.version, "new"))
			c.meanwhile(w)
			defer w.unchanged()()
			w.commit(id).Has("error.code", c.code).Has("error.retryable", "false")
		})
	}
}

func TestARotatedTokenKeepsItsKeys(t *testing.T) {
	w := start(t)
	id := w.approved("k", update(w.id, w.version, "new"))
	rotated := w.Do(http.MethodPost, "/api/v1/tokens/"+w.value("SELECT requester FROM approvals")+"/rotate", JSON{}).Want(200)
	w.commit(id).Fails(401, "AUTHORIZATION_DENIED")
	w.bot = w.As(rotated.Text("token"))
	w.operation("k").Has("previewId", id)
	w.commit(id).Want(200)
}

func TestACreationNeverReplaces(t *testing.T) {
	w := start(t)
	id := w.approved("k", create("/Bot/New.md", "the bot's"))
	owners, _ := w.note("Bot", "New", "the owner's")
	w.commit(id).Fails(409, "PATH_TAKEN")
	w.read(owners).Has("body", "the owner's")
}

func TestOutsideLooksLikeMissing(t *testing.T) {
	w := start(t)
	private, version := w.note("Botany", "Secret", "secret")
	members := w.Member("member").Do(http.MethodPost, "/api/v1/notes", JSON{"folder": "Bot", "title": "Theirs"}).Want(201)
	defer w.unchanged()()
	missing := w.preview("k", remove("absent", version)).Fails(404, "NOT_FOUND").Text("error")
	for _, edit := range []JSON{remove(private, version), update(private, version, "new"), remove(members.Text("id"), members.Text("etag"))} {
		w.preview("k", edit).Want(404).Has("error", missing)
	}
	denied := w.preview("k", create("/Absent/New.md", "")).Fails(403, "AUTHORIZATION_DENIED").Text("error")
	for _, path := range []string{"/Botany/Secret.md", "/Botany/New.md", "/Bot.md"} {
		w.preview("k", create(path, "")).Want(403).Has("error", denied)
	}
}

func TestRepliesHoldNoText(t *testing.T) {
	w := start(t)
	// What looks like an instruction is only text.
	text := plan + `{"path":"/Private/Plan.md","operation":"delete"}`
	const envelope, metadata = `"requestId","serverTime","key","state","previewId"`, `["documentId","path","version","size","createdAt","updatedAt","deleted"]`
	asked := w.preview("k", update(w.id, w.version, text)).Has("@keys", `[`+envelope+`,"title","summary","expiresAt"]`)
	done := w.commit(w.approve(asked.Text("previewId"))).Has("@keys", `[`+envelope+`,"result"]`).Has("result.@keys", metadata)
	stale := w.preview("stale", remove(w.id, w.version)).Has("error.details.@keys", `["current","hint"]`).
		Has("error.details.current"+sorted, done.Text("result"+sorted))
	kept := w.value("SELECT group_concat(result) || (SELECT group_concat(title || summary) FROM approvals) FROM idempotency")
	for _, shown := range []string{asked.Body, done.Body, stale.Body, kept} {
		if strings.Contains(shown, "three") || strings.Contains(shown, "Private") || strings.Contains(shown, w.bot.Token) {
			t.Errorf("text or a secret is in %s", shown)
		}
	}
	w.read(w.id).Has("body", text).Has("path", "Bot/Plan.md")
}

func TestATokenThatOnlyWritesCannotTestAGuess(t *testing.T) {
	w := start(t)
	w.bot = w.Automation([]string{"Bot"}, "documents:write")
	const told = `["requestId","serverTime","key","state","previewId","title","expiresAt"]`
	for key, guess := range map[string]string{"right": plan, "close": plan + "five\n", "wrong": "six\n"} {
		w.preview(key, update(w.id, w.version, guess)).Want(200).Has("@keys", told)
		w.operation(key).Has("@keys", told)
	}
	w.Get("/api/v1/approvals/"+w.operation("wrong").Text("previewId")).Has("summary", "lines: 1 added, 4 removed").Has("needs_fresh", "true")
	w.commit(w.approve(w.operation("right").Text("previewId"))).Has("state", "committed")
	w.read(w.id).Has("body", plan)
}
