package notes

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/notebook"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func get(c *api.Call, in *ByID) (Note, error) {
	item, err := readable(c, in.ID)
	if err != nil {
		return Note{}, err
	}
	return show(c, item)
}

type listRow struct {
	tree.Item
	properties []byte
	tags       []tagindex.Tag
}

func (l *listRow) fields() []any { return append(l.Fields(), &l.properties, store.JSON(&l.tags)) }

func list(c *api.Call, in *struct {
	Folder   string `query:"folder" doc:"Only Notes in this folder or below it"`
	Notebook string `query:"notebook" doc:"The same, by a notebook's ID"`
	Tag      string `query:"tag" doc:"Only Notes with this tag or one below it"`
	Trashed  bool   `query:"trashed" doc:"List the Notes in the Trash instead"`
	api.Paging
}) (page api.Page[NoteSummary], err error) {
	if in.Trashed && c.Caller.Agent != nil {
		return page, fault.New(fault.Forbidden, "forbidden", "an agent cannot see the Trash")
	}
	folder, err := notebook.Folder(c.Home, in.Notebook, in.Folder)
	if err != nil {
		return page, err
	}
	where := c.Home.Visible().And("i.trashed_at IS NOT NULL")
	if !in.Trashed {
		// A mistyped folder must not read as an empty one.
		if err := c.Home.RequireFolder(folder); err != nil {
			return page, err
		}
		where = c.Home.Live()
	}
	if in.Tag != "" {
		tag, err := tagindex.Parse(in.Tag)
		if err != nil {
			return page, err
		}
		where = tagindex.Filter(where, string(tree.Note), "i.key", tag)
	}
	return api.List(c, in.Paging, api.Keyset[listRow, tree.Place, NoteSummary]{
		Fetch: func(after tree.Place, limit int) ([]listRow, error) {
			where := tree.BelowAfter(where.And("i.kind = 'note'"), folder, after)
			return store.All(c.Tx, (*listRow).fields, "SELECT "+tree.Columns+`, coalesce(p.properties, '{}'), `+tagindex.Column(string(tree.Note), "i.key")+`
				FROM items i LEFT JOIN note_properties p ON p.item = i.key
				WHERE `+where.SQL+" ORDER BY i.path, i.key LIMIT ?", where.With(limit)...)
		},
		Key:  func(l listRow) tree.Place { return l.Place() },
		Item: func(l listRow) NoteSummary { return summarize(c.Home, l.Item, Properties{l.properties}, l.tags) },
	})
}
