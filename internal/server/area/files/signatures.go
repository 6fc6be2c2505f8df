package files

import (
	"sync"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/server/api"
)

const (
	// minKeptSize is the size up to which a file is signed too quickly to keep the result.
	minKeptSize = 1 << 20
	// maxKeptChunks is 4 MiB of signatures, which is enough for 16 files of 500 MiB.
	maxKeptChunks = 1 << 18
	// bytesPerChunk covers a signature that is being made, and the index of the last one.
	bytesPerChunk = 96
)

// signatures keeps the last signature of some large files in memory. Every computer that
// syncs a file asks for the same one, and the next revision's is mostly the same too.
//
// They are kept by file and not by content, so a quick reply tells nothing of other Homes.
type signatures struct {
	mu     sync.Mutex
	last   map[signatureKey]keptSignature
	chunks int
}

type signatureKey struct {
	id      string
	average int
}

type keptSignature struct {
	sha256 string
	chunks delta.Signature
}

// sign gives each chunk of a file to found. It may not read the file, so damage can go
// unnoticed here; whatever a delta then takes from the file is checked as it is read.
func (s *signatures) sign(file api.Download, average int, found func(delta.Chunk) error) error {
	key := signatureKey{file.ID, average}
	s.mu.Lock()
	last := s.last[key]
	s.mu.Unlock()
	if last.sha256 == file.SHA256 {
		for _, chunk := range last.chunks {
			if err := found(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	chunks, err := delta.SignSimilar(file.Reader.SectionReader, average, func() delta.Signature { return last.chunks }, found)
	if err == nil && file.Size > minKeptSize && len(chunks) <= maxKeptChunks {
		s.keep(key, keptSignature{file.SHA256, chunks})
	}
	return err
}

// keep makes room by dropping other signatures at random.
func (s *signatures) keep(key signatureKey, signature keptSignature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == nil {
		s.last = map[signatureKey]keptSignature{}
	}
	s.chunks += len(signature.chunks) - len(s.last[key].chunks)
	s.last[key] = signature
	for other, kept := range s.last {
		if s.chunks <= maxKeptChunks {
			break
		} else if other != key {
			s.chunks -= len(kept.chunks)
			delete(s.last, other)
		}
	}
}
