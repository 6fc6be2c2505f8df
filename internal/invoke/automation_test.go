package invoke_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestAllFollowsAfterAndKeepsThePosition(t *testing.T) {
	action := listFiles()
	action.Fields[1].Name = "after"
	var asked []string
	result, err := invokerPaging(map[string]string{
		"limit=8":         `{"requestId":"1","items":[1],"next_cursor":"a","anchor":"first","position":"p"}`,
		"after=a&limit=8": `{"requestId":"2","items":[2],"next_cursor":null,"anchor":"later","position":"q"}`,
	}, &asked).All(t.Context(), action, registry.Input{})
	if want := `{"items":[1,2],"next_cursor":null,"anchor":"first","position":"q","requestId":"2"}`; err != nil || string(result.JSON) != want {
		t.Errorf("asked %q and got %s, %v", asked, result.JSON, err)
	}
}

func TestEachAutomationCodeHasItsExitStatus(t *testing.T) {
	for _, c := range []struct {
		code         string
		status, exit int
	}{
		{"AUTHORIZATION_DENIED", 401, 3}, {"AUTHORIZATION_DENIED", 403, 3}, {"VALIDATION_FAILED", 422, 2}, {"VALIDATION_FAILED", 428, 2},
		{"NOT_FOUND", 404, 4}, {"VERSION_CONFLICT", 412, 5}, {"IDEMPOTENCY_CONFLICT", 409, 5}, {"PATH_TAKEN", 409, 5},
		{"CURSOR_EXPIRED", 409, 5}, {"CURSOR_INVALID", 422, 2},
		{"APPROVAL_REQUIRED", 409, 5}, {"APPROVAL_REJECTED", 409, 5}, {"APPROVAL_EXPIRED", 409, 5},
		{"RATE_LIMITED", 429, 6}, {"UNAVAILABLE", 500, 6}, {"UNAVAILABLE", 503, 6}, {"UNAVAILABLE", 507, 6},
		{"UPSTREAM_TIMEOUT", 504, 7}, {"STORAGE_UNCERTAIN", 500, 7},
	} {
		body, sent := fmt.Sprintf(`{"requestId":"r","error":{"code":%q,"message":"no","retryable":true}}`, c.code), 0
		_, err := mock(t, func(w http.ResponseWriter, _ *http.Request) {
			sent++
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, body)
		}, httpx.Options{}).Run(t.Context(), named(t, "commit_document_change"), input(t, `{"path":{"previewId":"p"}}`))
		f := failure.From(err)
		if f.Code.Exit() != c.exit || f.HTTP == nil || f.HTTP.Code != c.code || string(f.HTTP.Body) != body || sent != 1 {
			t.Errorf("%+v: sent %d times, and got %+v", c, sent, f)
		}
		if c.exit == 7 && !strings.Contains(f.Hint, "never use a new key") {
			t.Errorf("%s: the hint is %q", c.code, f.Hint)
		}
	}
}

func TestFailedItemsAreNeverASuccess(t *testing.T) {
	for reply, want := range map[string]string{
		`{"status":"complete","outcomes":[{}]}`:             "",
		`{"status":"partial","outcomes":[{},{"error":{}}]}`: "1 of 2 items failed",
		`{"status":"failed","outcomes":[{"error":{}}]}`:     "1 of 1 items failed",
	} {
		err := invoke.Shortfall(named(t, "commit_document_changes"), invoke.Result{JSON: []byte(reply)})
		if (err == nil) != (want == "") || err != nil && (err.Error() != want || !failure.Is(err, failure.Partial)) {
			t.Errorf("%s: %v", reply, err)
		}
	}
}

func TestAutomationOnTheRealServer(t *testing.T) {
	s := servertest.Start(t)
	for _, title := range []string{"One", "Two", "Three"} {
		s.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"folder": "Bot", "title": title}).Want(http.StatusCreated)
	}
	bot := dial(t, s.URL, httpx.Options{Token: s.Automation([]string{"Bot"}, "documents:read", "documents:write").Token})
	all, err := bot.All(t.Context(), named(t, "list_documents"), input(t, `{"query":{"limit":1}}`))
	if err != nil || gjson.GetBytes(all.JSON, "items.#").Int() != 3 {
		t.Fatalf("got %s, %v", all.JSON, err)
	}
	run(t, bot, named(t, "list_document_changes"), `{"query":{"cursor":`+gjson.GetBytes(all.JSON, "anchor").Raw+`}}`)

	commit := named(t, "commit_document_changes")
	err = invoke.Shortfall(commit, run(t, bot, commit, `{"body":{"previewIds":["a","b"]}}`))
	if !failure.Is(err, failure.Partial) || err.Error() != "2 of 2 items failed" {
		t.Errorf("got %v", err)
	}
}
