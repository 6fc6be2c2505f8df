package invoke_test

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// putFile has a field of every kind, as an imported registry might.
func putFile() *registry.Action {
	action := &registry.Action{
		Summary: registry.Summary{ID: "put_file", Area: "files", Verb: "put"},
		Policy:  registry.Policy{Mutates: true, Replay: registry.ReplayNever},
		Method:  "PUT", Path: "/files/{path}/versions/{id}",
		RequestEncoding: registry.EncodingJSON, ResponseEncoding: registry.EncodingJSON,
		InputSchema: json.RawMessage(`{"properties":{"body":{"properties":{"logins":{"items":{"$ref":"#/$defs/Login"}}}}},
			"$defs":{"Login":{"properties":{"pin":{"anyOf":[{"writeOnly":true}]},"next":{"$ref":"#/$defs/Login"}}}}}`),
		Fields: []registry.Field{
			{Group: registry.GroupPath, Name: "path", Required: true, AllowSlash: true},
			{Group: registry.GroupPath, Name: "id", Required: true},
			{Group: registry.GroupQuery, Name: "tag"},
			{Group: registry.GroupQuery, Name: "key", Secret: true},
			{Group: registry.GroupHeaders, Name: "X-Pin", Secret: true},
			{Group: registry.GroupBody, Name: "password", Secret: true},
		},
	}
	for _, name := range []string{"If-Match", "Authorization", "Host"} {
		action.Fields = append(action.Fields, registry.Field{Group: registry.GroupHeaders, Name: name})
	}
	return action
}

const somePath = `"path":{"path":"a","id":"1"}`

func input(t *testing.T, text string) registry.Input {
	t.Helper()
	in, err := registry.ParseInput([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func invokerFor(client *httpx.Client) *invoke.Invoker {
	return &invoke.Invoker{Confirm: true, Connect: func(context.Context, bool) (*httpx.Client, error) { return client, nil }}
}

func dial(t *testing.T, address string, o httpx.Options) *invoke.Invoker {
	t.Helper()
	var err error
	if o.Server, err = httpx.ParseServer(address); err != nil {
		t.Fatal(err)
	}
	client, err := httpx.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return invokerFor(client)
}

func mock(t *testing.T, handler http.HandlerFunc, o httpx.Options) *invoke.Invoker {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return dial(t, server.URL, o)
}

// offline fails the test if anything asks for a connection.
func offline(t *testing.T, confirm, dryRun bool) *invoke.Invoker {
	return &invoke.Invoker{Confirm: confirm, DryRun: dryRun, Connect: func(context.Context, bool) (*httpx.Client, error) {
		t.Error("asked for a connection")
		return nil, io.EOF
	}}
}

func run(t *testing.T, v *invoke.Invoker, action *registry.Action, text string) invoke.Result {
	t.Helper()
	result, err := v.Run(t.Context(), action, input(t, text))
	if err != nil {
		t.Fatalf("%s %s: %v", action.ID, text, err)
	}
	return result
}

func TestDryRunShowsTheExactRequestAndWinsOverConfirm(t *testing.T) {
	const want = `{"method":"PUT","uri":"/home/files/Bills%2F50%25%20off%20%232%3B%20a+b%3F.txt/versions/9007199254740993` +
		`?tag=salt%2C%20pepper&tag=a%2Bb%26c&tag=&tag=1.50&tag=false",` +
		`"headers":{"Content-Type":"application/json","If-Match":"\"7\""},"body":{"size":4500000000,"due":null,"t":"<&>"}}`
	for _, confirm := range []bool{false, true} {
		v := offline(t, confirm, true)
		v.Prefix = func() (string, error) { return "/home", nil }
		result := run(t, v, putFile(), `{"path":{"path":"Bills/50% off #2; a+b?.txt","id":9007199254740993},
			"query":{"tag":["salt, pepper","a+b&c","",1.50,false]},"headers":{"if-match":"7"},
			"body":{"size":4500000000,"due":null,"t":"<&>"}}`)
		if string(result.JSON) != want || result.Plan == nil {
			t.Errorf("got  %s\nwant %s", result.JSON, want)
		}
	}
}

func TestWriteNeedsConfirmation(t *testing.T) {
	_, err := offline(t, false, false).Run(t.Context(), putFile(), input(t, "{"+somePath+"}"))
	if !failure.Is(err, failure.ConfirmationRequired) {
		t.Errorf("got %v", err)
	}
}

func TestInputCannotChangeTheRouteOrTheCaller(t *testing.T) {
	for _, text := range []string{
		`"path":{"path":"a","id":""}`, `"path":{"path":"a","id":".."}`, `"path":{"path":"a","id":"."}`,
		`"path":{"path":"a","id":"1/trash"}`, `"path":{"path":"a","id":[]}`, `"path":{"path":"a","id":null}`,
		`"path":{"path":"a/../b","id":"1"}`, `"path":{"path":"a/","id":"1"}`, `"path":{"path":"a"}`,
		somePath + `,"headers":{"authorization":"Bearer x"}`, somePath + `,"headers":{"Host":"x"}`,
		somePath + `,"headers":{"X-Pin":"1\r\nHost: x"}`, somePath + `,"headers":{"Cookie":"x"}`,
		somePath + `,"headers":{"If-Match":" "}`, somePath + `,"query":{"tag":null}`,
	} {
		for _, dryRun := range []bool{false, true} {
			if _, err := offline(t, true, dryRun).Run(t.Context(), putFile(), input(t, "{"+text+"}")); !failure.Is(err, failure.InvalidInput) {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
}

func TestEntityTagsGetTheirQuotes(t *testing.T) {
	for given, want := range map[string]string{
		`e-7`: `"e-7"`, `\"e-7\"`: `"e-7"`, `*`: `*`, `W/e`: `W/"e"`, `W/\"e\"`: `W/"e"`, `\"a\", \"b\"`: `"a", "b"`,
	} {
		plan := run(t, offline(t, false, true), putFile(), `{`+somePath+`,"headers":{"If-Match":"`+given+`"}}`).Plan
		if got := plan.Headers["If-Match"]; got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestAnyNameArrivesAsItWasGiven(t *testing.T) {
	var got [3]string
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /files/{path}/versions/{id}", func(w http.ResponseWriter, r *http.Request) {
		got = [3]string{r.PathValue("path"), r.PathValue("id"), r.URL.Query().Get("tag")}
		w.WriteHeader(http.StatusNoContent)
	})
	pieces := []string{"%20", "%2F", "%", " ", "+", "#", "?", ";", "&", "=", "..", `\`, "{id}", "{path}", "é", "😀", "\n", `"`, ":", "@", "*", "["}
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
	}
	for _, v := range []*invoke.Invoker{mock(t, mux.ServeHTTP, httpx.Options{}), invokerFor(httpx.InProcess(mux, httpx.Options{}))} {
		for range 200 {
			want := [3]string{name() + "/" + name(), name(), name()}
			text, err := json.Marshal(map[string]map[string]string{"path": {"path": want[0], "id": want[1]}, "query": {"tag": want[2]}})
			if err != nil {
				t.Fatal(err)
			}
			if run(t, v, putFile(), string(text)); got != want {
				t.Fatalf("sent %q, the server read %q", want, got)
			}
		}
	}
}

func TestSecretsAreSentButNeverShown(t *testing.T) {
	const body = `{"password":"hunter2","n":1.0,"logins":[{"pin":null,"next":{"user":"owner","pin":"hunter2"}}]}`
	in := input(t, `{`+somePath+`,"query":{"key":"hunter2"},"headers":{"x-pin":"hunter2"},"body":`+body+`}`)

	plan, err := offline(t, false, true).Run(t.Context(), putFile(), in)
	if err != nil || strings.Contains(string(plan.JSON), "hunter2") || string(plan.Plan.Body) != strings.ReplaceAll(body, "hunter2", httpx.Redacted) {
		t.Errorf("planned %s, %v", plan.JSON, err)
	}

	var trace strings.Builder
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		if sent, _ := io.ReadAll(r.Body); string(sent) != body || r.URL.RawQuery != "key=hunter2" || r.Header.Get("X-Pin") != "hunter2" {
			t.Errorf("the server got %s %v %s", r.URL, r.Header, sent)
		}
		w.WriteHeader(http.StatusNoContent)
	}, httpx.Options{Trace: &trace})
	if _, err := v.Run(t.Context(), putFile(), in); err != nil || strings.Contains(trace.String(), "hunter2") {
		t.Errorf("%v\n%s", err, &trace)
	}
}

func TestRepliesBecomeResults(t *testing.T) {
	const document = "{ \"uid\": 9007199254740993, \"added_later\": \"<\\u00e9>\" }\n"
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		switch r.URL.Query().Get("tag") {
		case "json":
			_, _ = io.WriteString(w, document)
		case "created":
			w.Header().Set("Location", "/uploads/1")
			w.WriteHeader(http.StatusCreated)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	}, httpx.Options{})
	for tag, want := range map[string]string{
		"json": document, "created": `{"ok":true,"headers":{"location":"/uploads/1"}}`, "empty": `{"ok":true}`,
	} {
		if got := run(t, v, putFile(), `{`+somePath+`,"query":{"tag":"`+tag+`"}}`).JSON; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUncertainWriteSaysHowToCheck(t *testing.T) {
	v := mock(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, httpx.Options{})
	_, err := v.Run(t.Context(), putFile(), input(t, "{"+somePath+"}"))
	if !failure.Is(err, failure.OutcomeUnknown) || !strings.Contains(failure.From(err).Hint, "calternal action files") {
		t.Errorf("got %#v", err)
	}
}
