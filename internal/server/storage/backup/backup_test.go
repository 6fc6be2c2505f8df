package backup_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/storage/backup"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const route, notes = "/api/v1/admin/backup", "/api/v1/notes"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func large(word string) string {
	return strings.Repeat(word+" ", tree.MaxInline/len(word)) + strings.Repeat(".", 100)
}

func note(c servertest.Client, title, text string) servertest.Reply {
	return c.Do("POST", notes, body{"title": title, "body": text}).Want(201)
}

func purge(c servertest.Client, note servertest.Reply) {
	trashed := c.Do("DELETE", "/api/v1/files/items/"+note.Text("id"), nil, "If-Match", note.Text("etag")).Want(200)
	c.Do("DELETE", "/api/v1/files/trash/"+note.Text("id"), nil, "If-Match", trashed.Text("etag")).Want(204)
}

// restore serves a restored backup, and returns c aimed at it.
func restore(t *testing.T, c servertest.Client, archive string) servertest.Client {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "restored")
	if _, err := backup.Restore(t.Context(), backup.FromArchive(strings.NewReader(archive)), dir, nil); err != nil {
		t.Fatal(err)
	}
	opened := must(server.Open(t.Context(), dir, server.Options{}))
	front := httptest.NewServer(opened.Handler())
	t.Cleanup(func() { front.Close(); _ = opened.Close() })
	c.URL = front.URL
	return c
}

// openTomorrow opens a server's folder as another process would, a day from now.
func openTomorrow(t *testing.T, s *servertest.Server) *store.Store {
	data := must(store.Open(t.Context(), s.Dir, store.Options{Now: func() time.Time { return time.Now().Add(24 * time.Hour) }}))
	t.Cleanup(func() { _ = data.Close() })
	return data
}

func reclaim(t *testing.T, data *store.Store) {
	if err := tree.New(blob.New(data.Dir())).Reclaim(context.WithoutCancel(t.Context()), data); err != nil {
		t.Error(err)
	}
}

func TestARestoredServerHasEveryHomeInANewEpoch(t *testing.T) {
	s := servertest.Start(t)
	member := s.Member("member")
	note(member, "Theirs", "walnut")
	first := note(s.Client, "Plan", large("first"))
	uri := notes + "/" + first.Text("id")
	etag := s.Do("PUT", uri+"/body", body{"body": large("second")}, "If-Match", first.Text("etag")).Want(200).Text("etag")
	note(s.Client, "Empty", "")
	cursor := s.Get(notes + "?limit=1").Text("next_cursor")
	used := s.Get("/api/v1/account/usage").Text("used_bytes")
	s.Do("POST", "/api/v1/uploads", nil, "Tus-Resumable", "1.0.0", "Upload-Length", "9", "Upload-Metadata", "path eA==").Want(201)

	r := restore(t, s.Client, s.Get(route).Body)
	r.Get(uri).Has("body", large("second"))
	r.Get(uri+"/revisions/1").Has("body", large("first"))
	r.As(member.Token).Get("/api/v1/search?query=walnut").Has("items.#", "1")
	r.Do("PUT", uri+"/body", body{"body": "x"}, "If-Match", etag).Fails(412, "stale_revision")
	r.Do("GET", notes+"?cursor="+cursor, nil).Fails(409, "cursor_expired")
	r.Get("/api/v1/uploads").Has("items", "[]")
	r.Get("/api/v1/account/usage").Has("used_bytes", used)
	r.Do("GET", route, nil).Fails(403, "fresh_auth_required")
	note(r, "After", large("after"))
}

func TestABackupIsConsistentUnderConcurrentWrites(t *testing.T) {
	s := servertest.Start(t)
	data := openTomorrow(t, s)
	const writers = 2
	ctx, stop := context.WithCancel(t.Context())
	var running, begun sync.WaitGroup
	defer running.Wait()
	defer stop()
	for w := range writers {
		begun.Add(1)
		// Each writer always has one or two notes, with consecutive numbers.
		running.Go(func() {
			started := sync.OnceFunc(begun.Done)
			defer started()
			write := func(n int) servertest.Reply {
				title := fmt.Sprintf("%d-%05d", w, n)
				return note(s.Client, title, large(title))
			}
			for n, last := 1, write(0); ctx.Err() == nil; n++ {
				next := write(n)
				purge(s.Client, last)
				last = next
				started()
			}
		})
	}
	begun.Wait()
	archives := make([]string, 4)
	for i := range archives {
		archives[i] = s.Get(route).Body
	}
	stop()
	running.Wait()
	reclaim(t, data)
	for _, archive := range archives {
		r := restore(t, s.Client, archive)
		found := gjson.Get(r.Get(notes).Body, "items").Array()
		if len(found) < writers || len(found) > 2*writers {
			t.Errorf("the Home never held %v", found)
		}
		for _, item := range found {
			r.Get(notes+"/"+item.Get("id").Str).Has("body", large(item.Get("title").Str))
		}
	}
}

func TestReclaimingWaitsForABackupAndNoLonger(t *testing.T) {
	s := servertest.Start(t)
	data := openTomorrow(t, s)
	purge(s.Client, note(s.Client, "Before", large("before")))
	kept := note(s.Client, "During", large("during"))
	snapshot := must(backup.Take(t.Context(), check.Checker{Data: data, Tree: tree.New(blob.New(data.Dir()))}))
	purge(s.Client, kept)
	reclaim(t, data)

	var archive bytes.Buffer
	err := snapshot.Stream(t.Context(), &archive, func() error { return nil })
	snapshot.Close()
	if err != nil {
		t.Fatal(err)
	}
	if summary := must(backup.Verify(t.Context(), backup.FromArchive(bytes.NewReader(archive.Bytes())))); summary.Blobs != 1 {
		t.Errorf("the backup has %d blobs, want only the one that its database names", summary.Blobs)
	}
	restore(t, s.Client, archive.String()).Get(notes+"/"+kept.Text("id")).Has("body", large("during"))
	reclaim(t, data)
	for _, pattern := range []string{"??/*", "incoming-*"} {
		if left := must(filepath.Glob(filepath.Join(s.Dir, "blobs", pattern))); len(left) > 0 {
			t.Errorf("%q are left", left)
		}
	}
}

func TestNoMailPasswordEntersABackup(t *testing.T) {
	s := servertest.Start(t)
	const password = "a-password-for-mail"
	err := openTomorrow(t, s).Write(t.Context(), func(tx *store.Tx) error {
		// Enough to split pages, which leaves stale copies of rows behind.
		return tx.Exec(`INSERT INTO mail_accounts (id, user, name, host, port, security, username, password, ca, created_at)
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
			SELECT i, 1, i, 'mail.example', 993, 'tls', 'owner', ?, '', 0 FROM n`, password)
	})
	if err != nil {
		t.Fatal(err)
	}
	if archive := s.Get(route).Body; strings.Contains(archive, password) || !strings.Contains(archive, "mail.example") {
		t.Error("want the accounts without their passwords")
	}
}
