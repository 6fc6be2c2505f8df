package transfer

import (
	"bytes"
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/format/delta"
)

// maxCompressedDelta bounds the deltas that are built in memory. A larger one is read from
// its file as it is sent, uncompressed, so that it can resume at any offset.
const maxCompressedDelta = 1 << 20

// deltaUpload is what the server needs to know of an upload that is a delta. The zero
// value stands for a whole file.
type deltaUpload struct {
	// base and result are SHA-256s, and size is the result's.
	base, result string
	size         int64
}

// spanOf returns the bytes to upload for a file: a delta if that saves enough, or else the
// file itself. The same file and base always give the same delta, so it can be resumed.
func (u *uploader) spanOf(ctx context.Context, item *Upload, source *sourceFile) (tusSpan, deltaUpload, error) {
	whole := tusSpan{ReaderAt: source, end: item.Size, last: true, steady: source.steady}
	if !u.mayBeDelta(*item) {
		return whole, deltaUpload{}, nil
	}
	hashing, stopHashing := context.WithCancel(ctx)
	defer stopHashing()
	var hashed errgroup.Group
	result := *item
	hashed.Go(func() error { return result.hashFrom(hashing, source) })
	ops, err := u.comparer.compare(ctx, source, item.Size, File{Path: item.Remote, Size: item.Base.Size, SHA256: item.Base.SHA256}, toServer)
	if item.unrelated = ops == nil; item.unrelated {
		stopHashing()
		_ = hashed.Wait()
		return whole, deltaUpload{}, err
	}
	if err := hashed.Wait(); err != nil {
		return whole, deltaUpload{}, err
	}

	encoded := delta.Encode(ops, source)
	span := tusSpan{ReaderAt: encoded, end: encoded.Size(), last: true, steady: source.steady}
	if encoded.Size() <= maxCompressedDelta {
		compressed, err := delta.EncodeCompressed(ops, source)
		if err := cmp.Or(source.steady(), err); err != nil {
			return span, deltaUpload{}, err
		}
		// The file is free to change from here on.
		span = tusSpan{ReaderAt: bytes.NewReader(compressed), end: int64(len(compressed)), last: true, steady: func() error { return nil }}
	}
	return span, deltaUpload{base: item.Base.SHA256, result: result.SHA256, size: item.Size}, nil
}

func (u *uploader) mayBeDelta(item Upload) bool {
	return !item.whole && !item.Heals && item.Replaces != "" && u.comparer.worthTrying(item.Base.Size, item.Size)
}
