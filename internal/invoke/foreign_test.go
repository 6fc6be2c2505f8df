package invoke_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// foreign is a read of another service.
func foreign(route string, fields ...registry.Field) *registry.Action {
	return &registry.Action{
		Summary: registry.Summary{ID: "list", Area: "things", Verb: "list"}, Method: "GET", Path: route, Fields: fields,
		Linked: true, ResponseEncoding: registry.EncodingJSON, InputSchema: json.RawMessage(`{}`),
	}
}

func TestStyles(t *testing.T) {
	const array, object, refused = `["a b","c,d"]`, `{"R":1,"G":2}`, ""
	for _, c := range []struct {
		group       registry.Group
		style       registry.Style
		explode     bool
		value, want string
	}{
		{"path", "", false, array, "/a%20b,c%2Cd"},
		{"path", "simple", false, object, "/R,1,G,2"},
		{"path", "simple", true, object, "/R=1,G=2"},
		{"path", "label", false, array, "/.a%20b,c%2Cd"},
		{"path", "label", true, object, "/.R=1.G=2"},
		{"path", "matrix", false, object, "/;x.y=R,1,G,2"},
		{"path", "matrix", true, array, "/;x.y=a%20b;x.y=c%2Cd"},
		{"path", "matrix", true, object, "/;R=1;G=2"},
		{"path", "label", false, `"."`, refused},
		{"path", "label", true, `{}`, refused},
		{"path", "simple", false, `{"a":"\u002f.."}`, refused},
		{"query", "", false, array, "/?x.y=a%20b&x.y=c%2Cd"},
		{"query", "", false, object, "/?R=1&G=2"},
		{"query", "", false, `{"_method":"DELETE"}`, refused},
		{"query", "form", false, array, "/?x.y=a%20b,c%2Cd"},
		{"query", "spaceDelimited", false, `[1,2]`, "/?x.y=1%202"},
		{"query", "spaceDelimited", false, array, refused},
		{"query", "pipeDelimited", false, object, "/?x.y=R%7C1%7CG%7C2"},
		{"query", "tabDelimited", false, object, "/?x.y=R%091%09G%092"},
		{"query", "deepObject", true, `{"a":{"b":[1]},"c":[{"d":"&"}]}`, "/?x.y%5Ba%5D%5Bb%5D%5B%5D=1&x.y%5Bc%5D%5B0%5D%5Bd%5D=%26"},
	} {
		action := foreign(map[registry.Group]string{"path": "/{x.y}", "query": "/"}[c.group],
			registry.Field{Group: c.group, Name: "x.y", Style: c.style, Explode: c.explode})
		result, err := offline(t, false, true).Run(t.Context(), action, input(t, fmt.Sprintf(`{%q:{"x.y":%s}}`, c.group, c.value)))
		if c.want == refused && !failure.Is(err, failure.InvalidInput) || c.want != refused && (err != nil || result.Plan.URI != c.want) {
			t.Errorf("%+v gave %s, %v", c, result.JSON, err)
		}
	}
	action := foreign("/", registry.Field{Group: "query", Name: "q", ContentType: "application/json"},
		registry.Field{Group: "headers", Name: "X-Color", Style: "simple", Explode: true})
	plan := run(t, offline(t, false, true), action, "{\"query\":{\"q\":[1, \"a\"]},\"headers\":{\"x-color\":{\"R\":1,\n\"G\":2}}}").Plan
	if plan.URI != "/?q=%5B1%2C%22a%22%5D" || plan.Headers["X-Color"] != "R=1,G=2" {
		t.Errorf("planned %+v", plan)
	}
}

func TestPathValueStaysInItsSegmentInEveryStyle(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	word := func() string {
		bits := []string{"", ".", ".", "/", "%2e", "?", "#", ";", "{id}", "a"}
		return bits[random.IntN(len(bits))] + bits[random.IntN(len(bits))]
	}
	for range 2000 {
		style := []registry.Style{"simple", "label", "matrix"}[random.IntN(3)]
		value := []string{fmt.Sprintf("%q", word()), fmt.Sprintf("[%q,%q]", word(), word()), fmt.Sprintf("{%q:%q}", word(), word())}[random.IntN(3)]
		action := foreign("/a/{id}/z", registry.Field{Group: "path", Name: "id", Style: style, Explode: random.IntN(2) == 0})
		result, err := offline(t, false, true).Run(t.Context(), action, input(t, `{"path":{"id":`+value+`}}`))
		if err != nil {
			continue
		}
		sent, err := url.Parse(result.Plan.URI)
		if inside, _ := path.Match("/a/*/z", path.Clean(sent.EscapedPath())); err != nil || !inside || invoke.HasDotSegment(result.Plan.URI) {
			t.Fatalf("%s %s gave %s", style, value, result.Plan.URI)
		}
	}
}

func TestEverySchemeSendsTheTokenAndShowsItNowhere(t *testing.T) {
	const token = "owner:s3cr/et+x"
	for scheme, seen := range map[registry.Scheme]func(*http.Request) string{
		"bearer": func(r *http.Request) string { return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") },
		"basic":  func(r *http.Request) string { user, password, _ := r.BasicAuth(); return user + ":" + password },
		"header": func(r *http.Request) string { return r.Header.Get("K") + r.Header.Get("Authorization") },
		"query": func(r *http.Request) string {
			return strings.Join(r.URL.Query()["k"], "") + r.Header.Get("Authorization")
		},
		"cookie": func(r *http.Request) string { return strings.TrimPrefix(r.Header.Get("Cookie"), "k=") },
	} {
		var redacted bytes.Buffer
		v := mock(t, func(w http.ResponseWriter, r *http.Request) {
			if seen(r) != token {
				t.Errorf("%s: %s got %q", scheme, r.URL.Path, seen(r))
			}
			switch r.URL.Path {
			case "/first":
				http.Redirect(w, r, "/moved", http.StatusFound)
			case "/moved":
				w.Header().Set("Link", "</last?"+r.URL.RawQuery+">; rel=next")
				fmt.Fprint(w, "[1]")
			default:
				w.WriteHeader(http.StatusUnauthorized)
				fmt.Fprintf(w, `{"message":"bad key %s in %s"}`, token, r.URL)
			}
		}, httpx.Options{Token: token, Trace: &redacted})
		action := foreign("/first")
		action.Auth = &registry.Auth{Scheme: scheme, Name: "k"}
		_, err := v.All(t.Context(), action, registry.Input{})
		if !failure.Is(err, failure.Unauthenticated) {
			t.Fatalf("%s: %v", scheme, err)
		}
		fmt.Fprintf(&redacted, "%v %s", err, failure.From(err).HTTP.Body)
		if text := redacted.String(); strings.Contains(text, "s3cr") || strings.Contains(text, "b3duZXI6") {
			t.Errorf("%s showed the token:\n%s", scheme, text)
		}
	}
}

func TestAllFollowsLinksWithinTheBasePath(t *testing.T) {
	const next = `<?page=0>; title="a, <b>; rel=next"; rel=prev, <?page=2>; REL="last next"`
	for _, c := range []struct{ link, first, second, want string }{
		{next, " [1, 2]\n", `[3]`, `[1, 2,3]`},
		{next, `{"more":true,"items":[1]}`, ` {"more":false,"items":[2],"n":2}`, `{"more":false,"items":[1,2],"n":2}`},
		{next, `[1]`, ``, `[1]`},
		{"", `{"a":[],"b":[]}`, ``, `{"a":[],"b":[]}`},
		{next, `{"a":[1],"b":[2]}`, ``, "cannot be merged"},
		{`</v1/things>; rel=next`, `[1]`, ``, "repeated a link"},
		{`</v10/things>; rel=next`, `[1]`, ``, "outside"},
		{`</v1/%2e%2e/admin>; rel=next`, `[1]`, ``, "outside"},
		{`<https://HOST/v1/other?page=2>; rel=next`, `[1]`, ``, "outside"},
		{`<https://backend.invalid/v1/things?page=2>; rel=next`, `[1]`, `[2]`, `[1,2]`},
		{`<http://backend.invalid/things?page=2>; rel=next`, `[1]`, `[2]`, `[1,2]`},
	} {
		v := mock(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.RequestURI {
			case "/v1/things":
				w.Header().Set("Link", strings.ReplaceAll(c.link, "HOST", r.Host))
				fmt.Fprint(w, c.first)
			case "/v1/things?page=2":
				fmt.Fprint(w, c.second)
			default:
				t.Errorf("asked for %s", r.RequestURI)
			}
		}, httpx.Options{})
		action := foreign("/things")
		action.BasePath = "/v1"
		result, err := v.All(t.Context(), action, registry.Input{})
		if string(result.JSON) != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v gave %s, %v", c, result.JSON, err)
		}
		if more := run(t, v, action, "{}").More; more == (c.link == "") {
			t.Errorf("%+v has more: %t", c, more)
		}
	}
}

func TestRepliesThatDifferFromTheDocument(t *testing.T) {
	for _, c := range []struct{ media, body, want string }{
		{"text/csv", "a,b", `{"text":"a,b"`}, {"image/png", "\xff", `{"base64":"/w=="`}, {"application/json", "", `{"ok":true`},
		{"application/json", "\ufeff[1]", "[1]"}, {"application/json", "[1", ""}, {"text/html", "<p>", ""},
	} {
		v := mock(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.media)
			_, _ = io.WriteString(w, c.body)
		}, httpx.Options{})
		result, err := v.Run(t.Context(), foreign("/"), registry.Input{})
		if (err != nil) != (c.want == "") || !strings.HasPrefix(string(result.JSON), c.want) {
			t.Errorf("%+v gave %s, %v", c, result.JSON, err)
		}
	}
}

func TestFormBody(t *testing.T) {
	action := foreign("/", registry.Field{Group: "body", Name: "m", Style: "deepObject"})
	action.Method, action.RequestEncoding = "POST", registry.EncodingForm
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		_ = json.NewEncoder(w).Encode(r.PostForm)
	}, httpx.Options{})
	got := run(t, v, action, `{"body":{"a":["x=y+z",1.50],"m":{"k":true},"o":{"p":1}}}`).JSON
	if want := `{"a":["x=y+z","1.50"],"m[k]":["true"],"o":["{\"p\":1}"]}` + "\n"; string(got) != want {
		t.Errorf("the server read %s", got)
	}
}
