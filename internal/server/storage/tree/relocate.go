package tree

import (
	"slices"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// relocated is the SQL for column with its leading from replaced by to.
// SQLite's substr counts characters.
func relocated(column string, from, to Path) store.Where {
	return store.Cond("? || substr("+column+", ?)", to, utf8.RuneCountInString(string(from))+1)
}

// relocate rewrites the paths of the selected items, which all lie below from.
// Their names and parents stay the same, and so do their revisions.
func (h *Home) relocate(below store.Where, from, to Path) error {
	if from == to {
		return nil
	}
	if err := h.checkLongest(below, from, to); err != nil {
		return err
	}
	path, folder := relocated("path", from, to), relocated("folder", from, to)
	return h.Tx.Exec("UPDATE items AS i SET path = "+path.SQL+", folder = "+folder.SQL+" WHERE "+below.SQL,
		slices.Concat(path.Args, folder.Args, below.Args)...)
}

// checkLongest refuses to put the selected items below to if a path would be too long there.
func (h *Home) checkLongest(below store.Where, from, to Path) error {
	longest, err := store.Value[int](h.Tx, "SELECT coalesce(max(octet_length(i.path)), 0) FROM items i WHERE "+below.SQL, below.Args...)
	if err == nil && longest-len(from)+len(to) > MaxPath {
		return errTooLong()
	}
	return err
}
