package edits_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type (
	JSON  = servertest.JSON
	Reply = servertest.Reply
)

const (
	root = "/automation/v1"
	plan = "one\ntwo\nthree\nfour\n"
	// sorted ends a path to an object whose members may come in any order.
	sorted = `|@pretty:{"sortKeys":true}|@ugly`
)

// fixture is a Home with /Bot/Plan.md, and a token that may edit that folder.
type fixture struct {
	*servertest.Server
	t           *testing.T
	bot         servertest.Client
	id, version string
}

func start(t *testing.T) *fixture {
	f := &fixture{Server: servertest.Start(t), t: t}
	f.id, f.version = f.note("Bot", "Plan", plan)
	f.bot = f.writer("Bot")
	return f
}

func (f *fixture) writer(folders ...string) servertest.Client {
	return f.Automation(folders, "documents:read", "documents:write")
}

func (f *fixture) note(folder, title, body string) (id, version string) {
	note := f.Do(http.MethodPost, "/api/v1/notes", JSON{"folder": folder, "title": title, "body": body}).Want(http.StatusCreated)
	return note.Text("id"), note.Text("etag")
}

func (f *fixture) read(id string) Reply { return f.Get("/api/v1/notes/" + id) }

func create(path, content string) JSON {
	return JSON{"operation": "create", "path": path, "content": content}
}

func update(id, version, content string) JSON {
	return JSON{"operation": "update", "documentId": id, "expectedVersion": version, "content": content}
}

func remove(id, version string) JSON {
	return JSON{"operation": "delete", "documentId": id, "expectedVersion": version}
}

func (f *fixture) preview(key string, edit JSON) Reply {
	f.t.Helper()
	return f.bot.Do(http.MethodPost, root+"/previews", edit, "Idempotency-Key", key)
}

// pending returns the ID of a preview that waits for its approval.
func (f *fixture) pending(key string, edit JSON) string {
	f.t.Helper()
	return f.preview(key, edit).Want(http.StatusOK).Has("state", "awaiting_approval").Text("previewId")
}

func (f *fixture) approve(id string) string {
	f.t.Helper()
	f.Do(http.MethodPost, "/api/v1/approvals/"+id+"/approve", nil).Want(http.StatusOK)
	return id
}

func (f *fixture) approved(key string, edit JSON) string {
	f.t.Helper()
	return f.approve(f.pending(key, edit))
}

func (f *fixture) commit(id string) Reply {
	f.t.Helper()
	return f.bot.Do(http.MethodPost, root+"/previews/"+id+"/commit", nil)
}

func (f *fixture) operation(key string) Reply {
	f.t.Helper()
	return f.bot.Do(http.MethodGet, root+"/operations/"+key, nil)
}

func (f *fixture) sql(statement string) {
	f.t.Helper()
	f.Write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func (f *fixture) value(query string) (text string) {
	f.t.Helper()
	f.Write(func(tx *store.Tx) (err error) {
		text, err = store.Value[string](tx, query)
		return err
	})
	return text
}

// stored sums up every table that a commit writes to.
func (f *fixture) stored() string {
	return f.value(`SELECT json_array(
		(SELECT group_concat(path || revision || hash || (trashed_at IS NULL)) FROM items),
		(SELECT count(*) FROM contents), (SELECT count(*) FROM revisions), (SELECT count(*) FROM changes),
		(SELECT group_concat(state) FROM approvals), (SELECT count(*) FROM approval_contents),
		(SELECT group_concat(result) FROM idempotency))`)
}

// unchanged returns a check that nothing has been stored since this call.
func (f *fixture) unchanged() func() {
	before := f.stored()
	return func() {
		f.t.Helper()
		if after := f.stored(); after != before {
			f.t.Errorf("the data folder changed:\n%s\n%s", before, after)
		}
	}
}
