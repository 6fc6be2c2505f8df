package tree

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Revision is what a file was at one time.
type Revision struct {
	Number  int64
	Path    Path
	Content Content
	SavedAt time.Time
}

func (r *Revision) fields() []any {
	return []any{&r.Number, &r.Path, &r.Content.Hash, &r.Content.Size, &r.SavedAt}
}

// At returns the item as it was at one of its revisions.
func (i *Item) At(r Revision) Item {
	was := *i
	if r.Number != i.Revision {
		was.Revision, was.Path, was.Content, was.ModifiedNS, was.Damaged = r.Number, r.Path, r.Content, r.SavedAt.UnixNano(), false
	}
	return was
}

// History returns up to limit of item's revisions that are numbered below
// before, newest first. The present revision is one of them. What the file was
// while it lay out of reach is left out.
func (h *Home) History(item Item, before int64, limit int) ([]Revision, error) {
	visible := h.visiblePath("path", Root)
	where := store.Cond("item = ? AND revision < ?", item.Key, before).And(visible.SQL+" != ''", visible.Args...)
	earlier, err := store.All(h.Tx, (*Revision).fields,
		"SELECT revision, path, hash, size, saved_at FROM revisions WHERE "+where.SQL+" ORDER BY revision DESC LIMIT ?", where.With(limit)...)
	if err != nil || item.Revision >= before {
		return earlier, err
	}
	all := append([]Revision{{Number: item.Revision, Path: item.Path, Content: item.Content, SavedAt: item.UpdatedAt}}, earlier...)
	return all[:min(limit, len(all))], nil
}

// Revision returns one of item's revisions.
func (h *Home) Revision(item Item, number int64) (Revision, error) {
	found, err := h.History(item, number+1, 1)
	if err != nil {
		return Revision{}, err
	}
	if len(found) == 0 || found[0].Number != number {
		return Revision{}, fault.Missing("%q has no revision %d", item.Path, number)
	}
	return found[0], nil
}

// Revert gives a file the content of an earlier revision, as a new revision.
func (h *Home) Revert(item Item, etag string, number int64) (Item, error) {
	earlier, err := h.Revision(item, number)
	if err != nil {
		return Item{}, err
	}
	if err := h.checkCopy(item.At(earlier)); err != nil {
		return Item{}, err
	}
	return h.Replace(item.ID, etag, earlier.Content, h.Tx.Now())
}

// reviseAll starts a new revision of each selected item, and keeps in its
// history what each file was until now.
func (h *Home) reviseAll(where store.Where) error {
	args := slices.Concat([]any{h.Tx.Now()}, where.Args)
	err := h.Tx.Exec(`INSERT INTO revisions (item, revision, path, hash, size, shared, saved_at, replaced_at)
		SELECT i.key, i.revision, i.path, i.hash, i.size, i.shared, i.updated_at, ? FROM items i WHERE i.kind != 'folder' AND `+where.SQL, args...)
	if err != nil {
		return err
	}
	return h.Tx.Exec("UPDATE items AS i SET revision = revision + 1, shared = size, updated_at = ? WHERE "+where.SQL, args...)
}

// setContent gives new content to files that have just been revised. edits is a query for
// the key, hash and size of each, and for how many bytes it shares with the content before.
// A content that is in the file's history shares them all.
func (h *Home) setContent(edits store.Where, modifiedNS int64) error {
	const shared = "iif(EXISTS (SELECT 1 FROM revisions INDEXED BY revisions_by_hash WHERE hash = e.hash AND item = i.key), e.size, e.shared)"
	return h.Tx.Exec("UPDATE items AS i SET hash = e.hash, size = e.size, modified_ns = ?, shared = "+shared+
		", history = max(i.history + i.size - "+shared+", 0) FROM ("+edits.SQL+") e WHERE i.key = e.key",
		slices.Concat([]any{modifiedNS}, edits.Args)...)
}
