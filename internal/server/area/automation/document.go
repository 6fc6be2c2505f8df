package automation

import (
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// MaxContent is the most text, in bytes, that one read returns.
const MaxContent = 128 << 10

// Metadata is what a token may know of a document besides its text.
type Metadata struct {
	DocumentID string    `json:"documentId" doc:"Stays the same when the document is renamed or moved"`
	Path       string    `json:"path" example:"/Bot/Plan.md"`
	Version    string    `json:"version" doc:"For expectedVersion and If-Match, quotes included"`
	Size       int64     `json:"size" doc:"Of the file, in bytes"`
	CreatedAt  time.Time `json:"createdAt"`
	UpdatedAt  time.Time `json:"updatedAt"`
	Deleted    bool      `json:"deleted"`
}

// DescribeDocument returns the metadata of a Note that home has returned.
func DescribeDocument(home *tree.Home, item tree.Item) Metadata {
	return Metadata{
		DocumentID: item.ID, Path: Rooted(item.Path), Version: home.ETag(item), Size: item.Content.Size,
		CreatedAt: item.CreatedAt, UpdatedAt: item.UpdatedAt, Deleted: item.TrashedAt != nil,
	}
}

// FindDocument returns the granted Note with this ID, which may be in the Trash. Its
// refusal is the same for every ID, and does not repeat it.
func FindDocument(home *tree.Home, id string) (tree.Item, error) {
	item, err := home.Note(id)
	granted := err == nil
	if granted && item.TrashedAt != nil {
		granted, err = trashedWithin(home, item)
	}
	if granted || err != nil && !fault.Is(err, fault.NotFound) {
		return item, err
	}
	return tree.Item{}, fault.Missing("this token reaches no document with that ID").Hint("list the documents to find their IDs")
}

// trashedWithin asks the log where an item's last change took place. Its path
// proves nothing, since another folder may have had that name, and nor does an
// earlier change, since it may have left the grant afterwards.
func trashedWithin(home *tree.Home, item tree.Item) (bool, error) {
	return store.Value[bool](home.Tx, `SELECT EXISTS (SELECT 1 FROM json_each(?) one
		CROSS JOIN collection_changes x ON x.user = ? AND x.collection = one.value AND x.id = ?
		CROSS JOIN changes c ON c.seq = x.seq WHERE c.revision = ?)`, store.JSON(&home.Reach.FolderIDs), home.Reach.User, item.ID, item.Revision)
}
