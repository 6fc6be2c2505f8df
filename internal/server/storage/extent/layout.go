// Package extent describes a content as ranges of other contents, so that the
// revisions of a file can share what did not change. It does no I/O of its own.
//
// A layout never refers to another layout, so the thousandth revision is read as
// quickly as the second.
package extent

import (
	"cmp"
	"io"
	"slices"

	"github.com/calternal/calternal/internal/format/delta"
)

// Piece is a content that is stored whole.
type Piece struct {
	Hash string `json:"hash"`
	Size int64  `json:"size"`
}

// Extent is a range of the piece with this index.
type Extent struct {
	Piece  int   `json:"p"`
	Offset int64 `json:"o"`
	Length int64 `json:"n"`
}

// Layout is a content as the concatenation of its extents.
type Layout struct {
	Pieces  []Piece  `json:"pieces"`
	Extents []Extent `json:"extents"`
}

// Whole is the layout of a content that is its own only piece.
func Whole(piece Piece) Layout {
	return Layout{Pieces: []Piece{piece}, Extents: []Extent{{Length: piece.Size}}}
}

// add appends an extent, joining it to the last one if it continues that.
func (l *Layout) add(e Extent) {
	if e.Length <= 0 {
		return
	}
	if len(l.Extents) > 0 {
		if last := &l.Extents[len(l.Extents)-1]; last.Piece == e.Piece && last.Offset+last.Length == e.Offset {
			last.Length += e.Length
			return
		}
	}
	l.Extents = append(l.Extents, e)
}

// index finds extents by their place in the content.
type index struct {
	extents []Extent
	// ends holds the offset at which each extent ends.
	ends []int64
	size int64
}

func (l Layout) index() index {
	x := index{extents: l.Extents, ends: make([]int64, len(l.Extents))}
	for i, e := range l.Extents {
		x.size += e.Length
		x.ends[i] = x.size
	}
	return x
}

// at returns the rest of the extent that holds offset, up to limit bytes.
func (x index) at(offset, limit int64) Extent {
	i, _ := slices.BinarySearch(x.ends, offset+1)
	e, rest := x.extents[i], x.ends[i]-offset
	return Extent{Piece: e.Piece, Offset: e.Offset + e.Length - rest, Length: min(rest, limit)}
}

// Join returns the content, given the bytes of each piece.
func (l Layout) Join(pieces ...io.ReaderAt) *io.SectionReader {
	sections := make([]*io.SectionReader, len(l.Extents))
	for i, e := range l.Extents {
		sections[i] = io.NewSectionReader(pieces[e.Piece], e.Offset, e.Length)
	}
	return delta.Join(sections...)
}

// Patch returns the piece with this index, taking from content every byte that
// the content has of it, and the others from old.
func (l Layout) Patch(piece int, content, old io.ReaderAt) *io.SectionReader {
	type place struct {
		Extent
		inContent int64
	}
	var places []place
	var at int64
	for _, e := range l.Extents {
		if e.Piece == piece {
			places = append(places, place{e, at})
		}
		at += e.Length
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.Offset, b.Offset) })

	const fromContent, fromOld = 0, 1
	var patched Layout
	var done int64
	for _, p := range places {
		patched.add(Extent{fromOld, done, p.Offset - done})
		done = max(done, p.Offset)
		patched.add(Extent{fromContent, p.inContent + done - p.Offset, p.Offset + p.Length - done})
		done = max(done, p.Offset+p.Length)
	}
	patched.add(Extent{fromOld, done, l.Pieces[piece].Size - done})
	return patched.Join(content, old)
}
