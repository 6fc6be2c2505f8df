package documents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxDepartures is how many moves and deletions a listing can survive. Each later
// page has to allow for them all, so past this it is cheaper to start again.
const maxDepartures = 1000

type listInput struct {
	Prefix string `query:"prefix" doc:"Only paths that start with this text, such as /Bot/Drafts/"`
	After  string `query:"after" doc:"The next_cursor of the page before"`
	PageSize
}

// DocumentListing is a page of documents.
type DocumentListing struct {
	automation.Envelope
	api.Page[automation.Metadata]
	Anchor string `json:"anchor" doc:"A cursor for the changes since the first page was read"`
}

// sortKey orders a listing by the first path that each document has had since the
// anchor, so that a move never makes the listing repeat or skip it. The ID tells
// it from a document that has taken that path since.
type sortKey struct {
	Path tree.Path `json:"p"`
	ID   string    `json:"i"`
}

func (p sortKey) compare(other sortKey) int {
	return cmp.Or(cmp.Compare(p.Path, other.Path), cmp.Compare(p.ID, other.ID))
}

type keyedItem struct {
	sortKey
	item tree.Item
}

// listCursor is what a listing's cursor holds.
type listCursor struct {
	Anchor logPosition `json:"a"`
	After  sortKey     `json:"k"`
}

// listing is the documents that are still to be listed.
type listing struct {
	home *tree.Home
	listCursor
	prefix string
}

func list(c *api.Call, in *listInput) (out DocumentListing, err error) {
	l := listing{home: c.Home}
	if l.prefix, err = automation.ParsePrefix(in.Prefix); err != nil {
		return out, err
	}
	binding := "documents " + l.prefix
	if in.After == "" {
		l.Anchor, err = currentPosition(l.home, nil)
	} else if l.listCursor, err = automation.Unseal[listCursor](c, binding, in.After); err == nil {
		_, err = currentPosition(l.home, &l.Anchor)
	}
	if err != nil {
		return out, err
	}

	limit := in.size()
	found, err := l.first(limit + 1)
	if err != nil {
		return out, err
	}
	if len(found) > limit {
		found = found[:limit]
		next, err := automation.Seal(c, binding, listCursor{Anchor: l.Anchor, After: found[limit-1].sortKey})
		if err != nil {
			return out, err
		}
		out.NextCursor = &next
	}
	out.Envelope, out.Items = automation.Stamp(c), make([]automation.Metadata, len(found))
	for i, p := range found {
		out.Items[i] = automation.DescribeDocument(l.home, p.item)
	}
	out.Anchor, err = l.Anchor.cursor(c)
	return out, err
}

// first returns the next documents in the order of their sort keys: at least count
// of them, unless the listing ends sooner.
func (l listing) first(count int) ([]keyedItem, error) {
	departures, err := l.home.Departures(l.home.Reach.FolderIDs, l.Anchor.Seq, maxDepartures+1)
	if err != nil {
		return nil, err
	}
	if len(departures) > maxDepartures {
		return nil, automation.Expired()
	}
	var found []keyedItem
	moved := map[string]bool{}
	for _, d := range departures {
		was := sortKey{d.From, d.ID}
		if !moved[d.ID] && l.matches(d.From) && was.compare(l.After) > 0 {
			item, err := automation.FindDocument(l.home, d.ID)
			if err != nil && !fault.Is(err, fault.NotFound) {
				return nil, err
			}
			if err == nil && item.TrashedAt == nil && l.matches(item.Path) {
				found = append(found, keyedItem{was, item})
			}
		}
		moved[d.ID] = true
	}
	for _, folder := range l.home.Reach.Folders {
		items, err := l.unmoved(folder, moved, count)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			found = append(found, keyedItem{sortKey{item.Path, item.ID}, item})
		}
		if count -= len(items); count == 0 {
			break
		}
	}
	slices.SortFunc(found, func(a, b keyedItem) int { return a.compare(b.sortKey) })
	return found, nil
}

func (l listing) matches(path tree.Path) bool { return strings.HasPrefix(string(path), l.prefix) }

// unmoved returns the next Notes in a granted folder that have not moved since the
// anchor. The folder, the prefix and the cursor are folded into one index range:
// given a choice of bounds, SQLite may scan from the wrong one.
func (l listing) unmoved(folder tree.Path, moved map[string]bool, count int) ([]tree.Item, error) {
	// "0" follows "/", and no UTF-8 has the byte 0xff.
	from, to := max(folder+"/", tree.Path(l.prefix), l.After.Path), min(folder+"0", tree.Path(l.prefix+"\xff"))
	return store.All(l.home.Tx, (*tree.Item).Fields, "SELECT "+tree.Columns+` FROM items i INDEXED BY notes_by_path
		WHERE i.user = ? AND i.kind = 'note' AND i.trashed_at IS NULL AND i.path >= ? AND i.path < ?
		AND (i.path != ? OR i.id > ?) AND i.id NOT IN (SELECT key FROM json_each(?)) ORDER BY i.path LIMIT ?`,
		l.home.Reach.User, from, to, l.After.Path, l.After.ID, store.JSON(&moved), count)
}
