package tree

import (
	"time"

	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Kind is what an item is. A file's name decides whether it is a Note.
type Kind string

// The kinds of item.
const (
	Folder Kind = "folder"
	File   Kind = "file"
	Note   Kind = "note"
)

func kindOfFile(path Path) Kind {
	if markdown.IsNote(path.Name()) {
		return Note
	}
	return File
}

// Item is a file or folder as one transaction sees it.
type Item struct {
	// Key is for joins, and never leaves the server.
	Key  int64
	ID   string
	Kind Kind
	Path Path
	// Revision rises with each change of content, name or parent.
	Revision int64
	Content  Content
	// ModifiedNS is the file's own modification time, in Unix nanoseconds.
	ModifiedNS int64
	CreatedAt  time.Time
	UpdatedAt  time.Time
	TrashedAt  *time.Time
	// Damaged says that the content failed its last check.
	Damaged bool
}

// Columns selects an Item from items, named i.
const Columns = "i.key, i.id, i.kind, i.path, i.revision, i.hash, i.size, i.modified_ns, i.created_at, i.updated_at, i.trashed_at, " + IsDamaged

// Fields matches Columns.
func (i *Item) Fields() []any {
	return []any{&i.Key, &i.ID, &i.Kind, &i.Path, &i.Revision, &i.Content.Hash, &i.Content.Size,
		&i.ModifiedNS, &i.CreatedAt, &i.UpdatedAt, &i.TrashedAt, &i.Damaged}
}

// Place returns the item's sort key.
func (i *Item) Place() Place { return Place{Path: i.Path, Key: i.Key} }

// Get returns the item with this ID, in the Trash or not.
func (h *Home) Get(id string) (Item, error) {
	item, err := h.one(h.Visible().And("i.id = ?", id))
	return item, store.OrElse(err, fault.Missing("no item has the ID %q", id))
}

// Stat returns the item at path.
func (h *Home) Stat(path Path) (Item, error) {
	item, err := h.one(h.Live().And("i.path = ?", path))
	return item, store.OrElse(err, fault.Missing("nothing is at %q", path))
}

// RequireFolder fails unless path is a folder or the Home itself.
func (h *Home) RequireFolder(path Path) error {
	if path == Root {
		return nil
	}
	item, err := h.Stat(path)
	if fault.Is(err, fault.NotFound) || err == nil && item.Kind != Folder {
		return fault.Missing("there is no folder %q", path)
	}
	return err
}

// Select returns the first items that match where, in the order of their Places.
func (h *Home) Select(where store.Where, limit int) ([]Item, error) {
	return store.All(h.Tx, (*Item).Fields,
		"SELECT "+Columns+" FROM items i WHERE "+where.SQL+" ORDER BY i.path, i.key LIMIT ?", where.With(limit)...)
}

func (h *Home) one(where store.Where) (Item, error) {
	return store.One(h.Tx, (*Item).Fields, "SELECT "+Columns+" FROM items i WHERE "+where.SQL, where.Args...)
}

// ETag is the quoted entity tag of item's present revision. It covers the
// content and name too, because a restored copy of the data folder can
// reach the same revision by other edits.
func (h *Home) ETag(item Item) string {
	return h.Tx.ETag(item.ID+item.Content.Hash+item.Path.Name(), item.Revision)
}

// Match refuses to go on unless etag is item's, and item is not in the Trash.
func (h *Home) Match(item Item, etag string) error {
	if item.TrashedAt != nil {
		return inTrash(item)
	}
	return store.Match(string(item.Path), h.ETag(item), etag)
}

func inTrash(item Item) error {
	return fault.New(fault.Conflict, "in_trash", "%q is in the Trash", item.Path).Hint("restore it first")
}
