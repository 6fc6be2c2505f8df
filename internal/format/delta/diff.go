package delta

import (
	"encoding/binary"
	"io"
)

// Op is one run of a target file: a copy of a range of the base, or literal bytes.
type Op struct {
	Literal bool
	// Offset is in the base for a copy, and in the target for a literal.
	Offset, Length int64
}

// Diff returns the operations that make target from base. Adjacent ones are merged.
func Diff(base, target Signature) (ops []Op) {
	type place struct {
		index  int
		offset int64
	}
	first := make(map[Chunk]place, len(base))
	var at place
	for _, chunk := range base {
		if _, seen := first[chunk]; !seen {
			first[chunk] = at
		}
		at = place{at.index + 1, at.offset + chunk.Length}
	}
	var next place
	var written int64
	for _, chunk := range target {
		// Of equal chunks, the one after the last copy keeps a run whole.
		from, found := next, next.index < len(base) && base[next.index] == chunk
		if !found {
			from, found = first[chunk]
		}
		op := Op{Literal: true, Offset: written, Length: chunk.Length}
		if written += chunk.Length; found {
			op, next = Op{Offset: from.offset, Length: chunk.Length}, place{from.index + 1, from.offset + chunk.Length}
		}
		if last := len(ops) - 1; last >= 0 && ops[last].Literal == op.Literal && ops[last].Offset+ops[last].Length == op.Offset {
			ops[last].Length += op.Length
		} else {
			ops = append(ops, op)
		}
	}
	return ops
}

// Sizes returns how many of the target's bytes are copied and how many are literal.
func Sizes(ops []Op) (copied, literal int64) {
	for _, op := range ops {
		if op.Literal {
			literal += op.Length
		} else {
			copied += op.Length
		}
	}
	return copied, literal
}

// Skip returns the operations for all but the first n bytes of the target.
func Skip(ops []Op, n int64) []Op {
	for i, op := range ops {
		if n < op.Length {
			return append([]Op{{op.Literal, op.Offset + n, op.Length - n}}, ops[i+1:]...)
		}
		n -= op.Length
	}
	return nil
}

// AppendOps appends ops as unsigned varints. Each is twice its length, plus one for a
// literal, and a copy's offset follows. A zero ends the list.
func AppendOps(dst []byte, ops []Op) []byte {
	for _, op := range ops {
		if op.Literal {
			dst = binary.AppendUvarint(dst, uint64(2*op.Length+1))
		} else {
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(2*op.Length)), uint64(op.Offset))
		}
	}
	return append(dst, 0)
}

// ReadOps reads what AppendOps wrote, and no further. It refuses a copy that does not
// lie within a base of this size.
func ReadOps(r io.ByteReader, baseSize int64) (ops []Op, _ error) {
	for written := int64(0); ; {
		tag, err := readNumber(r)
		if err != nil {
			return nil, err
		} else if tag == 0 {
			return ops, nil
		}
		op := Op{Literal: tag%2 == 1, Offset: written, Length: tag / 2}
		if !op.Literal {
			if op.Offset, err = readNumber(r); err != nil {
				return nil, err
			}
		}
		if op.Length == 0 || len(ops) == maxChunks || !op.Literal && op.Offset+op.Length > baseSize {
			return nil, ErrMalformed
		}
		ops, written = append(ops, op), written+op.Length
	}
}
