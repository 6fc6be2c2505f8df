package tree

// Derived is something that an indexer works out from the first Limit bytes of a Note.
// That takes longer than storing the Note, so a write of many has it done ahead, before it
// takes the write lock and while other writes hold it.
type Derived[T any] struct {
	Limit int64
	From  func(data []byte) T
}

// Prepare works it out for staged content, which keeps it for Of.
func (d *Derived[T]) Prepare(content Content) {
	s := content.staged
	if s == nil || s.data == nil {
		return
	}
	if s.derived == nil {
		s.derived = map[any]any{}
	}
	s.derived[d] = d.From(s.data[:min(content.Size, d.Limit)])
}

// Of returns it for an item.
func (d *Derived[T]) Of(h *Home, item Item) (value T, err error) {
	if s := item.Content.staged; s != nil {
		if value, prepared := s.derived[d].(T); prepared {
			return value, nil
		}
	}
	data, err := h.Read(item, d.Limit)
	if err != nil {
		return value, err
	}
	return d.From(data), nil
}
