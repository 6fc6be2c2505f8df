package tree

import (
	"context"
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
)

const (
	// retention is how long a revision stays after another has replaced it.
	retention = 30 * 24 * time.Hour
	// blobGrace protects a new file whose transaction has not committed yet.
	blobGrace = time.Hour
)

// Reclaim deletes the revisions that are past their retention, and frees the content
// that nothing refers to. It never touches the Trash's items.
//
// It searches on snapshots and deletes in small transactions that check again, so
// it can run beside any writer and blocks none for long. Rows are deleted first, so
// a crash leaves at worst a file that the next run finds.
func (t *Tree) Reclaim(ctx context.Context, data *store.Store) error {
	if err := expireRevisions(ctx, data); err != nil {
		return err
	}
	if err := dropContents(ctx, data); err != nil {
		return err
	}
	return t.dropBlobs(ctx, data)
}

func expireRevisions(ctx context.Context, data *store.Store) (err error) {
	for count := int64(batchSize); count == batchSize && err == nil; {
		err = data.Write(ctx, func(tx *store.Tx) (err error) {
			count, err = tx.Count(`DELETE FROM revisions WHERE (item, revision) IN
				(SELECT item, revision FROM revisions WHERE replaced_at < ? LIMIT ?)`, tx.Now().Add(-retention), batchSize)
			return err
		})
	}
	return err
}

func dropContents(ctx context.Context, data *store.Store) error {
	const unused = `NOT EXISTS (SELECT 1 FROM items WHERE hash = c.hash) AND NOT EXISTS (SELECT 1 FROM revisions WHERE hash = c.hash)`
	for after := ""; ; {
		var hashes []string
		err := data.Read(ctx, func(tx *store.Tx) (err error) {
			hashes, err = store.All(tx, store.Column[string],
				"SELECT hash FROM contents c WHERE hash > ? AND "+unused+" ORDER BY hash LIMIT ?", after, batchSize)
			return err
		})
		if err != nil || len(hashes) == 0 {
			return err
		}
		err = data.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec("DELETE FROM contents AS c WHERE hash IN (SELECT value FROM json_each(?)) AND "+unused, store.JSON(&hashes))
		})
		if err != nil {
			return err
		}
		after = hashes[len(hashes)-1]
	}
}

// dropBlobs unlinks a file only under the write lock, which is also held while a
// new row checks that its file is there.
func (t *Tree) dropBlobs(ctx context.Context, data *store.Store) error {
	cutoff := data.Now().Add(-blobGrace)
	return t.blobs.Sweep(cutoff, func(hashes []string) error {
		keepUnused := func(tx *store.Tx) (err error) {
			hashes, err = store.All(tx, store.Column[string],
				"SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM contents WHERE hash = value)", store.JSON(&hashes))
			return err
		}
		if err := data.Read(ctx, keepUnused); err != nil {
			return err
		}
		if len(hashes) == 0 {
			return nil
		}
		return data.Write(ctx, func(tx *store.Tx) error {
			if err := keepUnused(tx); err != nil {
				return err
			}
			return t.blobs.Remove(hashes, cutoff)
		})
	})
}
