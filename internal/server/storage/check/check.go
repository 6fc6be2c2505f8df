// Package check reads all that a data folder stores, to find damage before a user does.
// It repairs the database where it can, and names the files whose content is damaged.
package check

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/progress"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// pageSize is how many contents are listed at a time.
const pageSize = 500

// Checker checks one data folder.
type Checker struct {
	Data *store.Store
	Tree *tree.Tree
}

// Findings is what is known of a data folder's health.
type Findings struct {
	CheckedAt  *time.Time            `json:"checked_at" doc:"When everything was last read; null if never"`
	RepairedAt *time.Time            `json:"database_repaired_at" doc:"When a check last had to repair the database; null if never"`
	Damaged    []damage.AffectedFile `json:"damaged" doc:"The files and earlier revisions whose content is damaged"`
}

// Checked is the result of one whole check.
type Checked struct {
	Contents       int                   `json:"contents" doc:"How many different contents were read"`
	Bytes          int64                 `json:"bytes"`
	CorrectedPages int                   `json:"corrected_pages" doc:"Pages of the database that were damaged, and are whole again"`
	Rebuilt        bool                  `json:"rebuilt" doc:"Whether the database and its indexes had to be built again from its rows"`
	Damaged        []damage.AffectedFile `json:"damaged" doc:"The files and earlier revisions whose content is damaged"`
}

// Run reads the database and every content.
func (c Checker) Run(ctx context.Context) (o Checked, err error) {
	progress.Report(ctx, "checking the database", 0, 0)
	health, err := c.Database(ctx)
	if err != nil {
		return o, err
	}
	o.CorrectedPages, o.Rebuilt = health.CorrectedPages, health.Rebuilt
	var total, read int64
	err = c.Data.Read(ctx, func(tx *store.Tx) (err error) {
		total, err = store.Value[int64](tx, "SELECT coalesce(sum(size), 0) FROM (SELECT hash, size FROM items UNION SELECT hash, size FROM revisions)")
		return err
	})
	if err != nil {
		return o, err
	}
	verifier := c.Tree.Verifier(c.Data, func(bytes int) error {
		read += int64(bytes)
		progress.Report(ctx, "checking content", int(min(read, total)>>10), int(total>>10))
		return nil
	})
	err = c.pages(ctx, "", func(page []tree.Content) error {
		for _, content := range page {
			if _, err := verifier.Verify(ctx, content); err != nil {
				return err
			}
			// Revisions share what is read.
			o.Contents, o.Bytes = o.Contents+1, o.Bytes+content.Size
			read = o.Bytes
		}
		return nil
	})
	if err == nil {
		err = c.finish(ctx)
	}
	if err == nil {
		o.Damaged, err = c.damaged(ctx)
	}
	return o, err
}

// Database checks and repairs the database, and records that it needed repair.
func (c Checker) Database(ctx context.Context) (store.Health, error) {
	health, err := c.Data.Check(ctx)
	if err != nil || health == (store.Health{}) {
		return health, err
	}
	return health, c.Data.Write(ctx, func(tx *store.Tx) error { return tx.Exec("UPDATE checks SET repaired_at = ?", tx.Now()) })
}

func (c Checker) finish(ctx context.Context) error {
	return c.Data.Write(ctx, func(tx *store.Tx) error { return tx.Exec("UPDATE checks SET finished_at = ?, reached = ''", tx.Now()) })
}

// pages passes visit the contents after a hash, with no transaction open.
func (c Checker) pages(ctx context.Context, after string, visit func([]tree.Content) error) error {
	for {
		var page []tree.Content
		err := c.Data.Read(ctx, func(tx *store.Tx) (err error) {
			page, err = tree.Contents(tx, after, pageSize)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		after = page[len(page)-1].Hash
	}
}

// Open opens every content, which verifies all of it that is in the database, and
// finds the files that are missing. It reads no file.
func (c Checker) Open(ctx context.Context) error {
	return c.pages(ctx, "", func(page []tree.Content) error {
		return c.Data.Read(ctx, func(tx *store.Tx) error {
			home := c.Tree.Home(tx, tree.Reach{})
			for _, content := range page {
				r, err := home.Open(tree.Item{Content: content})
				if err == nil {
					err = r.Close()
				}
				if err != nil && !fault.Is(err, fault.Damaged) {
					return err
				}
			}
			return nil
		})
	})
}

// Recheck verifies the contents that are known to be damaged, and those that need one of
// the stored files in suspects. It returns all that is damaged then.
func (c Checker) Recheck(ctx context.Context, suspects []string) ([]damage.AffectedFile, error) {
	var contents []tree.Content
	err := c.Data.Read(ctx, func(tx *store.Tx) error {
		known, err := tree.Damages(tx)
		for _, d := range known {
			contents = append(contents, d.Content)
		}
		return err
	})
	if suspects = slices.Sorted(slices.Values(suspects)); err == nil && len(suspects) > 0 {
		err = c.pages(ctx, "", func(page []tree.Content) error {
			return c.Data.Read(ctx, func(tx *store.Tx) error {
				contents = append(contents, slices.DeleteFunc(slices.Clone(page), func(content tree.Content) bool {
					return !needsAny(tx, content, suspects)
				})...)
				return nil
			})
		})
	}
	verifier := c.Tree.Verifier(c.Data, nil)
	for i := 0; i < len(contents) && err == nil; i++ {
		_, err = verifier.Verify(ctx, contents[i])
	}
	if err != nil {
		return nil, err
	}
	return c.damaged(ctx)
}

// needsAny takes a content whose files are not known for one that needs them all.
func needsAny(tx *store.Tx, content tree.Content, sorted []string) bool {
	files, err := tree.FilesOf(tx, content)
	return err != nil || slices.ContainsFunc(files, func(file blob.Info) bool {
		_, found := slices.BinarySearch(sorted, file.Hash)
		return found
	})
}

func (c Checker) damaged(ctx context.Context) (items []damage.AffectedFile, err error) {
	err = c.Data.Read(ctx, func(tx *store.Tx) error {
		known, err := Known(tx)
		items = known.Damaged
		return err
	})
	return items, err
}

// Known returns what checks, reads and backups have found, with the damage by user and path.
func Known(tx *store.Tx) (Findings, error) {
	f, err := store.One(tx, func(f *Findings) []any { return []any{&f.CheckedAt, &f.RepairedAt} }, "SELECT finished_at, repaired_at FROM checks")
	if err != nil {
		return f, err
	}
	damages, err := tree.Damages(tx)
	if err != nil {
		return f, err
	}
	f.Damaged = []damage.AffectedFile{}
	for _, d := range damages {
		holders, err := tree.Holders(tx, d.Content.Hash)
		if err != nil {
			return f, err
		}
		for _, h := range holders {
			f.Damaged = append(f.Damaged, damage.AffectedFile{
				User: h.User, Path: string(h.Path), Revision: h.Revision, Current: h.Current, Trashed: h.Trashed, SHA256: d.Content.Hash, Size: d.Content.Size,
			})
		}
	}
	slices.SortFunc(f.Damaged, func(a, b damage.AffectedFile) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Path, b.Path), cmp.Compare(b.Revision, a.Revision))
	})
	return f, nil
}
