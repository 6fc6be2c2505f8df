package invoke_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// pageSize is where every service of these tests caps its pages.
const pageSize = 3

// service pages as a real one does. In its reply, ITEMS is the page and COUNT its length,
// TOTAL and PAGES count the list, PAGE and FROM are this page's place, NEXT is the value of
// param for the next one, and MORE and LAST are booleans. {{a|b}} is a while there is more,
// and then b.
type service struct {
	name string
	// params are the action's query parameters, and param the one that selects a page.
	params, param string
	// counts is "offset", or the number of the first page.
	counts, header, reply, items string
}

func services() []service {
	return []service{
		{"GitHub", "page per_page", "page", "1", `{{Link: <http://HOST/things?page=NEXT>; rel="next"|}}`, `ITEMS`, "@this"},
		{"GitHub search", "page", "page", "1", `{{Link: </things?page=NEXT>; rel="next"|}}`, `{"total_count":TOTAL,"incomplete_results":false,"items":ITEMS}`, "items"},
		{"Gitea behind a proxy", "page limit", "page", "1", `{{Link: <http://localhost.invalid:3000/things?page=NEXT>; rel="next"|}}`, `ITEMS`, "@this"},
		{"Gitea without links", "page limit", "page", "1", `X-Total-Count: TOTAL`, `ITEMS`, "@this"},
		{"Gitea's trees", "page per_page", "page", "1", ``, `{"sha":"a","tree":ITEMS,"truncated":true,"page":PAGE,"total_count":TOTAL}`, "tree"},
		{"GitLab", "page per_page", "page", "1", `X-Next-Page: {{NEXT|}}`, `ITEMS`, "@this"},
		{"Sentry", "cursor", "cursor", "offset", `Link: </things?cursor=NEXT>; rel="next"; results="MORE"`, `ITEMS`, "@this"},
		{"Stripe", "limit starting_after ending_before", "starting_after", "offset", ``, `{"object":"list","url":"/things","has_more":MORE,"data":ITEMS}`, "data"},
		{"Stripe search", "limit page", "page", "offset", ``, `{"has_more":MORE,"next_page":{{"NEXT"|null}},"data":ITEMS}`, "data"},
		{"Kubernetes", "limit continue", "continue", "offset", ``, `{"kind":"PodList","metadata":{"resourceVersion":"9"{{,"continue":"NEXT"|}} },"items":ITEMS}`, "items"},
		{"Google", "pageSize pageToken", "pageToken", "offset", ``, `{"messages":ITEMS,{{"nextPageToken":"NEXT"|"nextSyncToken":"s"}},"resultSizeEstimate":99}`, "messages"},
		{"a document without the token", "page", "pageToken", "offset", ``, `{"things":ITEMS,"nextPageToken":"{{NEXT|}}"}`, "things"},
		{"Slack", "cursor limit", "cursor", "offset", ``, `{"ok":true,"channels":ITEMS,"response_metadata":{"next_cursor":"{{NEXT|}}"}}`, "channels"},
		{"Cloudflare", "page per_page", "page", "1", ``, `{"success":true,"errors":[],"messages":[],"result":ITEMS,"result_info":{"page":PAGE,"total_count":99,"total_pages":PAGES}}`, "result"},
		{"Cloudflare's cursors", "cursor", "cursor", "offset", ``, `{"success":true,"messages":[],"result":{"buckets":ITEMS},"result_info":{"cursors":{ {{"after":"cNEXT"|}} } } }`, "result.buckets"},
		{"Paperless", "page page_size", "page", "1", ``, `{"count":TOTAL,"next":{{"https://backend.invalid/things?page=NEXT"|null}},"all":[1,2],"results":ITEMS}`, "results"},
		{"Spring", "page size", "page", "0", ``, `{"content":ITEMS,"pageable":{"pageNumber":PAGE},"sort":[],"number":PAGE,"last":LAST,"totalElements":TOTAL}`, "content"},
		{"Spring without parameters", "", "page", "0", ``, `{"content":ITEMS,"page":{"number":PAGE,"totalPages":PAGES}}`, "content"},
		{"Immich", "page size", "page", "1", ``, `{"albums":{"total":0,"items":[],"facets":[]},"assets":{"total":COUNT,"items":ITEMS,"facets":[],"nextPage":{{"NEXT"|null}} } }`, "assets.items"},
		{"OData", "$top $skip", "$skiptoken", "offset", ``, `{"@odata.context":"c","value":ITEMS{{,"@odata.nextLink":"things?$skiptoken=NEXT"|}} }`, "value"},
		{"JSON:API", "", "page[number]", "1", ``, `{"data":ITEMS,"included":[{"id":"p"}],"links":{"last":"/z","next":{{"/things?page[number]=NEXT"|null}} } }`, "data"},
		{"HAL", "", "page", "0", ``, `{"_embedded":{"orders":ITEMS},"_links":{"self":{"href":"/s"}{{,"next":{"href":"/things?page=NEXT{&sort}"} |}} } }`, "_embedded.orders"},
		{"Gotify", "limit since", "since", "offset", ``, `{"paging":{"limit":4{{,"next":"/things?since=NEXT"|}} },"messages":ITEMS}`, "messages"},
		{"Jira", "startAt maxResults", "startAt", "offset", ``, `{"startAt":FROM,"maxResults":50,"total":TOTAL,"issues":ITEMS}`, "issues"},
		{"Azure DevOps", "$top continuationToken", "continuationToken", "offset", `{{x-ms-continuationtoken: NEXT|}}`, `{"count":COUNT,"value":ITEMS}`, "value"},
		{"a cursor in a header", "cursor", "cursor", "offset", `{{Next-Cursor: NEXT|}}`, `{"data":ITEMS}`, "data"},
		{"PostgREST", "offset limit", "offset", "offset", `Content-Range: FROM-FROM/TOTAL`, `ITEMS`, "@this"},
		{"totals that are not counted", "page", "page", "1", ``, `{"items":ITEMS,"total":0,"total_pages":0}`, "items"},
		{"pages from 1", "page", "page", "1", ``, `ITEMS`, "@this"},
		{"pages from 0", "page", "page", "0", ``, `ITEMS`, "@this"},
		{"offsets", "skip limit", "skip", "offset", ``, `ITEMS`, "@this"},
	}
}

// numbered returns the items from+1 to end.
func numbered(from, end int) string {
	var items []string
	for id := from + 1; id <= end; id++ {
		items = append(items, fmt.Sprintf(`{"id":%d}`, id))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (s service) serve(total int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get(s.param), "c"))
		from, next := asked, asked+pageSize
		if first, err := strconv.Atoi(s.counts); err == nil {
			asked = max(asked, first)
			from, next = (asked-first)*pageSize, asked+1
		}
		more := from+pageSize < total
		fill := func(text string) string {
			for strings.Contains(text, "{{") {
				before, rest, _ := strings.Cut(text, "{{")
				chosen, rest, _ := strings.Cut(rest, "|")
				last, after, _ := strings.Cut(rest, "}}")
				if !more {
					chosen = last
				}
				text = before + chosen + after
			}
			return strings.NewReplacer("ITEMS", numbered(from, min(from+pageSize, total)), "TOTAL", fmt.Sprint(total),
				"COUNT", fmt.Sprint(max(0, min(pageSize, total-from))),
				"PAGES", fmt.Sprint((total+pageSize-1)/pageSize), "PAGE", fmt.Sprint(asked), "FROM", fmt.Sprint(from), "NEXT", fmt.Sprint(next),
				"MORE", fmt.Sprint(more), "LAST", fmt.Sprint(!more), "HOST", r.Host).Replace(text)
		}
		if name, value, ok := strings.Cut(fill(s.header), ": "); ok {
			w.Header().Set(name, value)
		}
		_, _ = io.WriteString(w, fill(s.reply))
	}
}

func listing(params string) *registry.Action {
	action := foreign("/things")
	for name := range strings.FieldsSeq(params) {
		action.Fields = append(action.Fields, registry.Field{Group: registry.GroupQuery, Name: name})
	}
	return action
}

func inProcess(handler http.HandlerFunc) *invoke.Invoker {
	return invokerFor(httpx.InProcess(handler, httpx.Options{}))
}

func TestAllReadsEveryStyleOfList(t *testing.T) {
	for _, s := range services() {
		for _, total := range []int{0, 1, 3, 4, 6, 10} {
			v, action := inProcess(s.serve(total)), listing(s.params)
			result, err := v.All(t.Context(), action, registry.Input{})
			if got := gjson.GetBytes(result.JSON, s.items).Raw; err != nil || got != numbered(0, total) || result.More || !json.Valid(result.JSON) {
				t.Errorf("%s, %d items: got %s, %v", s.name, total, result.JSON, err)
			}
			if one := run(t, v, action, "{}"); total > pageSize && !one.More && !one.MayHaveMore || total <= pageSize && one.More {
				t.Errorf("%s, %d items: the first page says more=%t, maybe=%t", s.name, total, one.More, one.MayHaveMore)
			} else if total > 0 && !one.List.Wrapped && !strings.Contains(s.reply, "sha") && s.name != "Google" {
				t.Errorf("%s is not taken for a wrapped list", s.name)
			}
		}
	}
}

func TestMaxItemsStopsAnyStyle(t *testing.T) {
	for _, s := range services() {
		for _, most := range []int{2, 3, 7} {
			call, err := inProcess(s.serve(10)).Prepare(listing(s.params), registry.Input{})
			if err != nil {
				t.Fatal(err)
			}
			call.MaxItems = int64(most)
			result, err := call.All(t.Context())
			if got := gjson.GetBytes(result.JSON, s.items).Raw; err != nil || got != numbered(0, most) || !result.Truncated {
				t.Errorf("%s, at most %d: got %s, %v", s.name, most, result.JSON, err)
			}
		}
	}
}

func TestAllIsWholeOrFails(t *testing.T) {
	const unsure, page = "cannot tell that the list is complete", `[{"id":1},{"id":2}]`
	for name, c := range map[string]struct {
		params string
		paging *registry.Paging
		// replies are by query; "*" answers any other.
		replies map[string]string
		want    string
	}{
		"an ignored page number":        {"page", nil, map[string]string{"*": page}, "ignores page"},
		"an ignored offset":             {"offset", nil, map[string]string{"*": page}, "ignores offset"},
		"the last page for ever":        {"page", nil, map[string]string{"": `[1,2]`, "page=1": `[1,2]`, "*": `[3]`}, `[1,2,3]`},
		"a refusal after the last page": {"offset", nil, map[string]string{"": `[1,2]`}, `[1,2]`},
		"a refusal before the total":    {"offset", nil, map[string]string{"": `{"total":3,"a":[1,2]}`}, "404"},
		"fewer items than the total":    {"offset", nil, map[string]string{"": `{"total":9,"a":[1]}`, "*": `{"total":9,"a":[]}`}, unsure},
		"a total and no parameter":      {"", nil, map[string]string{"": `{"total":9,"a":[1]}`}, unsure},
		"more and no parameter":         {"", nil, map[string]string{"": `{"hasMore":true,"a":[1]}`}, unsure},
		"an unknown token":              {"", nil, map[string]string{"": `{"resumeCursor":"x","a":[1]}`}, unsure},
		"a cursor that is a number":     {"cursor", nil, map[string]string{"": `{"cursor":7,"a":[1]}`}, unsure},
		"a cursor that is an object":    {"", nil, map[string]string{"": `{"LastEvaluatedKey":{"id":"1"},"a":[1]}`}, unsure},
		"an end before the total":       {"", nil, map[string]string{"": `{"total":9,"next":null,"a":[1]}`}, unsure},
		"errors for a page":             {"cursor", nil, map[string]string{"": `{"a":[1],"next":"a"}`, "*": `{"errors":["slow down"]}`}, "cannot be merged"},
		"a failed page":                 {"cursor", nil, map[string]string{"": `{"a":[1],"next":"a"}`, "*": `{"success":false}`}, "cannot be merged"},
		"only a limit":                  {"limit", nil, map[string]string{"": page}, unsure},
		"a null list in a record":       {"page", nil, map[string]string{"": `{"sha":"a","total_count":0,"a":null}`}, `{"sha":"a","total_count":0,"a":null}`},
		"two lists":                     {"page", nil, map[string]string{"": `{"a":[1],"b":[2]}`}, "cannot be merged"},
		"a date named next":             {"", nil, map[string]string{"": `{"nextRun":"noon","a":[1]}`}, `{"nextRun":"noon","a":[1]}`},
		"no parameters":                 {"", nil, map[string]string{"": page}, page},
		"a cycle of cursors":            {"cursor", nil, map[string]string{"cursor=a": `{"next":"b","a":[2]}`, "*": `{"next":"a","a":[1]}`}, "repeated a cursor"},
		"a feed that has caught up":     {"cursor", nil, map[string]string{"": `{"next":"a","a":[1]}`, "*": `{"next":"a","a":[]}`}, `{"next":null,"a":[1]}`},
		"pages without their list": {"pageToken", nil, map[string]string{
			"": `{"nextPageToken":"a"}`, "pageToken=a": `{"x":[1],"nextPageToken":"b"}`, "pageToken=b": `{}`,
		}, `{"x":[1],"nextPageToken":null}`},
		"side lists": {"cursor", nil, map[string]string{
			"": `{"data":[1],"included":[7,8],"next":"a"}`, "*": `{"data":[2],"included":[8,9]}`,
		}, `{"data":[1,2],"included":[7,8,9]}`},
		"an error in a 200": {"cursor", nil, map[string]string{"": `{"a":[1],"next":"a"}`, "*": `{"ok":false,"error":"ratelimited"}`}, "ratelimited"},
		"declared whole":    {"page", &registry.Paging{Style: "none"}, map[string]string{"": page}, page},
		"a declared cursor": {"from", &registry.Paging{Style: "cursor", Param: "from", Next: "at.end", Items: "b"}, map[string]string{
			"": `{"a":[0],"b":[1],"at":{"end":"x y"}}`, "from=x%20y": `{"a":[0],"b":[2],"at":{}}`,
		}, `{"a":[0],"b":[1,2],"at":{}}`},
		"a declared last ID": {"from", &registry.Paging{Style: "after", Param: "from", ID: "k", More: "go"}, map[string]string{
			"": `{"a":[{"k":"x"}],"go":true}`, "from=x": `{"a":[{"k":"y"}],"go":false}`,
		}, `{"a":[{"k":"x"},{"k":"y"}],"go":false}`},
	} {
		action := listing(c.params)
		action.Paging = c.paging
		result, err := inProcess(func(w http.ResponseWriter, r *http.Request) {
			reply, ok := c.replies[r.URL.RawQuery]
			if !ok {
				if reply, ok = c.replies["*"]; !ok {
					w.WriteHeader(http.StatusNotFound)
					reply = `{"detail":"Invalid page."}`
				}
			}
			_, _ = io.WriteString(w, reply)
		}).All(t.Context(), action, registry.Input{})
		if string(result.JSON) != c.want && (err == nil || result.JSON != nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s, %v; want %s", name, result.JSON, err, c.want)
		}
	}
}

func TestAllPagesThroughTheBodyOfARead(t *testing.T) {
	action := foreign("/search", registry.Field{Group: "body", Name: "page", Type: "number"})
	action.Method, action.RequestEncoding = "POST", registry.EncodingJSON
	result, err := inProcess(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, map[string]string{
			`{"q":"a"}`: `{"items":[1],"nextPage":"2"}`, `{"q":"a","page":2}`: `{"items":[2],"nextPage":null}`,
		}[string(body)])
	}).All(t.Context(), action, input(t, `{"body":{"q":"a"}}`))
	if want := `{"items":[1,2],"nextPage":null}`; err != nil || string(result.JSON) != want {
		t.Errorf("got %s, %v", result.JSON, err)
	}
}

func FuzzAnyPageEndsAndStaysJSON(f *testing.F) {
	for _, s := range services() {
		f.Add(strings.NewReplacer("{{", "", "|null}}", "", "|}}", "", "ITEMS", "[1]", "TOTAL", "2", "MORE", "true").Replace(s.reply), `{"items":[2]}`)
	}
	f.Fuzz(func(t *testing.T, first, later string) {
		result, err := inProcess(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "" {
				_, _ = io.WriteString(w, first)
			} else {
				_, _ = io.WriteString(w, later)
			}
		}).All(t.Context(), listing("page cursor"), registry.Input{})
		if err == nil && !json.Valid(result.JSON) {
			t.Errorf("merged into %s", result.JSON)
		}
	})
}
