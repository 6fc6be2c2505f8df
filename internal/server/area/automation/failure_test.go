package automation_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/area/automation"
)

func TestEachSuccessHasItsOwnIDAndTheServersTime(t *testing.T) {
	l := start(t)
	seen := map[string]bool{"": true}
	for _, r := range []reply{l.get("/grant"), l.get("/documents"), l.get("/documents"), l.post("/previews", create)} {
		id := l.want(r, 200, "").get("requestId")
		at, _ := time.Parse(time.RFC3339, r.get("serverTime"))
		if seen[id] || id != r.Header().Get("X-Request-Id") || !at.Equal(l.now.Truncate(time.Millisecond)) {
			t.Errorf("the envelope is wrong in %s", r.Body)
		}
		seen[id] = true
	}
}

func TestEveryLayerRefusesInOneShapeAndRepeatsNothingPrivate(t *testing.T) {
	l := start(t)
	outside, reader := l.note("Private", "Confidential").Text("id"), l.mint()
	l.want(l.post("/previews", create), 200, "")
	const unreached = `{"code":"NOT_FOUND","message":"this token reaches no document with that ID","retryable":false,` +
		`"details":{"hint":"list the documents to find their IDs"}}`
	for _, c := range []struct {
		name, token, request, body string
		status                     int
		failure                    string
	}{
		{"unknown token", l.token + "x", "GET /documents", "", 401,
			`{"code":"AUTHORIZATION_DENIED","message":"the token is unknown, expired or revoked","retryable":false}`},
		{"ordinary token", l.home.Token, "GET /documents", "", 403,
			`{"code":"AUTHORIZATION_DENIED","message":"this action takes only an automation token","retryable":false,` +
				`"details":{"hint":"create one with 'calternal token create --name NAME --collection COLLECTION'"}}`},
		{"missing scope", reader, "POST /previews", create, 403,
			`{"code":"AUTHORIZATION_DENIED","message":"this credential lacks the documents:write scope","retryable":false,` +
				`"details":{"hint":"use a token created with --scope documents:write","required_scopes":["documents:write"]}}`},
		{"no route", l.token, "GET /nothing", "", 404,
			`{"code":"NOT_FOUND","message":"this server has no route GET \"/automation/v1/nothing\"","retryable":false}`},
		{"no such method", l.token, "PUT /documents", "", 404,
			`{"code":"NOT_FOUND","message":"this server has no route PUT \"/automation/v1/documents\"","retryable":false}`},
		{"dots", l.token, "GET /../../api/v1/notes", "", 404,
			`{"code":"NOT_FOUND","message":"this server has no route GET \"/automation/v1/../../api/v1/notes\"","retryable":false}`},
		{"unknown parameter", l.token, "GET /documents?collection=Confidential", "", 422,
			`{"code":"VALIDATION_FAILED","message":"query.collection: unknown query parameter","retryable":false}`},
		{"broken JSON", l.token, "POST /previews", create[:len(create)-2], 400,
			`{"code":"VALIDATION_FAILED","message":"body: not valid JSON in UTF-8 with each key given once","retryable":false}`},
		{"wrong type", l.token, "POST /previews", `{"operation":"create","content":["confidential"]}`, 422,
			`{"code":"VALIDATION_FAILED","message":"body.content: expected string","retryable":false}`},
		{"huge body", l.token, "POST /previews", strings.Repeat("confidential", 100_000), 413,
			`{"code":"VALIDATION_FAILED","message":"the request's body is larger than the limit of 1048576 bytes","retryable":false,` +
				`"details":{"hint":"send less at a time"}}`},
		{"no version", l.token, "DELETE /documents/" + outside, "", 428,
			`{"code":"VALIDATION_FAILED","message":"this change needs the document's version in If-Match","retryable":false,` +
				`"details":{"hint":"read it first, and send its version"}}`},
		{"outside", l.token, "GET /documents/" + outside, "", 404, unreached},
		{"missing", l.token, "GET /documents/missing", "", 404, unreached},
		{"key used again", l.token, "POST /previews", strings.Replace(create, "text", "words", 1), 409,
			`{"code":"IDEMPOTENCY_CONFLICT","message":"this idempotency key was used for a different request","retryable":false,` +
				`"details":{"hint":"repeat that request exactly, or give this one a key of its own"}}`},
	} {
		t.Log(c.name)
		method, uri, _ := strings.Cut(c.request, " ")
		l.snapshot(l.send(t.Context(), c.token, method, uri, c.body), c.status, c.failure, "")
	}
}

func TestRateLimitIsEachTokensOwnAndLiftsWhenItSays(t *testing.T) {
	l := start(t)
	for range automation.Burst {
		l.want(l.get("/grant"), 200, "")
	}
	refused := l.post("/previews", create)
	l.snapshot(refused, 429, `{"code":"RATE_LIMITED","message":"too many requests with this token","retryable":true,"retryAfter":1,`+
		`"details":{"hint":"try again in 1 s"}}`, "")
	if wait := refused.Header().Get("Retry-After"); wait != "1" {
		t.Errorf("Retry-After is %q", wait)
	}
	l.want(l.send(t.Context(), l.mint(), http.MethodGet, "/grant", ""), 200, "")
	l.now = l.now.Add(time.Second)
	l.want(l.get("/operations/key-1"), 404, automation.NotFound)
}

func TestRunningOutOfTimeIsRetryable(t *testing.T) {
	l := start(t)
	late, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	l.snapshot(l.send(late, l.token, http.MethodPost, "/previews", create), 504,
		`{"code":"UPSTREAM_TIMEOUT","message":"the server ran out of time","retryable":true}`,
		`level=ERROR msg="request failed" operation=preview_document_change error="context deadline exceeded" request=ID`)
	l.want(l.post("/previews", create), 200, "")
}

func TestStorageFailuresTellTheCauseOnlyToTheLog(t *testing.T) {
	l := start(t)
	l.exec("CREATE TRIGGER broken AFTER INSERT ON approvals BEGIN SELECT RAISE(ABORT, 'injected'); END")
	l.snapshot(l.post("/previews", create), 500, `{"code":"UNAVAILABLE","message":"the server failed; its log has the cause","retryable":true}`,
		`level=ERROR msg="request failed" operation=preview_document_change error="sqlite3: constraint failed: injected" request=ID`)

	// A deferred constraint fails the commit itself.
	l.exec("DROP TRIGGER broken", "CREATE TABLE orphans (user INTEGER REFERENCES users DEFERRABLE INITIALLY DEFERRED)",
		"CREATE TRIGGER broken AFTER INSERT ON approvals BEGIN INSERT INTO orphans VALUES (-1); END")
	l.snapshot(l.post("/previews", create), 500,
		`{"code":"STORAGE_UNCERTAIN","message":"the server cannot tell whether the change was stored; its log has the cause","retryable":true,`+
			`"details":{"hint":"look up the operation by its key, or send the same request again; do not use a new key"}}`,
		`level=ERROR msg="request failed" operation=preview_document_change `+
			`error="the commit may or may not have been stored: sqlite3: constraint failed: FOREIGN KEY constraint failed" request=ID`)

	l.want(l.get("/operations/key-1"), 404, automation.NotFound)
	l.exec("DROP TRIGGER broken")
	l.want(l.post("/previews", create), 200, "")
}

func TestAFullHomeDoesNotTellItsSize(t *testing.T) {
	l := start(t)
	id := l.want(l.post("/previews", create), 200, "").get("previewId")
	l.home.Do(http.MethodPost, "/api/v1/approvals/"+id+"/approve", nil).Want(200)
	l.exec("UPDATE usage SET quota = 1")
	l.snapshot(l.post("/previews/"+id+"/commit", ""), 507,
		`{"code":"UNAVAILABLE","message":"there is no room for this change; nothing was changed","retryable":false,`+
			`"details":{"hint":"ask the Home's owner to free some space"}}`, "")
}
