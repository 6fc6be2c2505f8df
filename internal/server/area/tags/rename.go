package tags

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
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
	return r.walk(a.kinds(), func(edit) error { return nil })
}

func (a area) rename(c *api.Call, in *struct{ Body RenameInput }) (Renamed, error) {
	r, err := newRenamer(c.Home, in.Body)
	if err != nil {
		return Renamed{}, err
	}
	if err := c.Tx.Exec("DELETE FROM tag_renames WHERE created_at < ?", c.Tx.Now().Add(-undoWindow)); err != nil {
		return Renamed{}, err
	}
	done := Renamed{ID: store.NewID(), UndoUntil: c.Tx.Now().Add(undoWindow)}
	record, err := c.Tx.Insert("INSERT INTO tag_renames (id, user, old_tag, new_tag, created_at) VALUES (?, ?, ?, ?, ?)",
		done.ID, c.Home.Reach.User, r.from, r.to, c.Tx.Now())
	if err != nil {
		return Renamed{}, err
	}
	done.RenamePlan, err = r.walk(a.kinds(), func(e edit) error {
		revision, err := e.apply(c.Home)
		if err != nil {
			return err
		}
		return c.Tx.Exec("INSERT INTO tag_rename_items (rename, kind, key, id, title, earlier, revision, tags) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			record, e.Kind, e.key, e.ID, e.Title, e.revision, revision, store.JSON(&e.before))
	})
	if err == nil && done.BlockedCount > 0 {
		err = fault.New(fault.Invalid, "rename_blocked", "nothing was renamed: %d of the things with the tag %q cannot be edited", done.BlockedCount, r.from).
			With("blocked", done.Blocked).With("blocked_count", done.BlockedCount).Hint("mend those, or choose another name")
	}
	return done, err
}

// apply makes the edit, and returns the item's new revision.
func (e edit) apply(home *tree.Home) (int64, error) {
	if e.Kind != noteKind {
		return retag(home, e.owner, e.key, e.after)
	}
	content, err := home.Stage(e.file)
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
