package tree

import (
	"context"
	"errors"
	"time"

	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/progress"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Indexing takes far longer than the change itself, so a write of many files only
// queues them, and brings along by SQL the derived rows that lists show. The queue is
// then worked off in steps of this size, between which other writers have their turn.
const (
	stepItems = 250
	stepBytes = 256 << 10
)

// StoreAhead stores staged content before the transaction that will give it to a file.
// Reclaim may take it meanwhile, so that transaction must check that it is Stored.
func (h *Home) StoreAhead(content Content) error { return h.storeContent(content) }

// Stored is the SQL condition that the content whose hash is in column is stored.
func Stored(column string) string {
	return "EXISTS (SELECT 1 FROM contents WHERE contents.hash = " + column + ")"
}

// ReplaceAll is Replace for many files, with no checks. edits is a query for the key, hash,
// size and shared bytes of each, whose content must be Stored, and must differ from what it has now.
// The caller has updated the files' tags and properties.
func (h *Home) ReplaceAll(edits store.Where) error {
	edited := store.Cond("i.key IN (SELECT key FROM ("+edits.SQL+"))", edits.Args...)
	if err := h.reviseAll(edited); err != nil {
		return err
	}
	if err := h.setContent(edits, h.Tx.Now().UnixNano()); err != nil {
		return err
	}
	if err := h.logAll(edited, "i.path", store.Cond("i.path")); err != nil {
		return err
	}
	return h.indexAll(edited)
}

// indexAll indexes the selected files: now if one step can, and otherwise later.
func (h *Home) indexAll(where store.Where) error {
	if err := queue(h.Tx, where); err != nil {
		return err
	}
	items, more, err := h.nextStep()
	if err != nil {
		return err
	}
	if more {
		return jobs.Enqueue(h.Tx, jobs.CatchUp, nil)
	}
	return h.indexQueued(items)
}

func queue(tx *store.Tx, where store.Where) error {
	return tx.Exec("INSERT OR IGNORE INTO unindexed SELECT i.user, i.key FROM items i WHERE i.kind != 'folder' AND "+where.SQL, where.Args...)
}

// queued are a user's files that are to be indexed now. Those in the Trash stay in the
// queue, since no search finds them and they may be about to go for good.
const queued = " FROM unindexed q CROSS JOIN items i ON i.key = q.item WHERE q.user = ? AND i.user = q.user AND i.trashed_at IS NULL"

// step returns as many of items as one short transaction can index.
func step(items []Item) []Item {
	var bytes int64
	for n, item := range items {
		if bytes >= stepBytes || n == stepItems {
			return items[:n]
		}
		if item.Kind == Note {
			bytes += item.Content.Size
		}
	}
	return items
}

func (h *Home) nextStep() (items []Item, more bool, err error) {
	due, err := store.All(h.Tx, (*Item).Fields, "SELECT "+Columns+queued+" ORDER BY q.item LIMIT ?", h.Reach.User, stepItems+1)
	items = step(due)
	return items, len(items) < len(due), err
}

func (h *Home) indexQueued(items []Item) error {
	for _, item := range items {
		// One file that cannot be read must not keep the others out of the index.
		if err := ignoreDamage(h.index(item)); err != nil {
			return err
		}
		if err := h.Tx.Exec("DELETE FROM unindexed WHERE user = ? AND item = ?", h.Reach.User, item.Key); err != nil {
			return err
		}
	}
	return nil
}

// CatchUp indexes the queued files of one user, or of all with user 0. With none
// queued, it only reads.
func (t *Tree) CatchUp(ctx context.Context, data *store.Store, user int64) error {
	if user == 0 {
		return t.catchUpAll(ctx, data)
	}
	var total int
	err := data.Read(ctx, func(tx *store.Tx) (err error) {
		total, err = store.Value[int](tx, "SELECT count(*)"+queued, user)
		return err
	})
	for done, more := 0, total > 0; more && err == nil; {
		progress.Report(ctx, "updating the search index", min(done, total), total)
		began := time.Now()
		err = data.Write(ctx, func(tx *store.Tx) (err error) {
			tx.Adds()
			home := t.Home(tx, WholeHome(user))
			var items []Item
			if items, more, err = home.nextStep(); err != nil {
				return err
			}
			done += len(items)
			return home.indexQueued(items)
		})
		store.GiveWay(began)
	}
	return err
}

func (t *Tree) catchUpAll(ctx context.Context, data *store.Store) error {
	var users []int64
	err := data.Read(ctx, func(tx *store.Tx) (err error) {
		users, err = store.All(tx, store.Column[int64], "SELECT DISTINCT user FROM unindexed")
		return err
	})
	if err != nil || len(users) == 0 {
		return err
	}
	err = data.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec("DELETE FROM unindexed AS q WHERE NOT EXISTS (SELECT 1 FROM items WHERE key = q.item AND user = q.user)")
	})
	for _, user := range users {
		err = errors.Join(err, t.CatchUp(ctx, data, user))
	}
	return err
}

// PreparePurge takes what a large folder in the Trash holds out of the search index, in
// steps, which leaves little for Purge to do under the lock. The files are queued, so
// they come back to the index if they are restored after all.
func (h *Home) PreparePurge(id string) error {
	var group store.Where
	var total int
	err := h.Peek(func(h *Home) error {
		folder, err := h.Get(id)
		if err != nil || folder.Kind != Folder || folder.TrashedAt == nil {
			return nil //nolint:nilerr // Purge says what is wrong
		}
		group = Below(store.Cond("i.trashed_with = (SELECT trashed_with FROM items WHERE key = ?)", folder.Key), folder.Path)
		total, err = store.Value[int](h.Tx, "SELECT count(*) FROM items i WHERE "+group.SQL, group.Args...)
		return err
	})
	for done, after := 0, Root; done < total && err == nil; {
		h.Tx.Report("removing files from the search index", done, total)
		err = h.Tx.Aside(func(tx *store.Tx) error {
			rest := store.Cond("i.path > ?", after).And(group.SQL, group.Args...)
			home := h.Home(tx, h.Reach)
			items, err := home.Select(rest, stepItems)
			if items = step(items); err != nil || len(items) == 0 {
				done = total
				return err
			}
			done, after = done+len(items), items[len(items)-1].Path
			return home.unindex(items)
		})
	}
	return err
}

func (h *Home) unindex(items []Item) error {
	keys := make([]int64, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	if err := h.Tx.Exec("DELETE FROM documents WHERE item IN (SELECT value FROM json_each(?))", store.JSON(&keys)); err != nil {
		return err
	}
	if err := queue(h.Tx, store.Cond("i.key IN (SELECT value FROM json_each(?))", store.JSON(&keys))); err != nil {
		return err
	}
	return h.Tx.UseIndex()
}
