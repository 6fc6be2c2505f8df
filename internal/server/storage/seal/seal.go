// Package seal protects the pages of a SQLite database against damage on the disk.
//
// Each page ends in a seal: two CRCs of its bytes and its place, and their parity. A
// page is checked whenever it is read. Damage within 8 consecutive bytes, such as a
// flipped bit, is corrected there and on the disk, and anything worse is SQLITE_CORRUPT.
//
// The driver's own checksums only detect damage, so one bit would take every row of its
// page for good. They also fail every page that another program, such as the sqlite3
// shell, has copied from the write-ahead log. Here SQLite sees zeros in place of a seal,
// so such a page has none, and gets one when it is next read.
package seal

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// Size is how many bytes a database must reserve in each page to have seals.
const Size = 16

const (
	pageSize = 4096
	dataSize = pageSize - Size
	// wordSize is the width of the parity, and so of the damage that can be corrected.
	wordSize = 8
)

type page [pageSize]byte

func (p *page) seal() *[Size]byte { return (*[Size]byte)(p[dataSize:]) }

// crcs starts from the page's number, so a page that was written to the wrong place fails.
func (p *page) crcs(offset int64) uint64 {
	number := uint32(offset/pageSize) + 1
	return uint64(crc32.Update(number, crc32.MakeTable(crc32.Castagnoli), p[:dataSize]))<<32 |
		uint64(crc32.Update(number, crc32.IEEETable, p[:dataSize]))
}

// parity is the XOR of the page's words, seal included. It is zero for an intact page.
func (p *page) parity() (sum uint64) {
	for word := range slices.Chunk(p[:], wordSize) {
		sum ^= binary.LittleEndian.Uint64(word)
	}
	return sum
}

func (p *page) stamp(offset int64) {
	clear(p.seal()[:])
	binary.LittleEndian.PutUint64(p.seal()[:], p.crcs(offset))
	binary.LittleEndian.PutUint64(p.seal()[wordSize:], p.parity())
}

func (p *page) intact(offset int64) bool {
	return binary.LittleEndian.Uint64(p.seal()[:]) == p.crcs(offset)
}

// correct reports whether it could make p intact. The parity says which bits have
// changed but not where, so it tries each place until the CRCs agree.
func (p *page) correct(offset int64) bool {
	parity := p.parity()
	changed := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, parity), parity)
	for start := 0; parity != 0 && start+wordSize <= pageSize; start++ {
		window, bits := p[start:start+wordSize], changed[start%wordSize:][:wordSize]
		if subtle.XORBytes(window, window, bits); p.intact(offset) {
			return true
		}
		subtle.XORBytes(window, window, bits)
	}
	return false
}

// lostItsEnd reports whether p is a B-tree page with a cell in its trailing zeros. No cell
// is all zeros, so this tells a sector that the disk has zeroed from a page with no seal.
func (p *page) lostItsEnd() bool {
	var pointers []byte
	switch p[0] {
	case 2, 5: // interior pages
		pointers = p[12:]
	case 10, 13: // leaves
		pointers = p[8:]
	}
	cells, end := int(binary.BigEndian.Uint16(p[3:])), len(bytes.TrimRight(p[:], "\x00"))
	for pointer := range slices.Chunk(pointers[:min(2*cells, len(pointers))], 2) {
		if int(binary.BigEndian.Uint16(pointer)) >= end {
			return true
		}
	}
	return false
}

// reservesSeals reads the page size and the reserved bytes from a database's header.
func reservesSeals(header []byte) bool {
	return len(header) > 20 && binary.BigEndian.Uint16(header[16:]) == pageSize && header[20] == Size
}
