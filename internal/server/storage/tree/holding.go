package tree

import (
	"errors"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// Holding returns a file within reach, as it is or as it was, whose content has this
// SHA-256. The Trash counts. What only others hold is not found, like what nobody does.
func (h *Home) Holding(hash string) (item Item, found bool, _ error) {
	if hash == "" {
		return item, false, nil // which is a folder's
	}
	return h.holding(store.Cond("i.hash = ?", hash), "items_by_hash", store.Cond("r.hash = ?", hash), "revisions_by_hash")
}

// HoldsSize reports whether Holding could find any content of this size. It knows only
// of sizes over 1 MiB, which have an index.
func (h *Home) HoldsSize(size int64) (bool, error) {
	_, found, err := h.holding(store.Cond("i.size = ? AND i.size > 1048576", size), "large_items_by_size",
		store.Cond("r.size = ? AND r.size > 1048576", size), "large_revisions_by_size")
	return found, err
}

// HoldsDamage reports whether a file below folder is known to be damaged. Its cost grows
// with the damage, and not with the folder.
func (h *Home) HoldsDamage(folder Path) (bool, error) {
	where := Below(h.Live(), folder).And(IsDamaged)
	return store.Value[bool](h.Tx, "SELECT EXISTS (SELECT 1 FROM items i INDEXED BY items_by_hash WHERE "+where.SQL+")", where.Args...)
}

func (h *Home) holding(items store.Where, itemIndex string, revisions store.Where, revisionIndex string) (Item, bool, error) {
	where := h.Visible().And(items.SQL, items.Args...)
	item, err := store.One(h.Tx, (*Item).Fields, "SELECT "+Columns+" FROM items i INDEXED BY "+itemIndex+" WHERE "+where.SQL+" LIMIT 1", where.Args...)
	if !errors.Is(err, store.ErrNoRows) {
		return item, err == nil, err
	}
	// As in History, what a file was while it lay out of reach is left out.
	where = h.Reach.filter(h.Visible(), "r.path").And(revisions.SQL, revisions.Args...)
	var earlier Revision
	item, err = store.One(h.Tx, func(i *Item) []any { return append(i.Fields(), earlier.fields()...) },
		"SELECT "+Columns+", r.revision, r.path, r.hash, r.size, r.saved_at FROM revisions r INDEXED BY "+revisionIndex+
			" CROSS JOIN items i ON i.key = r.item WHERE "+where.SQL+" LIMIT 1", where.Args...)
	return item.At(earlier), err == nil, store.OrElse(err, nil)
}
