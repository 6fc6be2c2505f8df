package tags

import (
	"cmp"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// undoDays is how long a rename can be undone. It must stay within the time for
// which a Note's history is kept.
const (
	undoDays   = 7
	undoWindow = undoDays * 24 * time.Hour
)

// Renamed is a rename that was made.
type Renamed struct {
	ID string `json:"id" doc:"For undo"`
	RenamePlan
	UndoUntil time.Time `json:"undo_until"`
}

func (a area) preview(c *api.Call, in *struct{ Body RenameInput }) (RenamePlan, error) {
	r, err := newRenamer(c.Home, in.Body)
	if err != nil {
		return RenamePlan{}, err
	}
	plan, err := r.walk(a.kinds(), nil, func(*tree.Home, edit) error { return nil })
	return plan, cmp.Or(err, plan.requireItems())
}

// rename stages the edits of Notes with no lock held. Under the lock, it edits one by one
// only the Tasks, and the Notes that have changed meanwhile.
func (a area) rename(c *api.Call, in *struct{ Body RenameInput }) (Renamed, error) {
	r, err := newRenamer(c.Home, in.Body)
	if err != nil {
		return Renamed{}, err
	}
	staged := newBatch(c.Home)
	prepared, err := r.walk(a.kinds(), nil, func(snapshot *tree.Home, e edit) error {
		if e.Kind != noteKind {
			return nil
		}
		content, err := snapshot.StageRevision(e.note, e.file)
		if err != nil {
			return err
		}
		return staged.add(snapshot, e.taggedItem, e.note.Content, content, e.file, false)
	})
	if err := cmp.Or(err, prepared.requireItems(), prepared.requireUnblocked()); err != nil {
		return Renamed{}, err
	}
	if err := staged.lock(); err != nil {
		return Renamed{}, err
	}
	done := Renamed{ID: store.NewID(), UndoUntil: c.Tx.Now().Add(undoWindow)}
	record, err := c.Tx.Insert("INSERT INTO tag_renames (id, user, old_tag, new_tag, created_at) VALUES (?, ?, ?, ?, ?)",
		done.ID, c.Home.Reach.User, r.from, r.to, c.Tx.Now())
	if err != nil {
		return Renamed{}, err
	}
	const insert = "INSERT INTO tag_rename_items (rename, kind, key, id, title, earlier, revision, tags) "
	done.RenamePlan, err = r.walk(a.kinds(), staged, func(home *tree.Home, e edit) error {
		revision, err := e.apply(home)
		if err != nil {
			return err
		}
		return c.Tx.Exec(insert+"VALUES (?, ?, ?, ?, ?, ?, ?, ?)", record, e.Kind, e.key, e.ID, e.Title, e.revision, revision, store.JSON(&e.before))
	})
	if err := cmp.Or(err, done.requireUnblocked()); err != nil {
		return Renamed{}, err
	}
	if err := c.Tx.Exec(insert+"SELECT ?, ?, key, id, title, revision, revision + 1, 'null' FROM tag_edits WHERE batch = ?", record, noteKind, staged.id); err != nil {
		return Renamed{}, err
	}
	published, err := staged.publish()
	done.Notes, done.Items = done.Notes+published, prepared.Items
	return done, cmp.Or(err, done.requireItems())
}

// pruneRenames removes the records that are too old to undo.
func pruneRenames(tx *store.Tx) error {
	return tx.Exec("DELETE FROM tag_renames WHERE created_at < ?", tx.Now().Add(-undoWindow))
}

// apply makes the edit, and returns the item's new revision.
func (e edit) apply(home *tree.Home) (int64, error) {
	if e.Kind != noteKind {
		return retag(home, e.owner, e.key, e.after)
	}
	content, err := home.StageRevision(e.note, e.file)
	if err != nil {
		return 0, err
	}
	item, err := home.Replace(e.ID, home.ETag(e.note), content, home.Tx.Now())
	return item.Revision, err
}

func retag(home *tree.Home, owner tagindex.Owner, key int64, tags []tagindex.Tag) (revision int64, err error) {
	if err := tagindex.Set(home, owner.Kind, key, tags); err != nil {
		return 0, err
	}
	if err := owner.Touch(home, key); err != nil {
		return 0, err
	}
	t, err := describe(home, owner, key)
	return t.revision, err
}
