package delta

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"
)

// MaxSize is the largest file that has a signature, which then has about 250,000 chunks.
const MaxSize = 1 << 40

// maxChunks bounds a signature that was made with AverageFor, and so a list of operations.
const maxChunks = 1 << 19

// ErrMalformed is returned for bytes that are not a signature or a delta.
var ErrMalformed = errors.New("the delta or signature is malformed")

// Chunk identifies one chunk by its length and its XXH64.
type Chunk struct {
	Length int64
	Hash   uint64
}

func chunkOf(data []byte) Chunk { return Chunk{int64(len(data)), xxhash.Sum64(data)} }

// Append appends the chunk as it is sent: its length as an unsigned varint, and its hash as
// 8 little-endian bytes.
func (c Chunk) Append(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.AppendUvarint(dst, uint64(c.Length)), c.Hash)
}

// Signature lists a file's chunks in order.
type Signature []Chunk

// AverageFor returns the chunk size for a file of this size. It is near the size's
// square root, which balances the bytes of the signature against those of a changed chunk.
func AverageFor(size int64) int {
	average := int64(MinAverage)
	for average < MaxAverage && (average*average < size || size/average > 1<<16) {
		average *= 2
	}
	return int(average)
}

// Sign returns the signature of r. Only signatures with the same average can match.
func Sign(r io.Reader, average int) (signature Signature, _ error) {
	for chunk, err := range Split(r, average) {
		if err != nil {
			return nil, err
		}
		signature = append(signature, chunkOf(chunk))
	}
	return signature, nil
}

// ReadSignature reads the chunks of a file of this size, each as Chunk.Append wrote it.
func ReadSignature(r io.Reader, size int64) (signature Signature, _ error) {
	buffered := bufio.NewReader(r)
	var hash [8]byte
	for size > 0 {
		length, err := readNumber(buffered)
		if err != nil {
			return nil, err
		}
		if length == 0 || length > size || len(signature) == maxChunks {
			return nil, ErrMalformed
		}
		if _, err := io.ReadFull(buffered, hash[:]); err != nil {
			return nil, unexpectedEOF(err)
		}
		signature, size = append(signature, Chunk{length, binary.LittleEndian.Uint64(hash[:])}), size-length
	}
	return signature, nil
}

// readNumber reads a varint that is small enough for sums of many not to overflow.
func readNumber(r io.ByteReader) (int64, error) {
	n, err := binary.ReadUvarint(r)
	if err == nil && n > 4*MaxSize {
		return 0, ErrMalformed
	}
	return int64(n), unexpectedEOF(err)
}

func unexpectedEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
