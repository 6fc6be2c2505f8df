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

// thing is a Tagged as it is now.
type thing struct {
	Tagged
	key      int64
	revision int64
	live     bool
}

// kinds returns every owner, Notes first. A Note is changed through its file,
// and has no Touch.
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

func describe(home *tree.Home, owner tagindex.Owner, key int64) (t thing, err error) {
	t.Kind, t.key = owner.Kind, key
	t.ID, t.Title, t.revision, t.live, err = owner.Describe(home, key)
	return t, err
}

// rowsOf is the FROM and WHERE of an owner's tag rows, named g, with their
// things, named i. The join's order makes the rows' own order the result's.
func rowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	rows := store.Cond("tags g CROSS JOIN "+owner.Table+" i ON i.key = g.key WHERE g.kind = ? AND g.user = ?", owner.Kind, home.Reach.User)
	if owner.Kind != noteKind {
		// What has no path lies outside every prefix.
		return rows.And("?", home.Reach.Whole)
	}
	visible := home.Visible()
	return rows.And(visible.SQL, visible.Args...)
}

func liveRowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	return rowsOf(home, owner).And("i.trashed_at IS NULL")
}

// countedRowsOf is liveRowsOf without the things, for a query that reads most of
// the rows. Listing the Trash once is far quicker than looking up each row's thing.
func countedRowsOf(home *tree.Home, owner tagindex.Owner) store.Where {
	if !home.Reach.Whole {
		return liveRowsOf(home, owner)
	}
	return store.Cond("tags g WHERE g.kind = ? AND g.user = ?", owner.Kind, home.Reach.User).
		And("g.key NOT IN (SELECT key FROM "+owner.Table+" WHERE user = ? AND trashed_at IS NOT NULL)", home.Reach.User)
}
