package transfer

import (
	"context"
	"encoding/hex"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// minSaving is the fewest bytes that are worth another round trip to save.
	minSaving = 64 << 10
	// A delta must be able to save one part in minShare of a file.
	minShare = 32
	// maxMisses is how many files of a run may turn out to share nothing with their other
	// versions before those that fit in a pack are no longer compared.
	maxMisses = 8
)

// comparer finds what the local and remote versions of a file share, for one run.
type comparer struct {
	client *Client
	misses atomic.Int64
}

// worthTrying reports whether to compare a file with a version of it that has baseSize bytes.
func (c *comparer) worthTrying(baseSize, size int64) bool {
	smaller, larger := min(baseSize, size), max(baseSize, size)
	return !c.client.InProcess && smaller > max(minSaving, larger/minShare) && larger <= delta.MaxSize &&
		(size > maxPackedFile || c.misses.Load() < maxMisses)
}

// direction says which version of a file is to be made from the other.
type direction bool

const toServer, fromServer direction = true, false

// compare returns the operations that make one version from the other. They are nil if
// the whole file should travel: it shares too little, a version cannot be read, or the
// server predates deltas. It fails only when the server cannot be reached.
func (c *comparer) compare(ctx context.Context, local io.ReaderAt, size int64, remote File, way direction) ([]delta.Op, error) {
	average := delta.AverageFor(max(size, remote.Size))
	var ours, theirs delta.Signature
	// The server's signature makes ours quicker, but is not waited for, since it may be slow too.
	var arrived atomic.Value
	similar := func() delta.Signature {
		signature, _ := arrived.Load().(delta.Signature)
		return signature
	}
	both, running := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		ours, err = delta.SignSimilar(io.NewSectionReader(local, 0, size), average, similar, func(delta.Chunk) error { return running.Err() })
		if err != nil && running.Err() == nil {
			return readFailure(err)
		}
		return err
	})
	both.Go(func() error {
		return c.client.Persist(running, func() (err error) {
			theirs, err = c.client.signature(running, remote, average)
			arrived.Store(theirs)
			return err
		})
	})
	err := both.Wait()
	if passing(err) || ctx.Err() != nil {
		return nil, err
	}
	if way == fromServer {
		ours, theirs = theirs, ours
	}
	ops := delta.Diff(theirs, ours)
	if copied, literal := delta.Sizes(ops); err != nil || copied <= (copied+literal)/minShare {
		c.misses.Add(1)
		return nil, nil
	}
	return ops, nil
}

func (c *Client) signature(ctx context.Context, file File, average int) (delta.Signature, error) {
	response, err := c.Session.Open(ctx, "get_file_signature", registry.Values{"path": file.Path, "chunk_size": average}, nil, 0)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if hex.EncodeToString(digestOf(response.Header, "sha-256")) != file.SHA256 {
		return nil, errSourceChanged
	}
	return delta.ReadSignature(response.Body, file.Size)
}
