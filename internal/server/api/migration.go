package api

import (
	"fmt"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Migration is a step of a data folder's upgrade that needs Go; see store.Upgrade.
// It may add blobs, but must remove none, since the upgrade may yet roll back.
type Migration struct {
	// Format is the format that introduced the step. Every older folder runs it.
	Format int
	// Name is shown as progress, as in "indexing links".
	Name string
	Run  func(tx *store.Tx, files *tree.Tree, progress func(done, total int)) error
}

// Reindex is a Migration that runs a new or changed indexer on every existing file.
func Reindex(format int, name string, indexer tree.Indexer) Migration {
	return Migration{Format: format, Name: name, Run: func(tx *store.Tx, files *tree.Tree, progress func(done, total int)) error {
		return files.Reindex(tx, indexer, progress)
	}}
}

// Migrate runs the migrations that a folder needs, by format and then in the order of areas.
func Migrate(u store.Upgrade, files *tree.Tree, areas []Area) error {
	for format := u.From + 1; format <= store.Version; format++ {
		for _, area := range areas {
			for _, m := range area.Migrations {
				if m.Format != format {
					continue
				}
				u.Progress(m.Name, 0, 0)
				if err := m.Run(u.Tx, files, func(done, total int) { u.Progress(m.Name, done, total) }); err != nil {
					return fmt.Errorf("%s: %w", m.Name, err)
				}
			}
		}
	}
	return nil
}
