package invoke_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

func listFiles() *registry.Action {
	return &registry.Action{
		Summary: registry.Summary{ID: "list_files", Area: "files", Verb: "list"},
		Policy:  registry.Policy{Replay: registry.ReplaySafeRead},
		Method:  "GET", Path: "/files", Paged: true, ResponseEncoding: registry.EncodingJSON,
		InputSchema: json.RawMessage(`{"properties":{"query":{"properties":{"limit":{"type":"integer","maximum":8}}}}}`),
		Fields:      []registry.Field{{Group: registry.GroupQuery, Name: "limit"}, {Group: registry.GroupQuery, Name: "cursor"}},
	}
}

// invokerPaging answers each query with its page, and any other with a failure.
func invokerPaging(pages map[string]string, asked *[]string) *invoke.Invoker {
	return invokerFor(httpx.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		*asked = append(*asked, r.URL.RawQuery)
		page, ok := pages[r.URL.RawQuery]
		if !ok {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, page)
	}), httpx.Options{}))
}

func TestAllGivesOneDocument(t *testing.T) {
	big := `"` + strings.Repeat("a", httpx.MaxResult*2/3) + `"`
	for name, c := range map[string]struct {
		input string
		pages map[string]string
		items string
	}{
		"largest pages, some empty": {`{}`, map[string]string{
			"limit=8":              `{"items":[ ],"next_cursor":"a+b"}`,
			"cursor=a%2Bb&limit=8": `{"items":[9007199254740993,"<"],"next_cursor":"c"}`,
			"cursor=c&limit=8":     `{"items":null,"next_cursor":"d"}`,
			"cursor=d&limit=8":     `{"items":[1.50]}`,
		}, `9007199254740993,"<",1.50`},
		"the user's limit and cursor": {`{"query":{"limit":1,"cursor":"a"}}`, map[string]string{
			"cursor=a&limit=1": `{"items":[1],"next_cursor":"b"}`, "cursor=b&limit=1": `{"items":[2],"next_cursor":""}`,
		}, `1,2`},
		"nothing": {`{}`, map[string]string{"limit=8": `{"items":[],"next_cursor":null}`}, ``},
		"pages that must shrink": {`{}`, map[string]string{
			"limit=8":          `{"items":[` + big + `,` + big + `]}`,
			"limit=4":          `{"items":[` + big + `],"next_cursor":"a"}`,
			"cursor=a&limit=4": `{"items":[` + big + `]}`,
		}, big + `,` + big},
	} {
		t.Run(name, func(t *testing.T) {
			var asked []string
			in := input(t, c.input)
			result, err := invokerPaging(c.pages, &asked).All(t.Context(), listFiles(), in)
			if err != nil || string(result.JSON) != `{"items":[`+c.items+`],"next_cursor":null}` || len(asked) != len(c.pages) {
				t.Errorf("asked %q and got %.200s, %v", asked, result.JSON, err)
			}
			if cursor := string(in.Query["cursor"]); cursor != string(input(t, c.input).Query["cursor"]) {
				t.Errorf("the caller's input now has cursor %s", cursor)
			}
		})
	}
}

func TestAllGivesNothingWhenAPageFails(t *testing.T) {
	for tokens, third := range map[string]string{
		"503": "", "repeated a cursor": `{"items":[3],"next_cursor":"a"}`, "no list of items": `{"rows":[3]}`,
	} {
		pages := map[string]string{"limit=8": `{"items":[1],"next_cursor":"a"}`, "cursor=a&limit=8": `{"items":[2],"next_cursor":"b"}`}
		if third != "" {
			pages["cursor=b&limit=8"] = third
		}
		var asked []string
		result, err := invokerPaging(pages, &asked).All(t.Context(), listFiles(), registry.Input{})
		if err == nil || !strings.Contains(err.Error(), tokens) || result.JSON != nil || len(asked) != 3 {
			t.Errorf("asked %q and got %s, %v; want %q", asked, result.JSON, err, tokens)
		}
	}
}

func TestPagesAreFetchedOnDemand(t *testing.T) {
	var asked []string
	for page, err := range invokerPaging(map[string]string{"limit=8": `{"items":[1],"next_cursor":"a"}`}, &asked).Pages(t.Context(), listFiles(), registry.Input{}) {
		if err != nil || page.NextCursor != "a" {
			t.Errorf("got %+v, %v", page, err)
		}
		break
	}
	if !slices.Equal(asked, []string{"limit=8"}) {
		t.Errorf("asked %q", asked)
	}
}

func TestAllWithoutAServer(t *testing.T) {
	if _, err := offline(t, true, false).All(t.Context(), putFile(), input(t, "{"+somePath+"}")); !failure.Is(err, failure.Usage) {
		t.Errorf("an action without pages gave %v", err)
	}
	result, err := offline(t, false, true).All(t.Context(), listFiles(), registry.Input{})
	if want := `{"method":"GET","uri":"/files?limit=8","headers":{},"body":null}`; err != nil || string(result.JSON) != want {
		t.Errorf("a dry run gave %s, %v", result.JSON, err)
	}
}
