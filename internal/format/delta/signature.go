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
		signature = append(signature, Chunk{int64(len(chunk)), xxhash.Sum64(chunk)})
	}
	return signature, nil
}

// WriteSignature writes the signature of r as it reads: for each chunk, its length as
// an unsigned varint and its hash as 8 little-endian bytes.
func WriteSignature(w io.Writer, r io.Reader, average int) error {
	var record []byte
	for chunk, err := range Split(r, average) {
		if err != nil {
			return err
		}
		record = binary.LittleEndian.AppendUint64(binary.AppendUvarint(record[:0], uint64(len(chunk))), xxhash.Sum64(chunk))
		if _, err := w.Write(record); err != nil {
			return err
		}
	}
	return nil
}

// ReadSignature reads what WriteSignature wrote for a file of this size.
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
