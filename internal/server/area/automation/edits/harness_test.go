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

// world is a Home with /Bot/Plan.md, and a token that may edit that folder.
type world struct {
	*servertest.Server
	t           *testing.T
	bot         servertest.Client
	id, version string
}

func start(t *testing.T) *world {
	w := &world{Server: servertest.Start(t), t: t}
	w.id, w.version = w.note("Bot", "Plan", plan)
	w.bot = w.writer("Bot")
	return w
}

func (w *world) writer(folders ...string) servertest.Client {
	return w.Automation(folders, "documents:read", "documents:write")
}

func (w *world) note(folder, title, body string) (id, version string) {
	note := w.Do(http.MethodPost, "/api/v1/notes", JSON{"folder": folder, "title": title, "body": body}).Want(http.StatusCreated)
	return note.Text("id"), note.Text("etag")
}

func (w *world) read(id string) Reply { return w.Get("/api/v1/notes/" + id) }

func create(path, content string) JSON {
	return JSON{"operation": "create", "path": path, "content": content}
}

func update(id, version, content string) JSON {
	return JSON{"operation": "update", "documentId": id, "expectedVersion": version, "content": content}
}

func remove(id, version string) JSON {
	return JSON{"operation": "delete", "documentId": id, "expectedVersion": version}
}

func (w *world) preview(key string, edit JSON) Reply {
	w.t.Helper()
	return w.bot.Do(http.MethodPost, root+"/previews", edit, "Idempotency-Key", key)
}

// pending returns the ID of a preview that waits for its approval.
func (w *world) pending(key string, edit JSON) string {
	w.t.Helper()
	return w.preview(key, edit).Want(http.StatusOK).Has("state", "awaiting_approval").Text("previewId")
}

func (w *world) approve(id string) string {
	w.t.Helper()
	w.Do(http.MethodPost, "/api/v1/approvals/"+id+"/approve", nil).Want(http.StatusOK)
	return id
}

func (w *world) approved(key string, edit JSON) string {
	w.t.Helper()
	return w.approve(w.pending(key, edit))
}

func (w *world) commit(id string) Reply {
	w.t.Helper()
	return w.bot.Do(http.MethodPost, root+"/previews/"+id+"/commit", nil)
}

func (w *world) operation(key string) Reply {
	w.t.Helper()
	return w.bot.Do(http.MethodGet, root+"/operations/"+key, nil)
}

func (w *world) sql(statement string) {
	w.t.Helper()
	w.Write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func (w *world) value(query string) (text string) {
	w.t.Helper()
	w.Write(func(tx *store.Tx) (err error) {
		text, err = store.Value[string](tx, query)
		return err
	})
	return text
}

// stored sums up every table that a commit writes to.
func (w *world) stored() string {
	return w.value(`SELECT json_array(
		(SELECT group_concat(path || revision || hash || (trashed_at IS NULL)) FROM items),
		(SELECT count(*) FROM contents), (SELECT count(*) FROM revisions), (SELECT count(*) FROM changes),
		(SELECT group_concat(state) FROM approvals), (SELECT count(*) FROM approval_contents),
		(SELECT group_concat(result) FROM idempotency))`)
}

// unchanged returns a check that nothing has been stored since this call.
func (w *world) unchanged() func() {
	before := w.stored()
	return func() {
		w.t.Helper()
		if after := w.stored(); after != before {
			w.t.Errorf("the data folder changed:\n%s\n%s", before, after)
		}
	}
}
