package extent

import (
	"bytes"
	"cmp"
	"io"

	"github.com/calternal/calternal/internal/format/delta"
)

const (
	// compareSize is how much of each content is compared at a time.
	compareSize = 256 << 10
	// minSearch is the least that must differ for a search between the first and the
	// last difference to be worth its extents.
	minSearch = 1 << 10
)

// Match returns the ops that make target of base. It compares every byte that they
// take from base, so no collision of the chunks' hashes can give a wrong result.
func Match(base, target *io.SectionReader) ([]delta.Op, error) {
	m := matcher{base: base, target: target}
	most := min(base.Size(), target.Size())
	head := m.forward(0, 0, most)
	tail := m.backward(base.Size(), target.Size(), most-head)
	m.take(0, 0, head)
	if most-head-tail >= minSearch {
		m.search(head, base.Size()-head-tail, target.Size()-head-tail)
	}
	m.take(base.Size()-tail, target.Size()-tail, tail)
	return m.ops, m.err
}

// matcher builds ops from left to right. After an error, nothing matches.
type matcher struct {
	base, target *io.SectionReader
	ops          []delta.Op
	// done is how much of the target the ops cover.
	done int64
	a, b []byte
	err  error
}

// take adds a range of the base at an offset of the target. What comes before it is literal.
func (m *matcher) take(from, at, length int64) {
	if at > m.done {
		m.ops = append(m.ops, delta.Op{Literal: true, Offset: m.done, Length: at - m.done})
	}
	if length > 0 {
		m.ops = append(m.ops, delta.Op{Offset: from, Length: length})
	}
	m.done = at + length
}

// search finds the chunks that both have after start, and grows each to the exact
// bytes at which the two differ.
func (m *matcher) search(start, baseLength, targetLength int64) {
	average := delta.AverageFor(max(baseLength, targetLength))
	base, baseErr := delta.Sign(io.NewSectionReader(m.base, start, baseLength), average)
	target, targetErr := delta.Sign(io.NewSectionReader(m.target, start, targetLength), average)
	if m.err = cmp.Or(m.err, baseErr, targetErr); m.err != nil {
		return
	}
	at, end := start, start+targetLength
	for _, op := range delta.Diff(base, target) {
		if covered := max(m.done-at, 0); !op.Literal && covered < op.Length {
			from, to := start+op.Offset+covered, at+covered
			before := m.backward(from, to, min(from, to-m.done))
			if after := m.forward(from, to, min(m.base.Size()-from, end-to)); after > 0 {
				m.take(from-before, to-before, before+after)
			}
		}
		at += op.Length
	}
}

// forward counts the equal bytes from an offset of each, up to limit.
func (m *matcher) forward(from, at, limit int64) (n int64) {
	for step := int64(minSearch); n < limit; step = min(4*step, compareSize) {
		size := min(step, limit-n)
		if !m.equal(from+n, at+n, size) {
			for i := 0; m.err == nil && m.a[i] == m.b[i]; i++ {
				n++
			}
			break
		}
		n += size
	}
	return n
}

// backward counts the equal bytes before an offset of each, up to limit.
func (m *matcher) backward(from, at, limit int64) (n int64) {
	for step := int64(minSearch); n < limit; step = min(4*step, compareSize) {
		size := min(step, limit-n)
		if !m.equal(from-n-size, at-n-size, size) {
			for i := size - 1; m.err == nil && m.a[i] == m.b[i]; i-- {
				n++
			}
			break
		}
		n += size
	}
	return n
}

// equal reads a range of each into a and b, and compares them.
func (m *matcher) equal(from, at, size int64) bool {
	if int64(cap(m.a)) < size {
		m.a, m.b = make([]byte, size), make([]byte, size)
	}
	m.a, m.b = m.a[:size], m.b[:size]
	if m.err == nil {
		_, m.err = m.base.ReadAt(m.a, from)
	}
	if m.err == nil {
		_, m.err = m.target.ReadAt(m.b, at)
	}
	return m.err == nil && bytes.Equal(m.a, m.b)
}
