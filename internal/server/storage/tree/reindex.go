package tree

import (
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Reindex runs indexer on every file of every Home, the Trash included. An indexer
// may assume that a file at revision 1 has no rows yet, so delete its old rows first.
// A damaged file is skipped, so that it cannot block an upgrade.
func (t *Tree) Reindex(tx *store.Tx, indexer Indexer, progress func(done, total int)) error {
	total, err := store.Value[int](tx, "SELECT count(*) FROM items WHERE kind != ?", Folder)
	if err != nil {
		return err
	}
	type file struct {
		Item
		user int64
	}
	for done, after := 0, int64(0); ; {
		files, err := store.All(tx, func(f *file) []any { return append(f.Fields(), &f.user) },
			"SELECT "+Columns+", i.user FROM items i WHERE i.key > ? AND i.kind != ? ORDER BY i.key LIMIT ?", after, Folder, batchSize)
		if err != nil || len(files) == 0 {
			return err
		}
		for _, f := range files {
			err := tx.Savepoint(func() error { return indexer(t.Home(tx, WholeHome(f.user)), f.Item) })
			if err != nil && !fault.Is(err, fault.Damaged) {
				return err
			}
			done, after = done+1, f.Key
			progress(done, total)
		}
	}
}
