package files_test

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const zipURI = "/api/v1/files/zip"

func addNote(c servertest.Client, folder, title, text string) servertest.Reply {
	return c.Do(http.MethodPost, "/api/v1/notes", body{"folder": folder, "title": title, "body": text}).Want(http.StatusCreated)
}

func entryNames(t *testing.T, reply servertest.Reply) string {
	t.Helper()
	reader, err := zip.NewReader(strings.NewReader(reply.Want(http.StatusOK).Body), int64(len(reply.Body)))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, file := range reader.File {
		all = append(all, file.Name)
	}
	return strings.Join(all, "|")
}

func TestEntriesAreNamedFromTheCommonFolder(t *testing.T) {
	s := servertest.Start(t)
	if got := entryNames(t, s.Do(http.MethodPost, zipURI, body{"paths": []string{"/"}})); got != "" {
		t.Errorf("an empty Home holds %s", got)
	}
	for _, folder := range []string{"P/A", "P/A b", "P/B"} {
		addNote(s.Client, folder, "é", "text")
	}
	trashed := addNote(s.Client, "P/A", "gone", "text")
	s.Do(http.MethodDelete, "/api/v1/files/items/"+trashed.Text("id"), nil, "If-Match", trashed.Text("etag")).Want(http.StatusOK)
	for paths, want := range map[string]string{
		"P/A":               "A/|A/é.md",
		"P/A/e\u0301.md":    "é.md",
		"P/B/é.md,P/A/é.md": "A/é.md|B/é.md",
		"P/A/é.md,P/A,P/A/": "A/|A/é.md",
		"P/A,/":             "P/|P/A/|P/A b/|P/A b/é.md|P/A/é.md|P/B/|P/B/é.md",
	} {
		if got := entryNames(t, s.Do(http.MethodPost, zipURI, body{"paths": strings.Split(paths, ",")})); got != want {
			t.Errorf("%s gives %s, want %s", paths, got, want)
		}
	}
	s.Member("member").Do(http.MethodPost, zipURI, body{"paths": []string{"P"}}).Fails(http.StatusNotFound, "not_found")
	for _, bad := range []body{{"paths": []string{}}, {"paths": []string{""}}, {"paths": []string{"P/../x"}},
		{"paths": []string{"P"}, "offset": 1}, {"paths": []string{"P"}, "offset": -1}} {
		s.Do(http.MethodPost, zipURI, bad).Want(http.StatusUnprocessableEntity)
	}
}

func TestWindowsJoinUntilTheSourceChanges(t *testing.T) {
	s := servertest.Start(t)
	addNote(s.Client, "Trip", "small", "text")
	addNote(s.Client, "Trip", "large", strings.Repeat("0123456789", 30_000))
	paths := []string{"Trip"}
	whole := s.Do(http.MethodPost, zipURI, body{"paths": paths}).Want(http.StatusOK)
	revision := whole.Header.Get("ETag")
	window := func(offset int) servertest.Reply {
		return s.Do(http.MethodPost, zipURI, body{"paths": paths, "offset": offset, "chunk_size": 70_001, "revision": revision})
	}
	addNote(s.Client, "Elsewhere", "unrelated", "")
	var joined string
	for part := "-"; part != ""; joined += part {
		if part = window(len(joined)).Want(http.StatusOK).Body; len(part) > 70_001 {
			t.Fatalf("a window has %d bytes", len(part))
		}
	}
	if joined != whole.Body {
		t.Error("the windows differ from the whole")
	}
	window(len(joined)+1).Fails(http.StatusUnprocessableEntity, "invalid_input")
	addNote(s.Client, "Trip", "new", "")
	window(1).Fails(http.StatusConflict, "source_changed")
	paths = []string{"Moved away"}
	window(1).Fails(http.StatusConflict, "source_changed")
}

func TestAWindowIsNeverAnotherCallers(t *testing.T) {
	s := servertest.Start(t)
	member, limited := s.Member("member"), s.AppPassword(true, "Open")
	addNote(s.Client, "Open", "a", "")
	addNote(s.Client, "Closed", "b", "")
	window := body{"paths": []string{"/"}, "chunk_size": 10_000}
	for caller, want := range map[*servertest.Client]string{&member: "", &limited: "Open/|Open/a.md"} {
		s.Do(http.MethodPost, zipURI, window).Want(http.StatusOK)
		if got := entryNames(t, caller.Do(http.MethodPost, zipURI, window)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyWindowsAreLimited(t *testing.T) {
	s := servertest.Start(t)
	data, err := store.Open(t.Context(), s.Dir, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	// Inserting rows directly is the quick way to make this many folders.
	folders := func(prefix string, count int) {
		err := data.Write(t.Context(), func(tx *store.Tx) error {
			if err := tx.Exec("DELETE FROM items"); err != nil {
				return err
			}
			// Every real write is logged.
			if err := tx.Exec("INSERT INTO changes VALUES (NULL, 1, 'folder', '1', 1, '', ?, 0, 0)", prefix+"1"); err != nil {
				return err
			}
			return tx.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
				INSERT INTO items (id, user, kind, path, folder, revision, hash, size, modified_ns, created_at, updated_at)
				SELECT i, 1, 'folder', ? || i, '', 1, '', 0, 0, 0, 0 FROM n`, count, prefix)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	window := body{"paths": []string{"/"}, "chunk_size": 10}
	folders("f", 10_000)
	s.Do(http.MethodPost, zipURI, window).Want(http.StatusOK)
	folders("f", 10_001)
	s.Do(http.MethodPost, zipURI, window).Fails(http.StatusRequestEntityTooLarge, "selection_too_large")
	if got := strings.Count(entryNames(t, s.Do(http.MethodPost, zipURI, body{"paths": []string{"/"}})), "/"); got != 10_001 {
		t.Errorf("the whole has %d entries", got)
	}
	folders(strings.Repeat("f", 1020), 8300)
	s.Do(http.MethodPost, zipURI, window).Fails(http.StatusRequestEntityTooLarge, "selection_too_large")
}

// disconnectingWriter is a ResponseWriter whose client disconnects after the first write.
type disconnectingWriter struct {
	*httptest.ResponseRecorder
	writes int
}

func (l *disconnectingWriter) Write([]byte) (int, error) {
	l.writes++
	return 0, http.ErrAbortHandler
}

func TestADisconnectStopsTheReads(t *testing.T) {
	s := servertest.Start(t)
	for i := range 3 {
		addNote(s.Client, "Trip", fmt.Sprint(i), strings.Repeat("x", 200_000+i))
	}
	client := &disconnectingWriter{ResponseRecorder: httptest.NewRecorder()}
	defer func() {
		if recover() == nil || client.writes != 1 {
			t.Errorf("the reply was not cut, or went on for %d writes", client.writes)
		}
	}()
	s.Owner.ServeHTTP(client, httptest.NewRequest(http.MethodPost, zipURI, strings.NewReader(`{"paths":["Trip"]}`)))
}
