package tree

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Verifier checks contents against their SHA-256. It reads a file only once, however
// many revisions share it, so use a new one for each pass.
type Verifier struct {
	tree     *Tree
	data     *store.Store
	progress func(bytes int) error
	// intact holds the files that have passed.
	intact map[string]bool
}

// Verifier returns a verifier that tells progress, if that is not nil, of all that it
// reads. progress may wait, to set a pace, or fail, to stop.
func (t *Tree) Verifier(data *store.Store, progress func(bytes int) error) *Verifier {
	if progress == nil {
		progress = func(int) error { return nil }
	}
	return &Verifier{tree: t, data: data, progress: progress, intact: map[string]bool{}}
}

// Verify reports whether content can be read, and records or clears its damage. Content
// that nothing names any more counts as intact.
func (v *Verifier) Verify(ctx context.Context, content Content) (intact bool, err error) {
	var r *Reader
	var gone, recorded bool
	open := func(tx *store.Tx) (err error) {
		_, err = store.One(tx, func(*struct{}) []any { return []any{&gone, &recorded} },
			"SELECT "+unnamed+", EXISTS (SELECT 1 FROM damage WHERE hash = c.hash) FROM (SELECT ? AS hash) c", content.Hash)
		if err != nil || gone {
			return err
		}
		r, err = v.tree.Home(tx, Reach{}).Open(Item{Content: content})
		return err
	}
	if err := v.data.Read(ctx, open); err != nil || gone {
		return gone, ignoreDamage(err)
	}
	defer r.Close()
	pieces := r.inFiles
	if len(pieces) == 0 {
		err = v.progress(int(content.Size))
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = v.verifyFile(ctx, pieces[i], r.files[i].File)
		// The damage may lie in a part of the piece that this content does not use.
		if errors.Is(err, blob.ErrDamaged) {
			found, _, scanErr := blob.Scan(v.watch(ctx, r, content.Size))
			if scanErr != nil || found.Hash == content.Hash {
				err = scanErr
				break
			}
			err = r.explain(pieces[i].Hash, err)
		}
	}
	if err == nil && recorded {
		err = v.data.Write(ctx, func(tx *store.Tx) error { return clearDamage(tx, content) })
	}
	return err == nil, ignoreDamage(err)
}

func ignoreDamage(err error) error {
	if fault.Is(err, fault.Damaged) {
		return nil
	}
	return err
}

// verifyFile checks a file's hash. If that is right, the checksums in its row are made right too.
func (v *Verifier) verifyFile(ctx context.Context, row stored, file io.ReaderAt) error {
	if v.intact[row.Hash] {
		return nil
	}
	info, sums, err := blob.Scan(v.watch(ctx, file, row.Size))
	if err != nil {
		return err
	}
	if info.Hash != row.Hash {
		return blob.ErrDamaged
	}
	if v.intact[row.Hash] = true; info == row.Info && bytes.Equal(sums, row.sums) {
		return nil
	}
	return v.data.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec("UPDATE contents SET crc32c = ?, crc32 = ?, sums = ? WHERE hash = ?", info.CRC32C, info.CRC32, []byte(sums), row.Hash)
	})
}

func (v *Verifier) watch(ctx context.Context, r io.ReaderAt, size int64) *io.SectionReader {
	return io.NewSectionReader(readerAtFunc(func(p []byte, offset int64) (int, error) {
		if err := errors.Join(ctx.Err(), v.progress(len(p))); err != nil {
			return 0, err
		}
		return r.ReadAt(p, offset)
	}), 0, size)
}
