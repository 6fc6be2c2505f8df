package tree

import (
	"slices"

	"github.com/calternal/calternal/internal/server/store"
)

// Change is one row of the change log. Something that has just appeared has no
// OldPath, and something deleted has no NewPath.
type Change struct {
	Kind     string
	ID       string
	Revision int64
	OldPath  Path
	NewPath  Path
	Deleted  bool
}

const insertChange = "INSERT INTO changes (user, kind, id, revision, old_path, new_path, deleted, at) "

// Log appends to the change log, in the transaction that makes the change.
func (h *Home) Log(c Change) error {
	return h.Tx.Exec(insertChange+"VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		h.Scope.User, c.Kind, c.ID, c.Revision, c.OldPath, c.NewPath, c.Deleted, h.Tx.Now())
}

// logAll logs each selected item, folders before what they hold, so that a
// reader of the log never has to work out what a folder's change implies.
func (h *Home) logAll(where store.Where, oldPath string, newPath store.Where) error {
	return h.Tx.Exec(insertChange+"SELECT i.user, i.kind, i.id, i.revision, "+oldPath+", "+newPath.SQL+", "+newPath.SQL+" = '', ? "+
		"FROM items i WHERE "+where.SQL+" ORDER BY i.path",
		slices.Concat(newPath.Args, newPath.Args, []any{h.Tx.Now()}, where.Args)...)
}
