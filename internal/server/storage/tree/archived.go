package tree

import (
	"errors"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// RequireUnarchived refuses a folder that is an archived notebook, or is in one.
// It looks past the caller's reach, which may begin below the archived folder.
func (h *Home) RequireUnarchived(folder Path) error {
	if folder == Root {
		return nil
	}
	archived, err := store.Value[Path](h.Tx, `SELECT i.path FROM notebooks n CROSS JOIN items i ON i.key = n.item
		WHERE n.user = ? AND n.archived = 1 AND i.trashed_at IS NULL AND instr(?, i.path || '/') = 1`, h.Reach.User, folder+"/")
	if errors.Is(err, store.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return fault.New(fault.Conflict, "notebook_archived", "the notebook %q is archived", archived).
		Hint("bring it back with 'calternal action notebooks unarchive ID'")
}

// guard refuses to add item at path, or change it there, if that would add or edit
// a Note of an archived notebook. Other files pass.
func (h *Home) guard(item Item, path Path) error {
	if item.at(path).Kind == File {
		return nil
	}
	refusal := h.RequireUnarchived(path.Folder())
	if item.Kind != Folder || !fault.Is(refusal, fault.Conflict) {
		return refusal
	}
	// The default notebook counts as well, because it must be able to take Notes.
	// Comparing trashed_with selects a folder's content in the Trash and outside it.
	where := atOrBelow(item.Path).And("i.user = ? AND i.trashed_with IS (SELECT trashed_with FROM items WHERE key = ?)", h.Reach.User, item.Key).
		And("i.kind = 'note' OR i.key IN (SELECT item FROM notebooks WHERE is_default)")
	holdsNotes, err := store.Value[bool](h.Tx, "SELECT EXISTS (SELECT 1 FROM items i WHERE "+where.SQL+")", where.Args...)
	if err != nil || !holdsNotes {
		return err
	}
	return refusal
}
