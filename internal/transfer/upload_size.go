package transfer

import (
	"cmp"
	"math/bits"
	"sync"
	"time"
)

const (
	firstChunk   = 8 << 20
	largestChunk = 128 << 20
	// Lost requests never shrink the size below this; only a 413 does.
	smallestAfterLoss = 32 << 10
	// MinChunkSize is the smallest limit on a request that uploads work with.
	MinChunkSize = 4 << 10

	// A request that took longer than this is large enough.
	quickRequest = 2 * time.Second
	// successesBeforeGrowth requests must succeed after a loss before the size grows
	// again.
	successesBeforeGrowth = 8
)

// requestSizer chooses how much one request carries. A proxy that buffers
// requests loses the whole of one that is cut, so the size follows what the
// link carries in a few seconds, and never passes what a proxy has refused.
type requestSizer struct {
	mu            sync.Mutex
	size, ceiling int64
	growthDelay   int
}

func newRequestSizer(chosen int64) *requestSizer {
	return &requestSizer{size: cmp.Or(chosen, firstChunk), ceiling: cmp.Or(chosen, largestChunk)}
}

func (s *requestSizer) limit() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// arrived records a request of n bytes that succeeded.
func (s *requestSizer) arrived(n int64, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case 2*n < s.size || took > quickRequest:
	case s.growthDelay > 0:
		s.growthDelay--
	default:
		s.size += min(s.size, s.ceiling-s.size)
	}
}

// lost records a request of n bytes of which nothing arrived. It may have been
// refused as too large by a proxy that hung up before its answer could be read.
func (s *requestSizer) lost(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n > smallestAfterLoss {
		s.size, s.growthDelay = min(s.size, powerBelow(n)), successesBeforeGrowth
	}
}

// refused records a 413 for n bytes, and reports whether less is worth trying.
func (s *requestSizer) refused(n int64) bool {
	if n <= MinChunkSize {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ceiling = min(s.ceiling, powerBelow(n))
	s.size = min(s.size, s.ceiling)
	return true
}

// powerBelow returns the greatest power of two under n, since proxies' limits tend to
// be powers of two.
func powerBelow(n int64) int64 { return 1 << (bits.Len64(uint64(n-1)) - 1) }
