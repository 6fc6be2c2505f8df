package tags

import (
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Tagged is a Note or Task that has a tag.
type Tagged struct {
	Kind  string `json:"kind" doc:"note or task"`
	ID    string `json:"id"`
	Title string `json:"title"`
}

// taggedItem is the current state of a tagged item.
type taggedItem struct {
	Tagged
	key      int64
	revision int64
	live     bool
}

// kinds returns every kind of tagged item, Notes first. A Note is changed through
// its file, so it has no Touch.
func (a area) kinds() []tagindex.Owner {
	notes := tagindex.Owner{Kind: noteKind, Table: "items",
		Describe: func(home *tree.Home, key int64) (id, title string, revision int64, live bool, err error) {
			item, err := noteByKey(home, key)
			return item.ID, markdown.Title(item.Path.Name()), item.Revision, item.TrashedAt == nil, err
		}}
	return append([]tagindex.Owner{notes}, a.owners...)
}

func noteByKey(home *tree.Home, key int64) (tree.Item, error) {
	where := home.Visible().And("i.key = ?", key)
	return store.One(home.Tx, (*tree.Item).Fields, "SELECT "+tree.Columns+" FROM items i WHERE "+where.SQL, where.Args...)
}

func describe(home *tree.Home, owner tagindex.Owner, key int64) (t taggedItem, err error) {
	t.Kind, t.key = owner.Kind, key
	t.ID, t.Title, t.revision, t.live, err = owner.Describe(home, key)
	return t, err
}

// rowsOf returns the FROM and WHERE clauses that join an owner's tag rows, as g,
// with their items, as i. The join order makes the result follow the tag index.
func rowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	rows := store.Cond("tags g CROSS JOIN "+owner.Table+" i ON i.key = g.key WHERE g.kind = ? AND g.user = ?", owner.Kind, home.Reach.User)
	if owner.Kind != noteKind {
		// Items without a path are visible only to a caller with the whole Home.
		return rows.And("?", home.Reach.Whole)
	}
	visible := home.Visible()
	return rows.And(visible.SQL, visible.Args...)
}

func liveRowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	return rowsOf(home, owner).And("i.trashed_at IS NULL")
}

// countedRowsOf is like liveRowsOf without the join, for a query that reads most of
// the rows. Listing the Trash once is far quicker than looking up each row's item.
func countedRowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	if !home.Reach.Whole {
		return liveRowsOf(home, owner)
	}
	return store.Cond("tags g WHERE g.kind = ? AND g.user = ?", owner.Kind, home.Reach.User).
		And("g.key NOT IN (SELECT key FROM "+owner.Table+" WHERE user = ? AND trashed_at IS NOT NULL)", home.Reach.User)
}
