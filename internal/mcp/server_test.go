package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry"
)

func TestUnavailableToolsCannotBeCalledByAnyName(t *testing.T) {
	actions := ownActions(t)
	base := newStdioClient(t, actions, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) }))
	base.Scopes = func(context.Context) []registry.Scope { return []registry.Scope{"data", "account", "admin"} }
	unconfirmed, readOnly, notes := base, base, base
	unconfirmed.Confirm, readOnly.ReadOnly, notes.Areas = false, true, []string{"notes"}
	for _, r := range []stdioClient{base, unconfirmed, readOnly, notes} {
		listed := r.list().Get("tools.#.name").Raw
		var direct, compact []string
		for _, summary := range actions.Summaries("") {
			action, err := actions.Action(summary.ID)
			if err != nil {
				t.Fatal(err)
			}
			offered := slices.Contains(action.Surfaces, "mcp") && (!action.Mutates || r.Confirm && !r.ReadOnly) && (r.Areas == nil || action.Area == "notes")
			if strings.Contains(listed, `"`+action.Name+`"`) != (offered && action.Area != "automation") {
				t.Errorf("%s: offered is %v, but the list says otherwise", action.ID, offered)
			}
			if offered {
				continue
			}
			for _, name := range append(action.Names(), "calternal_api_"+action.ID) {
				direct = append(direct, callLine(name, "{}"))
				for _, tool := range []string{"explain_action", "run_read_action", "run_write_action"} {
					compact = append(compact, callLine(tool, `{"action":"`+name+`"}`))
				}
			}
		}
		for _, calls := range [][]string{direct, compact} {
			for i := range calls {
				calls[i] = strings.Replace(calls[i], `"id":1`, fmt.Sprintf(`"id":%d`, i+1), 1)
			}
			replies := r.send(strings.Join(calls, ""))
			if len(replies) != len(calls) {
				t.Fatalf("%d calls got %d replies", len(calls), len(replies))
			}
			for _, reply := range replies {
				message := reply.Get("error.message").Str
				if !strings.Contains(message, "not offered") && !strings.Contains(message, "changes data") && !strings.Contains(message, "outside the areas") {
					t.Errorf("%s gave %s", calls[reply.Get("id").Int()-1], reply.Raw)
				}
			}
			r.Compact = true
		}
	}
}

func TestTheListFollowsScopesAndIsPrivate(t *testing.T) {
	r := newStdioClient(t, ownActions(t), nil)
	if list := r.list(); list.Get("cacheScope").Str != "private" || list.Get("ttlMs").Raw != "0" || r.tool("list_users").Exists() {
		t.Errorf("the list is %.100s, or has an admin's tool", list.Raw)
	}
	r.Scopes = func(context.Context) []registry.Scope { return []registry.Scope{"admin"} }
	if !r.tool("list_users").Exists() || r.tool("list_notes").Exists() {
		t.Error("the list ignores the scopes")
	}
}

func TestNoteRoundTrip(t *testing.T) {
	r := homeClient(t)
	// The groups come as strings, and the text only looks like one of them.
	note := r.ok("create_note", `{"body":"{\"title\":\"Plan\",\"body\":\"{\\\"a\\\":1}\",\"properties\":\"{\\\"n\\\":9007199254740993}\"}"}`)
	r.checkOutputSchema("create_note", note)
	read := r.ok("calternal_api_get_note", fmt.Sprintf(`{"path":%q}`, `{"id":`+note.Get("id").Raw+`}`))
	if strings.TrimSpace(read.Get("body").Str) != `{"a":1}` || read.Get("properties.n").Raw != "9007199254740993" {
		t.Errorf("read %s", read.Raw)
	}
	conflict := r.content("create_note", `{"body":{"title":"Plan"}}`, true)
	if conflict.Get("error.status").Int() != 409 || conflict.Get("error.code").Str == "" || conflict.Get("payload").Exists() {
		t.Errorf("a conflict gave %s", conflict.Raw)
	}
	r.checkOutputSchema("create_note", conflict)

	r.wantInvalidParams("create_note", `{"body":{"titel":"Plan"}}`, `did you mean "title"`)
	r.wantInvalidParams("create_note", `{"body":{"title":"A","title":"B"}}`, "repeated")
	r.wantInvalidParams("create_note", `{"body":"{\"title\":\"A\",\"title\":\"B\"}"}`, "must be an object")
	r.wantInvalidParams("create_note", `{"body":{"title":"A","body":"`+strings.Repeat("a", registry.MaxInput)+`"}}`, "128 KiB")
	r.wantInvalidParams("create_note", `{"body":{"title":"A"},"fields":["id"]}`, "unknown group")
	r.wantInvalidParams("get_note", `{"path":{"id":".."}}`, "path.id")
	r.wantInvalidParams("get_note", `[]`, "must be an object")
	r.wantInvalidParams("get_not", `{}`, `did you mean "get_note"`)
	r.wantInvalidParams("dispatch", `{}`, "unknown tool")

	r.DryRun = true
	plan := r.ok("create_note", `{"body":{"title":"Planned"}}`)
	r.checkOutputSchema("create_note", plan)
	if plan.Get("dry_run.method").Str != "POST" || r.ok("list_notes", "null").Get("items.#").Int() != 1 {
		t.Errorf("a dry run gave %s, or wrote", plan.Raw)
	}
}

func TestCompact(t *testing.T) {
	r := homeClient(t)
	r.Compact = true
	if list := r.list(); len(list.Raw) >= 4<<10 || list.Get("tools.#").Int() != 4 || !r.tool("run_write_action").Get("annotations.destructiveHint").Bool() {
		t.Errorf("the list has %d bytes: %s", len(list.Raw), list.Raw)
	}
	found := r.ok("search_actions", `{"query":"how to create a note"}`).Get("actions.0")
	if found.Get("action").Str != "create_note" {
		t.Fatalf("found %s", found.Raw)
	}
	call := `{"action":"create_note","input":` + r.ok("explain_action", `{"action":"create_note"}`).Get("example").Raw + "}"
	r.wantInvalidParams("run_read_action", call, "is run with run_write_action")
	r.wantInvalidParams("create_note", "{}", "unknown tool")
	r.wantInvalidParams("run_read_action", `{"action":"list_notes","query":{}}`, `unknown key "query"`)
	r.ok(found.Get("run_with").Str, call)
	if got := r.ok("run_read_action", `{"action":"list_notes","input":"{\"fields\":[\"title\"]}"}`).Raw; got != `{"items":[{"title":"Plan"}],"next_cursor":null}` {
		t.Errorf("listed %s", got)
	}

	r.ReadOnly = true
	var names []string
	for offset := "0"; offset != ""; {
		page := r.ok("search_actions", `{"offset":`+offset+"}")
		for _, name := range page.Get("actions.#.action").Array() {
			names = append(names, name.Raw)
		}
		offset = page.Get("next_offset").Raw
	}
	writer := r.tool("run_write_action")
	if r.Compact = false; writer.Exists() || "["+strings.Join(names, ",")+"]" != r.list().Get("tools.#.name").Raw {
		t.Errorf("read-only, it offers a writer or finds %s", names)
	}
}

func TestResultsOfAnotherService(t *testing.T) {
	route := func(id, schema string) string {
		return fmt.Sprintf(`"/%s":{"get":{"operationId":%[1]q,"parameters":[{"name":"n","in":"query","schema":{"type":"integer"}}],`+
			`"responses":{"200":{"description":"","content":{"application/json":{"schema":%s}}}}}}`, id, schema)
	}
	const job = `{"type":"object","required":["error"],"additionalProperties":false,"properties":{"error":{"type":"string"}}}`
	r := serviceClient(t, strings.Join([]string{
		route("numbers", `{"type":"array","items":{"type":"integer"}}`), route("job", job), route("gateway", job),
		`"/ping":{"get":{"operationId":"ping","responses":{"204":{"description":""}}}}`,
	}, ","), "", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		status, body := 204, ""
		switch r.URL.Path {
		case "/numbers":
			status, body = 200, "["+r.URL.Query().Get("n")+"]"
		case "/job":
			status, body = 409, `{"message":"it is locked","holders":[1]}`
		case "/gateway":
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Retry-After", "7")
			status, body = 502, "<html>internal name</html>"
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	numbers := r.ok("numbers", `{"query":{"n":123456789012345678901234567890}}`)
	if r.checkOutputSchema("numbers", numbers); numbers.Raw != `{"result":[123456789012345678901234567890]}` {
		t.Errorf("an array gave %s", numbers.Raw)
	}
	locked := r.content("job", "{}", true)
	if r.checkOutputSchema("job", locked); locked.Get("error.code").Str != "conflict" || !strings.Contains(locked.Get("error.message").Str, "it is locked") || locked.Get("payload.holders.0").Int() != 1 {
		t.Errorf("a conflict gave %s", locked.Raw)
	}
	if gateway := r.content("gateway", "{}", true); strings.Contains(gateway.Raw, "internal name") || gateway.Get("error.retry_after").Int() != 7 {
		t.Errorf("a gateway's page gave %s", gateway.Raw)
	}
	if ping := r.call("ping", "{}").Get("result"); ping.Get("structuredContent").Exists() || ping.Get("content.0.text").Str != `{"ok":true}` {
		t.Errorf("an empty reply gave %s", ping.Raw)
	}
}
