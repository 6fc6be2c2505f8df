package delta

import (
	"bufio"
	"bytes"
	"io"
)

// An encoded delta is one of these bytes, then its operations, then its literal bytes.
const (
	plain byte = iota
	// compressed has all that follows as Zstandard.
	compressed
)

// Encode returns a delta, which reads its literal bytes from target on demand.
func Encode(ops []Op, target io.ReaderAt) *io.SectionReader {
	head := AppendOps([]byte{plain}, ops)
	return Join(io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))), Literals(ops, target))
}

// EncodeCompressed is Encode for a delta that is small enough to hold in memory.
func EncodeCompressed(ops []Op, target io.ReaderAt) ([]byte, error) {
	encoded, out := Encode(ops, target), bytes.NewBuffer([]byte{compressed})
	w := NewCompressor(out)
	if _, err := io.Copy(w, io.NewSectionReader(encoded, 1, encoded.Size()-1)); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

// Decode reads the operations of a delta for a base of this size, and returns a reader of
// its literal bytes.
func Decode(r io.Reader, baseSize int64) (ops []Op, literals io.Reader, err error) {
	rest := bufio.NewReader(r)
	switch form, err := rest.ReadByte(); {
	case err != nil:
		return nil, nil, unexpectedEOF(err)
	case form == compressed:
		// It starts no goroutine, so it need not be closed.
		rest = bufio.NewReader(NewDecompressor(rest))
	case form != plain:
		return nil, nil, ErrMalformed
	}
	ops, err = ReadOps(rest, baseSize)
	return ops, rest, err
}
