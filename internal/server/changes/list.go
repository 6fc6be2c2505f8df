package changes

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/tree"
)

// ChangePage is a page of the log.
type ChangePage struct {
	api.Page[Change]
	Position string `json:"position" doc:"The cursor to go on from, on the last page too"`
}

// ChangePosition is a place in the log.
type ChangePosition struct {
	Cursor string `json:"cursor"`
}

type listInput struct {
	InFolder
	Files bool `query:"files" doc:"Describe each file and folder as it is now, if it is still there"`
	api.Paging
}

func list(c *api.Call, in *listInput) (page ChangePage, err error) {
	v, err := in.view(c)
	if err != nil {
		return page, err
	}
	if page, err = v.page(c, in.Cursor, v.first, in.Limit); err != nil || !in.Files {
		return page, err
	}
	for i, change := range page.Items {
		if change.Path == "" {
			continue
		}
		item, err := c.Home.Get(change.ID)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return page, err
		}
		if err == nil && item.TrashedAt == nil && item.Path.Within(v.folder) {
			page.Items[i].File = new(c.File(item))
		}
	}
	return page, nil
}

// page returns the changes after cursor, or with none after the place start.
func (v view) page(c *api.Call, cursor string, start int64, limit int) (page ChangePage, err error) {
	after, err := v.place(cursor, start)
	if err != nil {
		return page, err
	}
	// List sizes the page. The cursors are the log's own, which streams take too.
	page.Page, err = api.List(c, api.Paging{Limit: limit}, api.Keyset[tree.Logged, int64, Change]{
		Fetch: func(_ int64, limit int) ([]tree.Logged, error) { return v.home.Changes(v.folder, after, limit) },
		Key:   func(l tree.Logged) int64 { return l.Seq },
		Item:  v.show,
	})
	page.Position = v.cursor(v.last)
	if page.NextCursor != nil {
		page.Position = page.Items[len(page.Items)-1].Cursor
		*page.NextCursor = page.Position
	}
	return page, err
}
