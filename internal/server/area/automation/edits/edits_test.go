package edits_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestADocumentChangesOnlyAfterApproval(t *testing.T) {
	w := start(t)
	id := w.pending("k", update(w.id, w.version, plan+"five\n"))
	w.Get("/api/v1/approvals/"+id).Has("title", "Update /Bot/Plan.md").Has("summary", "lines: 1 added, 0 removed").
		Has("diff", "--- /Bot/Plan.md\n+++ /Bot/Plan.md\n@@ -2,3 +2,4 @@\n two\n three\n four\n+five\n")
	w.commit(id).Fails(409, "APPROVAL_REQUIRED").Has("error.retryable", "false")
	w.bot.Do(http.MethodPost, "/api/v1/approvals/"+id+"/approve", nil).Want(403)
	w.approve(id)
	w.operation("k").Has("state", "approved")
	w.read(w.id).Has("body", plan)

	done := w.commit(id).Want(200).Has("state", "committed").Has("result.documentId", w.id)
	w.read(w.id).Has("body", plan+"five\n").Has("etag", done.Text("result.version"))
	if left := w.value("SELECT count(*) FROM approval_contents"); left != "0" {
		t.Errorf("%s diffs outlived their commit", left)
	}
}

func TestTheRESTRoutesCommitTheirKeysPreview(t *testing.T) {
	w := start(t)
	send := func(method, uri, key, version string, body any) Reply {
		return w.bot.Do(method, root+uri, body, "Idempotency-Key", key, "If-Match", version)
	}
	fresh := JSON{"path": "/Bot/Sub/Cafe\u0301.md", "content": ""}
	send("POST", "/documents", "c", "", fresh).Fails(409, "APPROVAL_REQUIRED")
	w.approved("c", create("/Bot/Sub/Caf\u00e9.md", ""))
	send("POST", "/documents", "c", "", JSON{"path": "/Bot/Other.md", "content": ""}).Fails(409, "IDEMPOTENCY_CONFLICT")
	made := send("POST", "/documents", "c", "", fresh).Want(201).Has("result.path", "/Bot/Sub/Caf\u00e9.md")
	id, version := made.Text("result.documentId"), made.Text("result.version")

	w.approved("u", update(id, strings.Trim(version, `"`), "text"))
	send("PATCH", "/documents/"+id, "u", version, JSON{"content": "other"}).Fails(409, "IDEMPOTENCY_CONFLICT")
	send("PATCH", "/documents/"+id, "u", "", JSON{"content": "text"}).Has("error.code", "VALIDATION_FAILED")
	version = send("PATCH", "/documents/"+id, "u", version, JSON{"content": "text"}).Want(200).Text("result.version")
	w.read(id).Has("body", "text")

	w.approved("d", remove(id, version))
	gone := send("DELETE", "/documents/"+id, "d", version, nil).Want(200).Has("result.deleted", "true")
	defer w.unchanged()()
	send("DELETE", "/documents/"+id, "d", version, nil).Want(200).Has("result", gone.Text("result"))
	send("DELETE", "/documents/"+id, "d2", version, nil).Fails(412, "VERSION_CONFLICT").Has("error.details.current"+sorted, gone.Text("result"+sorted))
	send("POST", "/documents", "c", "", fresh).Want(201).Has("result", made.Text("result"))
	send("PATCH", "/documents/absent", "u2", version, JSON{"content": "text"}).Fails(404, "NOT_FOUND")
}

func TestARepeatReturnsTheStoredResult(t *testing.T) {
	w := start(t)
	edit := update(w.id, w.version, plan+"five\n")
	id := w.pending("k", edit)
	w.preview("k", edit).Has("previewId", id)
	first := w.commit(w.approve(id)).Want(200)
	w.Advance(48 * time.Hour)
	w.Do(http.MethodPut, "/api/v1/notes/"+w.id+"/body", JSON{"body": "later"}, "If-Match", first.Text("result.version")).Want(200)

	defer w.unchanged()()
	for _, again := range []Reply{w.commit(id), w.preview("k", edit), w.operation("k")} {
		again.Want(200).Has("state", "committed").Has("previewId", id).Has("result", first.Text("result"))
	}
}

func TestAKeyFitsOneRequestOfOneToken(t *testing.T) {
	w := start(t)
	other, otherVersion := w.note("Bot", "Other", plan)
	id := w.pending("k", update(w.id, w.version, "new"))
	conflicts := func() {
		defer w.unchanged()()
		for _, edit := range []JSON{
			update(w.id, w.version, "newer"), update(other, w.version, "new"), update(w.id, otherVersion, "new"),
			remove(w.id, w.version), create("/Bot/New.md", "new"),
		} {
			w.preview("k", edit).Fails(409, "IDEMPOTENCY_CONFLICT").Has("error.retryable", "false")
		}
	}
	conflicts()
	w.commit(w.approve(id)).Want(200)
	conflicts()

	w.bot = w.writer("Bot")
	w.operation("k").Fails(404, "NOT_FOUND")
	w.commit(id).Fails(404, "NOT_FOUND").Has("error", w.commit("absent").Text("error"))
	w.pending("k", create("/Bot/New.md", "new"))
}

func TestAKeyIsKeptForSevenDays(t *testing.T) {
	w := start(t)
	id := w.approved("k", create("/Bot/New.md", "new"))
	w.Advance(23 * time.Hour)
	w.commit(id).Want(200)
	w.Advance(7*24*time.Hour - time.Minute)
	w.operation("k").Has("state", "committed")
	w.Advance(2 * time.Minute)
	w.operation("k").Fails(404, "NOT_FOUND")
	w.preview("k", create("/Bot/New.md", "new")).Fails(409, "PATH_TAKEN")

	// The old preview must not carry out what its key names now.
	w.approved("k", create("/Bot/Newer.md", "new"))
	defer w.unchanged()()
	w.commit(id).Fails(409, "APPROVAL_EXPIRED")
}

func TestARejectionIsFinalAndAnExpiryAsksAgain(t *testing.T) {
	w := start(t)
	edit := update(w.id, w.version, plan+"five\n")
	rejected, late := w.pending("no", edit), w.approved("late", edit)
	w.Do(http.MethodPost, "/api/v1/approvals/"+rejected+"/reject", nil).Want(200)
	w.Advance(24 * time.Hour)
	w.commit(rejected).Fails(409, "APPROVAL_REJECTED")
	w.preview("no", edit).Has("state", "rejected").Has("previewId", rejected)
	w.commit(late).Fails(409, "APPROVAL_EXPIRED")
	w.operation("late").Has("state", "expired")

	again := w.pending("late", edit)
	w.commit(again).Fails(409, "APPROVAL_REQUIRED")
	w.approve(again)
	w.commit(late).Fails(409, "APPROVAL_EXPIRED")
	w.read(w.id).Has("body", plan)
	w.commit(again).Want(200)
}

func TestDeletionsAndBroadEditsNeedAFreshApprover(t *testing.T) {
	w := start(t)
	w.Advance(time.Hour)
	for i, c := range []struct {
		edit   JSON
		status int
	}{
		{create("/Bot/New.md", strings.Repeat("line\n", 500)), 200},
		{update(w.id, w.version, "one\n2\nthree\nfour\n"), 200},
		{update(w.id, w.version, plan+strings.Repeat("line\n", 100)), 200},
		{update(w.id, w.version, plan+strings.Repeat("line\n", 101)), 403},
		{update(w.id, w.version, plan+strings.Repeat("x", 17<<10)), 403},
		{update(w.id, w.version, "one\n"), 403},
		{update(w.id, w.version, ""), 403},
		{remove(w.id, w.version), 403},
	} {
		id := w.pending(fmt.Sprint(i), c.edit)
		if got := w.Do(http.MethodPost, "/api/v1/approvals/"+id+"/approve", nil); got.Status != c.status {
			t.Errorf("edit %d: status %d, want %d: %s", i, got.Status, c.status, got.Body)
		}
	}
}

func TestBadInputAsksNobody(t *testing.T) {
	w := start(t)
	large, largeVersion := w.note("Bot", "Large", strings.Repeat("x\r\n", 43691))
	same := w.unchanged()
	for _, edit := range []JSON{
		{"operation": "move"},
		{"operation": "create", "path": "/Bot/New.md"},
		{"operation": "update", "documentId": w.id, "content": "new"},
		{"operation": "update", "documentId": w.id, "expectedVersion": w.version},
		{"operation": "update", "documentId": w.id, "expectedVersion": w.version, "content": "new", "path": "/Bot/New.md"},
		{"operation": "delete", "documentId": w.id, "expectedVersion": w.version, "content": ""},
		{"operation": "create", "path": "/Bot/New.md", "content": "", "collection": "Private"},
		create("Bot/New.md", ""), create("/Bot/../New.md", ""), create("/Bot/%2e%2e/New.md", ""), create("/Bot/New.txt", ""),
		create("/Bot/New.md", strings.Repeat("x", 128<<10+1)),
		update(w.id, w.version, plan), update(large, largeVersion, "x"),
	} {
		w.preview("k", edit).Has("error.code", "VALIDATION_FAILED").Has("error.retryable", "false")
	}
	for _, key := range []string{"", "..", "a/b", strings.Repeat("k", 201)} {
		w.preview(key, create("/Bot/New.md", "")).Has("error.code", "VALIDATION_FAILED")
	}
	w.preview("k", update(w.id, "*", "new")).Fails(412, "VERSION_CONFLICT")
	w.preview("k", create("/Bot/Plan.md", "")).Fails(409, "PATH_TAKEN")
	w.preview("k", create("/Bot/Plan.md/New.md", "")).Fails(409, "PATH_TAKEN")
	same()

	w.commit(w.approved("most", create("/Bot/New.md", strings.Repeat("\x01", 128<<10)))).Has("result.size", "131072")
	w.preview("large", remove(large, largeVersion)).Has("summary", "moves all 131073 bytes to the Trash; the diff shows only their start")
}
