package blob

import (
	"context"

	"github.com/gofrs/flock"
)

// Hold stops every process from removing blobs until release is called or this
// process dies. It is a shared lock, which blocks neither a writer nor another Hold.
func (s *Store) Hold(ctx context.Context) (release func(), err error) {
	lock := s.holdLock()
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (s *Store) holdLock() *flock.Flock { return flock.New(s.dir + lockSuffix) }
