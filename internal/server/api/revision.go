package api

import (
	"cmp"
	"math"
	"time"

	"github.com/calternal/calternal/internal/server/storage/tree"
)

// IfMatch is the input of every write that needs the current revision.
type IfMatch struct {
	ETag string `header:"If-Match" required:"true" doc:"The etag that you last read" example:"1-5d41402abc"`
}

// ByRevision is the input that names one revision of a file.
type ByRevision struct {
	Revision int64 `path:"revision" minimum:"1" doc:"The revision's number" example:"1"`
}

// Revision is one entry in a file's history.
type Revision struct {
	Revision int64     `json:"revision"`
	Path     tree.Path `json:"path" doc:"Where the file was then"`
	Size     int64     `json:"size"`
	SHA256   string    `json:"sha256"`
	SavedAt  time.Time `json:"saved_at"`
}

// RevisionOf returns the JSON form of a revision.
func RevisionOf(r tree.Revision) Revision {
	return Revision{Revision: r.Number, Path: r.Path, Size: r.Content.Size, SHA256: r.Content.Hash, SavedAt: r.SavedAt}
}

// History returns a page of item's revisions, newest first.
func History(c *Call, item tree.Item, paging Paging) (Page[Revision], error) {
	return List(c, paging, Keyset[tree.Revision, int64, Revision]{
		Fetch: func(before int64, limit int) ([]tree.Revision, error) {
			return c.Home.History(item, cmp.Or(before, math.MaxInt64), limit)
		},
		Key:  func(r tree.Revision) int64 { return r.Number },
		Item: RevisionOf,
	})
}
