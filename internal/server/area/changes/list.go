package changes

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// ChangePage is a page of the log.
type ChangePage struct {
	api.Page[Change]
	Position string `json:"position" doc:"The cursor to go on from, on the last page too"`
}

// ChangePosition is a position in the log.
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
	v.files = in.Files
	return v.page(c, in.Cursor, v.first, in.Limit)
}

// page returns the changes after cursor, or after the sequence number start if cursor is empty.
func (v view) page(c *api.Call, cursor string, start int64, limit int) (page ChangePage, err error) {
	after, err := v.parseCursor(cursor, start)
	if err != nil {
		return page, err
	}
	// List only sizes the page. Its cursor is replaced by the log's, which streams accept too.
	page.Page, err = api.List(c, api.Paging{Limit: limit}, api.Keyset[Change, string, Change]{
		Fetch: func(_ string, limit int) ([]Change, error) { return v.changes(c, after, limit) },
		Key:   func(change Change) string { return change.Cursor },
		Item:  api.Same[Change],
	})
	page.Position = v.cursor(v.last)
	if page.NextCursor != nil {
		page.Position = page.Items[len(page.Items)-1].Cursor
		*page.NextCursor = page.Position
	}
	return page, err
}

func (v view) changes(c *api.Call, after int64, limit int) ([]Change, error) {
	logged, err := v.home.Changes(v.folder, after, limit)
	changes := make([]Change, len(logged))
	for i, l := range logged {
		if changes[i] = v.show(l); !v.files || changes[i].Path == "" {
			continue
		}
		item, err := v.home.Get(l.ID)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return nil, err
		}
		if err == nil && item.TrashedAt == nil && item.Path.Within(v.folder) {
			changes[i].File = new(c.File(item))
		}
	}
	return changes, err
}
