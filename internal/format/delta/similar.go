package delta

import "io"

// minRun is how many chunks in a row must be as in the similar file before it is followed.
// Leaving it again repeats some work, which this bounds for a file with edits all over.
const minRun = 32

// SignSimilar returns what Sign does, several times faster where r has the same bytes as a
// similar file. Finding boundaries is most of the work, and there it only checks by their
// hashes that the similar file's still hold.
//
// similar returns that file's signature for the same average, or nil while there is none.
// found is given each chunk in turn, and can end the work with an error.
func SignSimilar(r *io.SectionReader, average int, similar func() Signature, found func(Chunk) error) (Signature, error) {
	s := signer{splitter: newSplitter(average), source: r, found: found}
	for s.offset < r.Size() {
		expected, err := s.cut(similar)
		if err == nil {
			err = s.follow(expected)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.signature, nil
}

type signer struct {
	splitter
	source *io.SectionReader
	found  func(Chunk) error
	// signature covers the source up to offset.
	signature Signature
	offset    int64
	// similar is the similar file's signature, and after has the index that follows each chunk.
	similar Signature
	after   map[Chunk]int
}

func (s *signer) add(chunk Chunk) error {
	s.signature, s.offset = append(s.signature, chunk), s.offset+chunk.Length
	return s.found(chunk)
}

// rewind drops what was read ahead of the signature.
func (s *signer) rewind() {
	s.buffer.Reset(io.NewSectionReader(s.source, s.offset, s.source.Size()-s.offset))
}

// cut finds boundaries until the source ends or has a run of the similar file's chunks. It
// returns the chunks that follow that run.
func (s *signer) cut(similar func() Signature) (expected Signature, _ error) {
	s.rewind()
	run := 0
	for data, err := range s.chunks {
		if err != nil {
			return nil, err
		}
		chunk := chunkOf(data)
		if err := s.add(chunk); err != nil {
			return nil, err
		}
		if s.similar == nil {
			s.index(similar())
		}
		if len(expected) == 0 || expected[0] != chunk {
			expected, run = s.similar[s.after[chunk]:], 0
		} else if expected, run = expected[1:], run+1; run == minRun {
			return expected, nil
		}
	}
	if s.offset < s.source.Size() {
		return nil, io.ErrUnexpectedEOF
	}
	return nil, nil
}

func (s *signer) index(similar Signature) {
	if s.similar = similar; similar == nil {
		return
	}
	s.after = make(map[Chunk]int, len(similar))
	for i := len(similar); i > 0; i-- {
		s.after[similar[i-1]] = i
	}
}

// follow adds the expected chunks for as long as the source has them. Each waits until all
// the bytes that decide its end have matched too, so it is the chunk that cut would find.
func (s *signer) follow(expected Signature) error {
	s.rewind()
	matched, next := s.offset, 0
	for _, chunk := range expected {
		// If a read failed, cut repeats it and reports that.
		if data, _ := s.buffer.Peek(int(chunk.Length)); chunkOf(data) != chunk {
			break
		}
		_, _ = s.buffer.Discard(int(chunk.Length)) // These bytes are in the buffer.
		for matched += chunk.Length; matched-s.offset >= int64(s.reach); next++ {
			if err := s.add(expected[next]); err != nil {
				return err
			}
		}
	}
	return nil
}
