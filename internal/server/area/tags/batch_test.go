package tags_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/storage/progress"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// renameAround renames old to new, and calls meanwhile once the first Notes have been staged.
func renameAround(t *testing.T, s *servertest.Server, meanwhile func()) gjson.Result {
	meanwhile = sync.OnceFunc(meanwhile)
	ctx := progress.With(t.Context(), func(_ string, done, _ int) {
		if done > 0 {
			meanwhile()
		}
	})
	request := httptest.NewRequestWithContext(ctx, "POST", renames, strings.NewReader(`{"from": "old", "to": "new"}`))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	s.Owner.ServeHTTP(recorder, request)
	return gjson.Parse(recorder.Body.String())
}

func TestARenameKeepsWhatChangesWhileItIsPrepared(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const count = 512
	inFolder := func(folder string) reply {
		return s.Do("POST", "/api/v1/notes", body{"title": "Plan", "folder": folder, "body": "#old"}).Want(201)
	}
	edited, trashed := inFolder("Edited"), inFolder("Trashed")
	inFolder("Shelved")
	inFolder("Many/0")
	// Each copy doubles the folder.
	many := "/api/v1/files/items/" + s.Get("/api/v1/files/stat/Many").Text("id")
	for n := 1; n < count; n *= 2 {
		copied := s.Do("POST", many+"/copy", body{"to": "Copy"}).Want(201)
		s.Do("POST", "/api/v1/files/items/"+copied.Text("id")+"/move", body{"to": fmt.Sprint("Many/", n)}, "If-Match", copied.Text("etag")).Want(200)
	}
	wantTagged := func(tag string, want int) {
		t.Helper()
		if got := gjson.Get(s.Get(tags).Body, `items.#(tag=="`+tag+`").notes`).Int(); got != int64(want) {
			t.Errorf("%d Notes have the tag %s, want %d", got, tag, want)
		}
	}

	shelved := "/api/v1/notebooks/" + s.Get("/api/v1/files/stat/Shelved").Text("id")
	refused := renameAround(t, s, func() { s.Do("POST", shelved+"/archive", nil, "If-Match", s.Get(shelved).Text("etag")).Want(200) })
	if refused.Get("error.code").Str != "rename_blocked" {
		t.Fatalf("with a notebook archived meanwhile: %.300s", refused)
	}
	wantTagged("new", 0)
	s.Do("POST", shelved+"/unarchive", nil, "If-Match", s.Get(shelved).Text("etag")).Want(200)

	var added reply
	done := renameAround(t, s, func() {
		wantTagged("new", 0)
		s.Do("PUT", uri(edited)+"/body", body{"body": "Beans #old"}, "If-Match", edited.Text("etag")).Want(200)
		trash(s, uri(trashed))
		added = inFolder("Added")
	})
	if done.Get("notes").Int() != count+3 || done.Get("trashed").Int() != 1 {
		t.Errorf("the reply is %.300s", done)
	}
	wantTagged("old", 0)
	wantTagged("new", count+3)
	for address, want := range map[string]string{uri(edited): "Beans #new", uri(trashed): "#old", uri(added): "#new"} {
		if got := s.Get(address).Text("body"); got != want {
			t.Errorf("a Note reads %q, want %q", got, want)
		}
	}
	s.Do("POST", renames+"/"+done.Get("id").Str+"/undo", nil).Want(200)
	wantTagged("old", count+3)
}
