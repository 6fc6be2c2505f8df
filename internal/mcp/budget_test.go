package mcp_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

func TestCappedPagesSkipNothing(t *testing.T) {
	r, random := homeClient(t), rand.New(rand.NewPCG(7, 7))
	var want, got []string
	for n := range 20 {
		want = append(want, fmt.Sprintf("Note %02d", n))
		r.ok("create_note", fmt.Sprintf(`{"body":{"title":%q,"properties":{"filler":%q}}}`, want[n], strings.Repeat("a", random.IntN(1200))))
	}
	r.MaxBytes = 2048
	for query := "{}"; query != `{"cursor":null}`; {
		page := r.ok("list_notes", `{"query":`+query+"}")
		if len(page.Raw) > r.MaxBytes || page.Get("truncated").Exists() {
			t.Fatalf("a page has %d bytes: %s", len(page.Raw), page.Raw)
		}
		for _, title := range page.Get("items.#.title").Array() {
			got = append(got, title.Str)
		}
		query = `{"cursor":` + page.Get("next_cursor").Raw + "}"
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("paged through %s", got)
	}
	if page := r.ok("list_notes", `{"fields":["title"]}`); page.Get("items.#").Int() != 20 {
		t.Errorf("titles alone gave %s", page.Raw)
	}
	r.wantInvalidParams("list_notes", `{"fields":["name"]}`, "choose from")
	r.wantInvalidParams("list_notes", `{"max_bytes":5}`, "from 1024")
}

func TestALongTextIsWholeOrAbsent(t *testing.T) {
	r, text := homeClient(t), strings.Repeat("word ", 20_000)
	note := r.ok("create_note", fmt.Sprintf(`{"body":{"title":"Long","body":%q}}`, text))
	if note.Get("body").Exists() || !strings.Contains(note.Get("truncated.hint").Str, "do not repeat") {
		t.Errorf("the write gave %.500s", note.Raw)
	}
	path := `"path":{"id":` + note.Get("id").Raw + "}"
	cut := r.ok("get_note", "{"+path+"}")
	if r.checkOutputSchema("get_note", cut); cut.Get("body").Exists() || cut.Get("truncated.incomplete").Raw != `["body"]` {
		t.Errorf("the read gave %.500s", cut.Raw)
	}
	if whole := r.ok("get_note", "{"+path+`,"max_bytes":`+cut.Get("truncated.bytes").Raw+"}"); !strings.HasPrefix(whole.Get("body").Str, text) {
		t.Errorf("following the hint gave %.500s", whole.Raw)
	}
	if title := r.ok("get_note", "{"+path+`,"fields":["title"]}`).Raw; title != `{"title":"Long"}` {
		t.Errorf("one field gave %.500s", title)
	}
	file := `"path":{"path":` + note.Get("path").Raw + "}"
	if envelope := r.ok("download_file", "{"+file+"}"); envelope.Get("complete").Raw != "false" || envelope.Get("base64").Exists() {
		t.Errorf("the file gave %.500s", envelope.Raw)
	}
	if part := r.ok("download_file", "{"+file+`,"headers":{"Range":"bytes=0-89999"}}`); len(part.Get("base64").Str) != 120_000 {
		t.Errorf("a range gave %.500s", part.Raw)
	}
}

func TestAListWithoutPagesIsCutBetweenItems(t *testing.T) {
	const paths = `"/hits":{"get":{"operationId":"find","responses":{"200":{"description":"","content":{"application/json":{"schema":{"type":"array"}}}}}}}`
	hit := `{"id":1,"text":"` + strings.Repeat("é", 500) + `"}`
	r := serviceClient(t, paths, "", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "["+strings.Repeat(hit+", ", 399)+hit+"]")
	})
	cut := r.ok("find", "{}")
	if r.checkOutputSchema("find", cut); len(cut.Raw) > 64<<10 || cut.Get("result.50").Raw != hit || !strings.Contains(cut.Get("truncated.hint").Str, "max_bytes") {
		t.Errorf("got %d bytes, and %s", len(cut.Raw), cut.Get("truncated").Raw)
	}
	if ids := r.ok("find", `{"fields":["id"]}`); ids.Get("result.399").Raw != `{"id":1}` {
		t.Errorf("one field gave %.200s", ids.Raw)
	}
}
