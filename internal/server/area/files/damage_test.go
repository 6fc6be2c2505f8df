package files_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestDamagedNoteIsNeitherServedNorEdited(t *testing.T) {
	s := servertest.Start(t)
	plan := note(s, "", "Plan", "first")
	s.Write(func(tx *store.Tx) error { return tx.Exec("UPDATE contents SET data = CAST('firsu' AS BLOB)") })
	for _, reply := range []servertest.Reply{
		change(s.Client, plan, "POST", "/api/v1/notes/ID/append", body{"text": "more"}),
		s.Do("GET", "/api/v1/notes/"+plan.Text("id"), nil),
		s.Do("GET", all+"/content/Plan.md", nil),
		s.Do("GET", all+"/text/Plan.md", nil),
		s.Do("POST", all+"/zip", body{"paths": []string{"/"}}),
		change(s.Client, plan, "POST", items+"ID/copy", body{"to": "Copy.txt"}),
	} {
		reply.Fails(500, "content_damaged").Has("error.details.path", "Plan.md")
		s.Get(all+"/stat/Plan.md").Has("damaged", "true").Has("revision", "1")
	}
	s.Member("guest").Do("POST", "/api/v1/notes", body{"title": "Other", "body": "first"}).Want(201)
	s.Get("/api/v1/notes/"+plan.Text("id")).Has("body", "first").Has("revision", "1")
	s.Get(all+"/stat/Plan.md").Has("damaged", "")
}

func TestDownloadEndsBeforeTheDamagedBlock(t *testing.T) {
	s := servertest.Start(t)
	text := strings.Repeat("wo ", blob.BlockSize)
	note(s, "", "Long", text)
	if err := os.WriteFile(blobs(s)[0], []byte(text[:len(text)-1]+"!"), 0o600); err != nil {
		t.Fatal(err)
	}
	const uri = all + "/content/Long.md"
	request, _ := http.NewRequestWithContext(t.Context(), "GET", s.URL+uri, nil)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if got, err := io.ReadAll(reply.Body); err == nil || !strings.HasPrefix(text, string(got)) {
		t.Errorf("%d bytes arrived, and then %v", len(got), err)
	}
	s.Do("GET", uri, nil).Fails(500, "content_damaged")
	s.Do("GET", uri, nil, "Range", "bytes=-10").Fails(500, "content_damaged")
	if head := s.Do("GET", uri, nil, "Range", "bytes=0-1").Want(206); head.Body != "wo" {
		t.Errorf("an intact range is %q", head.Body)
	}
}

func TestDamagedNoteCanBeMovedAndRestoredAndIsIndexedOnceHealed(t *testing.T) {
	s := servertest.Start(t)
	plan := note(s, "", "Plan", "first")
	s.Write(func(tx *store.Tx) error { return tx.Exec("UPDATE contents SET data = CAST('firsu' AS BLOB)") })
	plan = change(s.Client, plan, "POST", items+"ID/move", body{"to": "Scheme.md"}).Want(200)
	plan = change(s.Client, plan, "DELETE", items+"ID", nil).Want(200)
	change(s.Client, plan, "POST", items+"ID/restore", nil).Want(200)
	s.Member("guest").Do("POST", "/api/v1/notes", body{"title": "Other", "body": "first"}).Want(201)
	s.Get("/api/v1/search?query=scheme").Has("items.#", "1")
}
