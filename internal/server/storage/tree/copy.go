package tree

import "github.com/calternal/calternal/internal/server/fault"

// batchSize is how many rows are held in memory, or changed by one transaction
// of Reclaim.
const batchSize = 1000

// Copy adds a copy of an item, with all that is below it. The copies have new
// IDs and no history, and share their content with the originals. A taken path
// is a conflict.
func (h *Home) Copy(id string, to Path) (Item, error) {
	source, err := h.Get(id)
	if err != nil {
		return Item{}, err
	}
	if source.TrashedAt != nil {
		return Item{}, inTrash(source)
	}
	if to != source.Path && to.Within(source.Path) {
		return Item{}, fault.Invalidf("%q cannot be copied into itself", source.Path)
	}
	if err := h.prepareDestination(to); err != nil {
		return Item{}, err
	}
	if err := h.guard(source, to); err != nil {
		return Item{}, err
	}
	item, err := h.insert(source.at(to))
	if err != nil || item.Kind != Folder {
		return item, err
	}
	return item, h.copyBelow(source.Path, to)
}

func (h *Home) copyBelow(from, to Path) error {
	var after Place
	for {
		items, err := h.Select(BelowAfter(h.Live(), from, after), batchSize)
		if err != nil || len(items) == 0 {
			return err
		}
		for _, item := range items {
			path := to + item.Path[len(from):]
			if len(path) > MaxPath {
				return errTooLong()
			}
			if _, err := h.insert(item.at(path)); err != nil {
				return err
			}
			after = item.Place()
		}
	}
}
