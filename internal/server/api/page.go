package api

// pageBudget keeps a page below the 1 MiB that clients accept, however large
// its items are.
const pageBudget = 960 << 10

// Paging is the input of every list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50" doc:"Most items in one page"`
	Cursor string `query:"cursor" maxLength:"4096" doc:"The next_cursor of the page before"`
}

// Page is the reply of every list.
type Page[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor" doc:"Null on the last page"`
}

// Keyset describes a list that is ordered by a unique Key. Paging by key costs
// the same on every page, and neither repeats nor skips when rows come and go.
type Keyset[Row, Key, Item any] struct {
	// Fetch returns up to limit rows after a key, the zero Key at first.
	Fetch func(after Key, limit int) ([]Row, error)
	Key   func(Row) Key
	Item  func(Row) Item
}

// List returns the page of a list that paging asks for.
func List[Row, Key, Item any](c *Call, paging Paging, list Keyset[Row, Key, Item]) (page Page[Item], err error) {
	after, err := DecodeCursor[Key](c, paging.Cursor)
	if err != nil {
		return page, err
	}
	var rows []Row
	err = c.Tx.Metered(func() (err error) {
		rows, err = list.Fetch(after, paging.Limit+1)
		return err
	})
	if err != nil {
		return page, err
	}
	page.Items = make([]Item, 0, len(rows))
	var size byteCount
	for i, row := range rows {
		item := list.Item(row)
		if err := marshal(&size, item); err != nil {
			return page, err
		}
		if i == paging.Limit || i > 0 && size > pageBudget {
			next, err := EncodeCursor(c, list.Key(rows[i-1]))
			page.NextCursor = &next
			return page, err
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}

// Same is the Item of a list whose rows are shown as they are.
func Same[T any](row T) T { return row }

type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}
