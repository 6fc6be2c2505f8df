package api

import (
	"time"

	"github.com/calternal/calternal/internal/server/storage/tree"
)

// ByPath is the input that names a path in the Home. It must be the last segment of its route.
type ByPath struct {
	Path string `path:"path" doc:"A path in your Home" example:"Projects/Plan.md"`
}

// Stat returns the item at the canonical form of the path.
func (p ByPath) Stat(home *tree.Home) (tree.Item, error) {
	path, err := tree.ParsePath(p.Path)
	if err != nil {
		return tree.Item{}, err
	}
	return home.Stat(path)
}

// File is an item of the tree, as every area shows it.
type File struct {
	ID         string     `json:"id"`
	Kind       tree.Kind  `json:"kind" enum:"folder,file,note"`
	Name       string     `json:"name"`
	Path       tree.Path  `json:"path"`
	Size       int64      `json:"size"`
	SHA256     string     `json:"sha256,omitempty"`
	ETag       string     `json:"etag" doc:"For If-Match"`
	Revision   int64      `json:"revision"`
	ModifiedAt time.Time  `json:"modified_at" doc:"The file's own modification time"`
	TrashedAt  *time.Time `json:"trashed_at,omitempty"`
	Damaged    bool       `json:"damaged,omitempty" doc:"The stored copy failed its last check. Uploading the good bytes heals it"`
}

// File returns the JSON form of an item.
func (c *Call) File(item tree.Item) File {
	return File{
		ID: item.ID, Kind: item.Kind, Name: item.Path.Name(), Path: item.Path, Size: item.Content.Size, SHA256: item.Content.Hash,
		ETag: c.Home.ETag(item), Revision: item.Revision, ModifiedAt: time.Unix(0, item.ModifiedNS).UTC(), TrashedAt: item.TrashedAt,
		Damaged: item.Damaged,
	}
}
