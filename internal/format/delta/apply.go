package delta

import (
	"io"
	"sort"
)

// Apply returns a reader of the target. literals gives the bytes of the literal
// operations in order. A base or literals that end early are io.ErrUnexpectedEOF.
func Apply(ops []Op, base io.ReaderAt, literals io.Reader) io.Reader {
	return &applier{ops: ops, base: base, literals: literals}
}

type applier struct {
	ops []Op
	// done is how much of the first operation has been read.
	done     int64
	base     io.ReaderAt
	literals io.Reader
}

func (a *applier) Read(p []byte) (n int, err error) {
	if len(a.ops) == 0 {
		return 0, io.EOF
	} else if len(p) == 0 {
		return 0, nil
	}
	op := a.ops[0]
	p = p[:min(int64(len(p)), op.Length-a.done)]
	if op.Literal {
		n, err = a.literals.Read(p)
	} else {
		n, err = a.base.ReadAt(p, op.Offset+a.done)
	}
	if a.done += int64(n); a.done == op.Length {
		a.ops, a.done = a.ops[1:], 0
	}
	if err == io.EOF && n == len(p) {
		return n, nil
	}
	return n, unexpectedEOF(err)
}

// Literals returns the bytes of target that the literal operations stand for, joined.
func Literals(ops []Op, target io.ReaderAt) *io.SectionReader {
	var sections []*io.SectionReader
	for _, op := range ops {
		if op.Literal {
			sections = append(sections, io.NewSectionReader(target, op.Offset, op.Length))
		}
	}
	return Join(sections...)
}

// Join is io.MultiReader with random access. A section whose source ends early is
// io.ErrUnexpectedEOF.
func Join(sections ...*io.SectionReader) *io.SectionReader {
	j := joined{sections: sections, ends: make([]int64, len(sections))}
	var size int64
	for i, section := range sections {
		size += section.Size()
		j.ends[i] = size
	}
	return io.NewSectionReader(j, 0, size)
}

type joined struct {
	sections []*io.SectionReader
	ends     []int64
}

// ReadAt relies on Join's SectionReader to keep p within the last section.
func (j joined) ReadAt(p []byte, offset int64) (n int, _ error) {
	for i := sort.Search(len(j.ends), func(i int) bool { return j.ends[i] > offset }); n < len(p); i++ {
		left := j.ends[i] - offset - int64(n)
		want := int(min(int64(len(p)-n), left))
		got, err := j.sections[i].ReadAt(p[n:n+want], j.sections[i].Size()-left)
		if n += got; got < want {
			return n, unexpectedEOF(err)
		}
	}
	return n, nil
}
