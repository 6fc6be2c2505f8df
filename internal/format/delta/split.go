// Package delta finds what two versions of a file share. It splits content into
// chunks, describes a file by a signature of its chunks, and turns two signatures
// into the copies and literal bytes that make one file from the other.
//
// Everything streams, and memory grows with the number of chunks, not their bytes. A
// signature's hashes are not cryptographic, so whoever applies a delta must check the
// result against a hash of the whole file.
package delta

import (
	"bufio"
	"errors"
	"io"
	"iter"

	cdc "github.com/buildbarn/go-cdc"
)

// The limits on an average chunk size.
const MinAverage, MaxAverage = 512, 4 << 20

// Split yields the chunks of r. Their boundaries depend only on the nearby content, so
// an edit changes only the chunks around it. Each chunk but the last has from 3/4 to 3/2
// of average bytes, and is valid until the next. An error is the last thing yielded.
//
// The algorithm is RepMaxCDC. Changing it or its parameters loses no data, but old and
// new chunks would no longer match.
func Split(r io.Reader, average int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		s := newSplitter(average)
		s.buffer.Reset(r)
		s.chunks(yield)
	}
}

// splitter cuts what its buffer reads.
type splitter struct {
	chunker cdc.ContentDefinedChunker
	buffer  *bufio.Reader
	// reach is how many bytes, from the start of a chunk, decide where it ends.
	reach int
}

func newSplitter(average int) splitter {
	chunker := cdc.NewRepMaxContentDefinedChunker(&cdc.FastContentDefinedChunkerGearTable, shortestChunk(average), 2*average)
	reach := chunker.GetMaximumPeekSizeBytes()
	return splitter{chunker, bufio.NewReaderSize(nil, reach+min(16*average, max(512<<10, average))), reach}
}

func (s splitter) chunks(yield func([]byte, error) bool) {
	chunks := s.chunker.NewChunkReader(s.buffer)
	for {
		chunk, err := chunks.ReadNextChunk()
		if errors.Is(err, io.EOF) || !yield(chunk, err) || err != nil {
			return
		}
	}
}

func shortestChunk(average int) int { return average / 4 * 3 }
