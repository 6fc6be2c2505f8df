package invoke_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func embedded(t *testing.T) *registry.Registry {
	t.Helper()
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	return actions
}

func named(t *testing.T, id string) *registry.Action {
	t.Helper()
	action, err := embedded(t).Action(id)
	if err != nil {
		t.Fatal(err)
	}
	return action
}

func TestEveryActionPlansOfflineAndEveryWriteNeedsConfirmation(t *testing.T) {
	summaries := embedded(t).Summaries("")
	if len(summaries) == 0 {
		t.Fatal("the registry is empty")
	}
	for _, summary := range summaries {
		action := named(t, summary.ID)
		result, err := offline(t, true, true).Run(t.Context(), action, action.Example)
		if err != nil || result.Plan.Method != action.Method || strings.Contains(result.Plan.URI, "{") {
			t.Errorf("%s planned %s, %v", action.ID, result.JSON, err)
		}
		if action.Mutates {
			if _, err := offline(t, false, false).Run(t.Context(), action, action.Example); !failure.Is(err, failure.ConfirmationRequired) {
				t.Errorf("%s without confirmation gave %v", action.ID, err)
			}
		}
	}
}

func TestNotesOnTheRealServer(t *testing.T) {
	for name, reach := range map[string]func(*testing.T, *servertest.Server) *invoke.Invoker{
		"in process": func(_ *testing.T, s *servertest.Server) *invoke.Invoker {
			return invokerFor(httpx.InProcess(s.Owner, httpx.Options{}))
		},
		"under a prefix": func(t *testing.T, s *servertest.Server) *invoke.Invoker {
			front := httptest.NewServer(http.StripPrefix("/home", s.Handler))
			t.Cleanup(front.Close)
			return dial(t, front.URL+"/home/", httpx.Options{Token: s.Token})
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := reach(t, servertest.Start(t))
			var note gjson.Result
			for i := range 5 {
				note = gjson.ParseBytes(run(t, v, named(t, "create_note"), fmt.Sprintf(`{"body":{"title":"50%% off #%d","folder":"a+b c"}}`, i)).JSON)
			}
			all, err := v.All(t.Context(), named(t, "list_notes"), input(t, `{"query":{"limit":2,"folder":"a+b c"}}`))
			if err != nil || gjson.GetBytes(all.JSON, "items.#").Int() != 5 || gjson.GetBytes(all.JSON, "items.4.title").Str != "50% off #4" {
				t.Errorf("listed %s, %v", all.JSON, err)
			}

			const uid = `"uid":9007199254740993`
			edit := fmt.Sprintf(`{"path":{"id":%q},"headers":{"If-Match":%s},"body":{"properties":{%s}}}`,
				note.Get("id").Str, note.Get("etag").Str, uid)
			if got := run(t, v, named(t, "set_note_properties"), edit).JSON; !strings.Contains(string(got), uid) {
				t.Errorf("the digits were lost: %s", got)
			}
			_, err = v.Run(t.Context(), named(t, "set_note_properties"), input(t, edit))
			if !failure.Is(err, failure.Conflict) || failure.From(err).HTTP.Code != "stale_revision" {
				t.Errorf("a stale edit gave %v", err)
			}
			if _, err = v.Run(t.Context(), named(t, "get_note"), input(t, `{"path":{"id":"none"}}`)); !failure.Is(err, failure.NotFound) {
				t.Errorf("a missing note gave %v", err)
			}
		})
	}
}

func TestRealServerRefusals(t *testing.T) {
	s := servertest.Start(t)
	for _, c := range []struct {
		address, token, hint string
		want                 failure.Code
	}{
		{s.URL, "wrong", "", failure.Unauthenticated},
		{s.URL, s.Mint("account"), "", failure.Forbidden},
		{s.URL + "/wrong", s.Token, "prefix", failure.NotFound},
	} {
		_, err := dial(t, c.address, httpx.Options{Token: c.token}).Run(t.Context(), named(t, "list_notes"), registry.Input{})
		if !failure.Is(err, c.want) || !strings.Contains(failure.From(err).Hint, c.hint) {
			t.Errorf("got %#v, want %s", err, c.want)
		}
	}
}

func TestGatewayFailureAfterTheCommitLeavesOneNote(t *testing.T) {
	s := servertest.Start(t)
	requests := make(chan struct{}, 8)
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- struct{}{}
		s.Owner.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	}, httpx.Options{})
	_, err := v.Run(t.Context(), named(t, "create_note"), input(t, `{"body":{"title":"Plan"}}`))
	if !failure.Is(err, failure.OutcomeUnknown) || len(requests) != 1 {
		t.Errorf("got %v after %d requests", err, len(requests))
	}
	if count := s.Get("/api/v1/notes").Text("items.#"); count != "1" {
		t.Errorf("the server has %s notes", count)
	}
}
