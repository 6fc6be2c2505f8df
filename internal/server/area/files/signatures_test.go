package files

import (
	"strconv"
	"testing"

	"github.com/calternal/calternal/internal/format/delta"
)

func TestKeptSignaturesStayWithinTheirLimit(t *testing.T) {
	var s signatures
	for i := range 50 {
		key := signatureKey{id: strconv.Itoa(i % 7)}
		s.keep(key, keptSignature{chunks: make(delta.Signature, maxKeptChunks/(1+i%5))})
		total := 0
		for _, kept := range s.last {
			total += len(kept.chunks)
		}
		if _, kept := s.last[key]; !kept || total != s.chunks || total > maxKeptChunks {
			t.Fatalf("after %d: the newest is kept: %t; %d chunks are counted as %d", i, kept, total, s.chunks)
		}
	}
}
