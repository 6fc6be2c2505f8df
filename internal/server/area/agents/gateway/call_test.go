package gateway_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const (
	callURI   = "/api/v1/actions/call"
	auditURI  = "/api/v1/actions/audit"
	createDoc = "arinova.doc.create_doc"
	getDoc    = "arinova.doc.get_doc"
	appendDoc = "arinova.doc.append_doc"
	enable    = "arinova.office_apps.enable"
	reused    = "IDEMPOTENCY_KEY_REUSED_WITH_DIFFERENT_ARGS"
)

// start gives a server, and an agent that may edit the doc with the ID doc.
func start(t *testing.T) (s *servertest.Server, bot servertest.Agent, doc string) {
	s = servertest.Start(t)
	doc = s.Do(http.MethodPost, "/api/v1/docs", body{"title": "Plan", "content": "first"}).Want(201).Text("id")
	return s, s.Agent("bot").Grant("doc", doc, "editor"), doc
}

func sub(name string, params body) body { return body{"sub_action": name, "params": params} }

func wantFailure(reply servertest.Reply, code string) servertest.Reply {
	return reply.Has("status", "error").Has("error.code", code).Has("result", "")
}

func TestBothNamesGiveTheSameEnvelope(t *testing.T) {
	_, bot, doc := start(t)
	unset := body{"type": "action_call", "taskId": nil, "messageId": nil, "dryRun": nil, "reason": nil, "metadata": nil, "parentCallId": nil, "id": "one"}
	flat := bot.Call(getDoc, body{"docId": doc}, unset).Has("action", getDoc).Has("id", "one").Has("type", "action_result").
		Has("status", "success").Has("result.content", "first").Has("actionVersion", "1.0.0").Has("dryRun", "false")
	bot.Call("arinova_doc", sub("get_doc", body{"docId": doc}), body{"taskId": "t"}).
		Has("action", "arinova_doc").Has("taskId", "t").Has("result", flat.Text("result"))
	bot.Call("arinova_doc", body{"sub_action": "list_docs"}).Has("result.items.#", "1")
	bot.Call("arinova.doc.list_docs", nil).Has("result.items.#", "1")

	want := strings.Fields("action actionVersion completedAt confirmation dryRun error id progress result status taskId traceId type")
	for _, reply := range []servertest.Reply{flat, bot.Call("nothing", nil)} {
		if got := slices.Sorted(maps.Keys(gjson.Parse(reply.Body).Map())); !slices.Equal(got, want) || reply.Text("completedAt") == "" {
			t.Errorf("the envelope is %s", reply.Body)
		}
	}
}

func TestRefusalsHaveStableCodes(t *testing.T) {
	s, bot, doc := start(t)
	other := s.Do(http.MethodPost, "/api/v1/docs", body{"title": "Other"}).Want(201).Text("id")
	for _, c := range []struct {
		action    string
		arguments body
		code      string
	}{
		{"arinova.doc.nothing", nil, "UNKNOWN_ACTION"},
		{"get_doc", body{"docId": doc}, "UNKNOWN_ACTION"},
		{"doc", sub("get_doc", body{"docId": doc}), "UNKNOWN_ACTION"},
		{"arinova_office_apps", sub("enable", body{"apps": []string{"doc"}}), "UNKNOWN_ACTION"},
		{"arinova_doc", nil, "MISSING_REQUIRED_ARGUMENT"},
		{"arinova_doc", sub("rename_workbook", nil), "INVALID_ARGUMENTS"},
		{"arinova_doc", body{"sub_action": 7}, "INVALID_ARGUMENTS"},
		{"arinova_doc", body{"sub_action": "get_doc", "docId": doc}, "INVALID_ARGUMENTS"},
		{"arinova_doc", body{"sub_action": "get_doc", "params": doc}, "INVALID_ARGUMENTS"},
		{getDoc, nil, "MISSING_REQUIRED_ARGUMENT"},
		{getDoc, body{"docId": doc, "more": 1}, "INVALID_ARGUMENTS"},
		{getDoc, body{"docId": 1}, "INVALID_ARGUMENTS"},
		{getDoc, body{"docId": ".."}, "INVALID_ARGUMENTS"},
		{getDoc, body{"docId": doc + "/versions"}, "INVALID_ARGUMENTS"},
		{getDoc, body{"docId": strings.Repeat("x", 64<<10)}, "INVALID_ARGUMENTS"},
		{appendDoc, body{"docId": doc, "content": strings.Repeat("x", 1<<20)}, "INVALID_ARGUMENTS"},
		{getDoc, body{"docId": other}, "RESOURCE_NOT_FOUND"},
		{appendDoc, body{"docId": doc, "content": "x", "expectedVersion": 9}, "RESOURCE_CONFLICT"},
	} {
		wantFailure(bot.Call(c.action, c.arguments), c.code)
	}
	write := body{"docId": doc, "content": "x"}
	for _, slip := range []string{"dry_run", "dryrun", "DryRun", "dyrRun", "is_dry_run", "conversation_id", "conversation", "argument"} {
		wantFailure(bot.Call(appendDoc, write, body{slip: true}), "INVALID_ARGUMENTS")
	}
	wantFailure(bot.Call(appendDoc, write, body{"dryRun": "true"}), "INVALID_ARGUMENTS")
	wantFailure(bot.Call(appendDoc, write, body{"id": nil}), "MISSING_REQUIRED_ARGUMENT")
	wantFailure(bot.Call(appendDoc, write, body{"conversationId": "unknown"}), "PERMISSION_DENIED")
	s.Get("/api/v1/docs/"+doc).Has("content", "first")

	// An action's own size limit applies, not the limit on a command's input.
	bot.Call(appendDoc, body{"docId": doc, "content": strings.Repeat("x", 200<<10)}).Has("status", "success")
}

func TestANewerClientMayAddMembers(t *testing.T) {
	_, bot, doc := start(t)
	bot.Call(getDoc, body{"docId": doc}, body{"traceId": "theirs", "priority": 1, "options": body{}, "dry_run": nil}).Has("status", "success")
}

func TestOnlyAnAgentCalls(t *testing.T) {
	s, _, _ := start(t)
	call := body{"id": "one", "action": "arinova.doc.list_docs"}
	s.Do(http.MethodPost, callURI, call).Want(403)
	s.As("").Do(http.MethodPost, callURI, call).Want(401)
}

// Each call would fail several steps, and the earliest one answers.
func TestStepsComeInOrder(t *testing.T) {
	s, bot, _ := start(t)
	public, once := bot.In(body{"public": true}), body{"id": "used"}
	wantFailure(public.Call(appendDoc, body{"docId": "missing", "content": "x"}, once), "PERMISSION_DENIED").Has("error.details.reason", "public_conversation")
	wantFailure(public.Call(createDoc, body{"title": "New"}, once), reused)
	s.Do(http.MethodPatch, "/api/v1/apps/doc", body{"creation": false}).Want(200)
	wantFailure(public.Call(createDoc, body{"title": "New"}, once), "PERMISSION_DENIED").Has("error.details.reason", "creation_disabled")
	wantFailure(public.Call(createDoc, body{"title": 1}, once), "INVALID_ARGUMENTS")
	wantFailure(public.Call("arinova_doc", sub("create", body{"title": 1}), once), "INVALID_ARGUMENTS").Has("error.details.subActions.0", "append_doc")
}

func TestTheCreationGateLeavesGrantsAlone(t *testing.T) {
	s, bot, doc := start(t)
	s.Do(http.MethodPatch, "/api/v1/apps/doc", body{"creation": false}).Want(200)
	for _, dry := range []bool{false, true} {
		wantFailure(bot.Call(createDoc, body{"title": "New"}, body{"dryRun": dry}), "PERMISSION_DENIED")
		wantFailure(bot.Call("arinova_doc", sub("create_doc", body{"title": "New"}), body{"dryRun": dry}), "PERMISSION_DENIED")
	}
	bot.Call(appendDoc, body{"docId": doc, "content": "x"}).Has("status", "success")
}

func TestOnlyTheOwnerTriggersEnablingAndNeverInPublic(t *testing.T) {
	s, bot, _ := start(t)
	s.Member("member")
	apps := body{"apps": []string{"sheet"}}
	wantFailure(bot.In(body{"user": "member"}).Call(enable, apps), "PERMISSION_DENIED")
	wantFailure(bot.In(body{"public": true}).Call(enable, apps), "PERMISSION_DENIED")
	bot.Call(enable, apps, body{"dryRun": true}).Has("result.wouldReturn.enabled", `["sheet"]`)
	bot.Call(enable, apps).Has("result.enabled", `["sheet"]`)
}

func TestADryRunLeavesOnlyItsAuditRow(t *testing.T) {
	s, bot, doc := start(t)
	position, dry := s.Get("/api/v1/changes/position").Text("cursor"), body{"dryRun": true, "id": "one"}
	bot.Call(createDoc, body{"title": "New"}, dry).Has("dryRun", "true").Has("result.wouldCreate", "true").Has("result.wouldReturn.name", "New")
	bot.Call("arinova.doc.export_doc", body{"docId": doc}, dry).Has("result.wouldExecute", "true").Has("result.resource.id", doc)
	wantFailure(bot.Call(appendDoc, body{"docId": "missing", "content": "x"}, dry), "RESOURCE_NOT_FOUND")
	s.Get("/api/v1/docs").Has("items.#", "1")
	s.Get("/api/v1/changes/position").Has("cursor", position)
	s.Get(auditURI).Has("items.#.dryRun", "[true,true,true]")

	bot.Call(appendDoc, body{"docId": doc, "content": strings.Repeat("x", 20<<10)}, body{"id": "one"}).Has("status", "success")
	bot.Call(getDoc, body{"docId": doc}, body{"dryRun": true}).Has("status", "success").Has("result.wouldReturn", "")
}

func TestRateLimitSparesRetriesAndOtherAgents(t *testing.T) {
	s, bot, doc := start(t)
	change, first := body{"docId": doc, "content": "x"}, body{"id": "first"}
	bot.Call(appendDoc, change, first)
	// With the clock set back, the rate limit never refills, however slow the test.
	for range 300 {
		s.Advance(-time.Minute)
		bot.Call(appendDoc, change, body{"dryRun": true})
	}
	s.Advance(-time.Minute)
	if wantFailure(bot.Call(appendDoc, change, body{"id": "late"}), "RATE_LIMITED").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	bot.Call(appendDoc, change, first).Has("status", "success")
	s.Agent("other").Call(createDoc, body{"title": "New"}).Has("status", "success")
	s.Advance(24 * time.Hour)
	bot.Call(appendDoc, change, body{"id": "late"}).Has("status", "success")
}

// lateBody is both a request's body and its context. The context's deadline passes
// once the body has been read.
type lateBody struct {
	context.Context
	text io.Reader
	end  context.CancelFunc
}

func (l lateBody) Read(p []byte) (int, error) {
	l.end()
	return l.text.Read(p)
}

func (l lateBody) Value(any) any { return nil }

func (l lateBody) Err() error {
	if l.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestATimeoutChangesNothingAndFreesTheID(t *testing.T) {
	s, bot, _ := start(t)
	late := lateBody{text: strings.NewReader(`{"id": "one", "action": "arinova.doc.create_doc", "arguments": {"title": "New"}}`)}
	late.Context, late.end = context.WithCancel(t.Context())
	request, reply := httptest.NewRequestWithContext(late, http.MethodPost, callURI, late), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+bot.Token)
	s.Handler.ServeHTTP(reply, request)
	s.Get(auditURI).Has("items.#.errorCode", `["ACTION_TIMEOUT"]`).Has("items.0.traceId", gjson.Get(reply.Body.String(), "traceId").Str)
	s.Get("/api/v1/docs").Has("items.#", "1")
	bot.Call(createDoc, body{"title": "New"}, body{"id": "one"}).Has("status", "success")
}
