package tree

import "github.com/calternal/calternal/internal/server/fault"

// Note is Get for an ID that must be a Note's.
func (h *Home) Note(id string) (Item, error) {
	item, err := h.Get(id)
	if fault.Is(err, fault.NotFound) || err == nil && item.Kind != Note {
		return Item{}, fault.Missing("no Note has the ID %q", id).Hint("find IDs with 'calternal action notes list'")
	}
	return item, err
}
