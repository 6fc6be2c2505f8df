package extent

import (
	"cmp"
	"io"
	"slices"

	"github.com/calternal/calternal/internal/format/delta"
)

const (
	// MaxPieces bounds how many pieces a reader opens.
	MaxPieces = 8
	// A piece is kept only while a content uses one part in this many of it, so that a
	// file which has shrunk does not hold on to what it was.
	minUse = 4
	// A content below this size takes less room than a layout and a piece would.
	minSize = 2 << 10
)

// maxExtents keeps a layout much smaller than its content.
func maxExtents(size int64) int { return int(min(64+size>>11, 1<<16)) }

// Edit returns the layout of the content that ops make of l's, or false if that is
// better stored whole. Unless fresh is empty, the last piece is new and has no hash
// yet: it is made of the ranges of the edited content that fresh lists.
func (l Layout) Edit(ops []delta.Op) (next Layout, fresh []delta.Op, ok bool) {
	const literal = -1
	old, used := l.index(), map[int]int64{}
	var resolved Layout
	var size int64
	for _, op := range ops {
		for done := int64(0); done < op.Length; {
			e := Extent{literal, size, op.Length}
			if !op.Literal {
				e = old.at(op.Offset+done, op.Length-done)
			}
			resolved.add(e)
			used[e.Piece] += e.Length
			done, size = done+e.Length, size+e.Length
		}
	}
	kept := l.worthKeeping(used, used[literal])
	for _, piece := range kept {
		next.Pieces = append(next.Pieces, l.Pieces[piece])
	}
	var at, freshSize int64
	for _, e := range resolved.Extents {
		if e.Piece = slices.Index(kept, e.Piece); e.Piece < 0 {
			fresh = append(fresh, delta.Op{Literal: true, Offset: at, Length: e.Length})
			e.Piece, e.Offset = len(kept), freshSize
			freshSize += e.Length
		}
		next.add(e)
		at += e.Length
	}
	if freshSize > 0 {
		next.Pieces = append(next.Pieces, Piece{Size: freshSize})
	}
	return next, fresh, len(kept) > 0 && size >= minSize && len(next.Extents) <= maxExtents(size)
}

// worthKeeping returns the pieces that an edited content goes on using, given how many
// bytes it uses of each. What it uses of the others is copied to its new piece.
func (l Layout) worthKeeping(used map[int]int64, fresh int64) (kept []int) {
	for i, piece := range l.Pieces {
		if used[i] > 0 && used[i] >= piece.Size/minUse {
			kept = append(kept, i)
		} else {
			fresh += used[i]
		}
	}
	if len(kept) < MaxPieces {
		return kept
	}
	// As in a log-structured merge, the new piece takes in those that are no larger than
	// it has become, so a byte is copied only a few times over thousands of edits.
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(used[a], used[b]) })
	for len(kept) >= MaxPieces || len(kept) > 1 && used[kept[0]] <= fresh {
		fresh += used[kept[0]]
		kept = kept[1:]
	}
	return kept
}

// Shared returns how many different bytes of the base ops keep. It depends on the two
// contents alone, and not on how either is stored. A content that is too small or too
// scattered to be stored as extents shares nothing.
func Shared(ops []delta.Op) (shared int64) {
	var size, end int64
	for _, op := range slices.SortedFunc(slices.Values(ops), func(a, b delta.Op) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if size += op.Length; !op.Literal {
			shared += max(op.Offset+op.Length-max(op.Offset, end), 0)
			end = max(end, op.Offset+op.Length)
		}
	}
	if size < minSize || len(ops) > maxExtents(size) {
		return 0
	}
	return shared
}

// Apply returns the content that ops make of base. literals holds the bytes of the
// literal ops, in order.
func Apply(ops []delta.Op, base, literals io.ReaderAt) *io.SectionReader {
	const fromBase, fromLiterals = 0, 1
	var l Layout
	var taken int64
	for _, op := range ops {
		if op.Literal {
			l.add(Extent{fromLiterals, taken, op.Length})
			taken += op.Length
		} else {
			l.add(Extent{fromBase, op.Offset, op.Length})
		}
	}
	return l.Join(base, literals)
}
