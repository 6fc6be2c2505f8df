package tags

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// TagRename is the record of a rename.
type TagRename struct {
	ID        string       `json:"id"`
	From      tagindex.Tag `json:"from"`
	To        tagindex.Tag `json:"to"`
	CreatedAt time.Time    `json:"created_at"`
	UndoneAt  *time.Time   `json:"undone_at,omitempty"`

	key int64
}

func (r *TagRename) fields() []any {
	return []any{&r.key, &r.ID, &r.From, &r.To, &r.CreatedAt, &r.UndoneAt}
}

// recentRenames returns the newest renames that match a condition.
func recentRenames(home *tree.Home, match store.Where, limit int) ([]TagRename, error) {
	where := match.And("user = ? AND created_at >= ?", home.Reach.User, home.Tx.Now().Add(-undoWindow))
	return store.All(home.Tx, (*TagRename).fields,
		"SELECT key, id, old_tag, new_tag, created_at, undone_at FROM tag_renames WHERE "+where.SQL+" ORDER BY key DESC LIMIT ?", where.With(limit)...)
}

func listRenames(c *api.Call, in *struct{ api.Paging }) (api.Page[TagRename], error) {
	return api.List(c, in.Paging, api.Keyset[TagRename, int64, TagRename]{
		Fetch: func(after int64, limit int) ([]TagRename, error) {
			return recentRenames(c.Home, store.Cond("(? = 0 OR key < ?)", after, after), limit)
		},
		Key:  func(r TagRename) int64 { return r.key },
		Item: api.Same[TagRename],
	})
}

// Undone is a rename that was undone, with the number of items that it restored.
type Undone struct {
	TagRename
	Counts
}

// conflict is an item that has changed since a rename.
type conflict struct {
	Tagged
	// Reason is changed, trashed or deleted.
	Reason           string `json:"reason"`
	ExpectedRevision int64  `json:"expected_revision"`
	CurrentRevision  int64  `json:"current_revision,omitempty"`
}

// undoRecord records what a rename did to one item.
type undoRecord struct {
	taggedItem
	earlier int64
	tags    []tagindex.Tag
}

func (s *undoRecord) fields() []any {
	return []any{&s.Kind, &s.key, &s.ID, &s.Title, &s.earlier, &s.revision, store.JSON(&s.tags)}
}

func (a area) undo(c *api.Call, in *struct {
	ID string `path:"id" doc:"The rename's ID" example:"r4d7kq2xw5hnb3zm"`
}) (done Undone, err error) {
	if err := c.Home.Peek(func(home *tree.Home) (err error) {
		done.TagRename, err = undoable(home, in.ID)
		return err
	}); err != nil {
		return done, err
	}
	// As in a rename, the edits of Notes are staged first, with no lock held.
	staged := newBatch(c.Home)
	if _, err := a.walkBack(c.Home, done.TagRename, nil, func(snapshot *tree.Home, _ tagindex.Owner, s undoRecord) error {
		return s.stage(snapshot, staged)
	}); err != nil {
		return done, err
	}
	if err := staged.lock(); err != nil {
		return done, err
	}
	if done.TagRename, err = undoable(c.Home, in.ID); err != nil {
		return done, err
	}
	if done.Counts, err = a.walkBack(c.Home, done.TagRename, staged, func(home *tree.Home, owner tagindex.Owner, s undoRecord) error {
		return s.revert(home, owner)
	}); err != nil {
		return done, err
	}
	// This is what revert does for one item.
	err = c.Tx.Exec(`UPDATE tag_rename_items AS previous SET revision = e.revision + 1
		FROM tag_edits e CROSS JOIN tag_rename_items undone ON undone.rename = ? AND undone.kind = ? AND undone.key = e.key
		WHERE e.batch = ? AND previous.id = e.id AND previous.revision = undone.earlier`, done.key, noteKind, staged.id)
	if err != nil {
		return done, err
	}
	published, err := staged.publish()
	if err != nil {
		return done, err
	}
	done.Notes, done.UndoneAt = done.Notes+published, new(c.Tx.Now())
	return done, c.Tx.Exec("UPDATE tag_renames SET undone_at = ? WHERE key = ?", c.Tx.Now(), done.key)
}

func undoable(home *tree.Home, id string) (TagRename, error) {
	switch found, err := recentRenames(home, store.Cond("id = ?", id), 1); {
	case err != nil:
		return TagRename{}, err
	case len(found) == 0:
		return TagRename{}, fault.Missing("no rename of the last %d days has the ID %q", undoDays, id).Hint("see 'calternal action tags list-renames'")
	case found[0].UndoneAt != nil:
		return TagRename{}, fault.New(fault.Conflict, "already_undone", "that rename has been undone already")
	default:
		return found[0], nil
	}
}

// walkBack passes each step of a rename that is not in skipped to apply. After the first
// conflict it only collects further conflicts, and then fails with them.
func (a area) walkBack(home *tree.Home, rename TagRename, skipped *batch, apply func(*tree.Home, tagindex.Owner, undoRecord) error) (counts Counts, err error) {
	var conflicts []conflict
	for _, owner := range a.kinds() {
		where := store.Cond("rename = ? AND kind = ?", rename.key, owner.Kind)
		if skipped != nil && owner.Kind == noteKind {
			where = skipped.without(where, "r.key")
		}
		var steps []undoRecord
		if err := home.Peek(func(home *tree.Home) (err error) {
			steps, err = store.All(home.Tx, (*undoRecord).fields,
				"SELECT kind, key, id, title, earlier, revision, tags FROM tag_rename_items r WHERE "+where.SQL+" ORDER BY key", where.Args...)
			return err
		}); err != nil {
			return counts, err
		}
		counts.add(owner.Kind, len(steps))
		if err := inPages(home, "preparing the edits", steps, func(home *tree.Home, s undoRecord) error {
			found, err := s.check(home, owner)
			if conflicts = append(conflicts, found...); err != nil || len(conflicts) > 0 {
				return err
			}
			return apply(home, owner, s)
		}); err != nil {
			return counts, err
		}
	}
	if count := len(conflicts); count > 0 {
		return counts, fault.New(fault.Conflict, "undo_conflict", "nothing was undone: %d of the things that the rename edited changed afterwards", count).
			With("conflicts", conflicts[:min(count, maxListed)]).With("conflict_count", count).
			Hint("to keep those changes, rename %q back to %q instead", rename.To, rename.From)
	}
	return counts, nil
}

// stage adds the step's undoing to a batch, if it is a Note's.
func (s undoRecord) stage(snapshot *tree.Home, staged *batch) error {
	if s.Kind != noteKind {
		return nil
	}
	item, err := noteByKey(snapshot, s.key)
	if err != nil {
		return err
	}
	earlier, err := snapshot.Revision(item, s.earlier)
	if err != nil {
		return err
	}
	file, err := readNote(snapshot, item.At(earlier))
	if err != nil {
		return err
	}
	return staged.add(snapshot, s.taggedItem, item.Content, earlier.Content, file, true)
}

// check returns the step's conflict, if it has one.
func (s undoRecord) check(home *tree.Home, owner tagindex.Owner) ([]conflict, error) {
	now, err := describe(home, owner, s.key)
	switch {
	// A deleted item's key may have been reused, so the ID is compared too.
	case isGone(err) || err == nil && now.ID != s.ID:
		return []conflict{{s.Tagged, "deleted", s.revision, 0}}, nil
	case err != nil:
		return nil, err
	case !now.live:
		return []conflict{{now.Tagged, "trashed", s.revision, now.revision}}, nil
	case now.revision != s.revision:
		return []conflict{{now.Tagged, "changed", s.revision, now.revision}}, nil
	}
	return nil, nil
}

func (s undoRecord) revert(home *tree.Home, owner tagindex.Owner) (err error) {
	var revision int64
	if s.Kind == noteKind {
		revision, err = s.revertNote(home)
	} else {
		revision, err = retag(home, owner, s.key, s.tags)
	}
	if err != nil {
		return err
	}
	// The item is now as the previous rename left it, so that one can be undone next.
	return home.Tx.Exec("UPDATE tag_rename_items SET revision = ? WHERE id = ? AND revision = ?", revision, s.ID, s.earlier)
}

func (s undoRecord) revertNote(home *tree.Home) (int64, error) {
	item, err := noteByKey(home, s.key)
	if err == nil {
		item, err = home.Revert(item, home.ETag(item), s.earlier)
	}
	return item.Revision, err
}
