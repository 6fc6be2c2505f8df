package state

import (
	"encoding/binary"

	"github.com/calternal/calternal/internal/disk/stamp"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
)

// A record is one of these bytes and its fields. A number is a varint. A text is
// its length and bytes, or -1 if that field was the same when last written in
// the frame. The three rows of a file are written side by side, so its path, ID,
// hash and ETag take their room once, on disk and in memory.
const (
	setOrigin byte = iota + 1
	putBase
	putRemote
	putKnown
	dropBase
	dropRemote
	dropKnown
)

const sameText = -1

// A folder's size is written as folderSize minus the size, so a negative number marks
// a folder.
const folderSize = -1

type lastTexts struct{ path, id, hash, etag string }

type encoder struct {
	data []byte
	last lastTexts
}

func (e *encoder) number(n int64) { e.data = binary.AppendVarint(e.data, n) }

func (e *encoder) text(s string, last *string) {
	if s == *last {
		e.number(sameText)
		return
	}
	e.number(int64(len(s)))
	e.data, *last = append(e.data, s...), s
}

func (e *encoder) begin(kind byte, path string) {
	e.data = append(e.data, kind)
	e.text(path, &e.last.path)
}

func (e *encoder) origin(o Origin) {
	e.begin(setOrigin, o.Server)
	e.text(o.Folder, &e.last.id)
	e.text(o.Cursor, &e.last.etag)
}

func (e *encoder) item(kind byte, row plan.Synced) {
	e.begin(kind, row.Path)
	e.text(row.ID, &e.last.id)
	e.text(row.Hash, &e.last.hash)
	e.text(row.ETag, &e.last.etag)
	if row.Folder {
		row.Size = folderSize - row.Size
	}
	e.number(row.Size)
}

func (e *encoder) known(row scan.Known) {
	e.begin(putKnown, row.Path)
	e.text(row.Hash, &e.last.hash)
	e.number(row.Stamp.Size)
	e.number(row.Stamp.Changed)
	e.number(row.Stamp.Modified - row.Stamp.Changed)
	e.number(int64(row.Stamp.Inode))
}

// next moves the first row by path from the tables to the frame, and reports
// false if there is none.
func (e *encoder) next(s *Snapshot) bool {
	switch {
	case leads(s.Base, s.Remote) && leads(s.Base, s.Known):
		e.item(putBase, s.Base[0])
		s.Base = s.Base[1:]
	case leads(s.Remote, s.Known):
		e.item(putRemote, s.Remote[0].Synced())
		s.Remote = s.Remote[1:]
	case len(s.Known) > 0:
		e.known(s.Known[0])
		s.Known = s.Known[1:]
	default:
		return false
	}
	return true
}

func leads[A, B Row](a []A, b []B) bool {
	return len(a) > 0 && (len(b) == 0 || pathOf(&a[0]) <= pathOf(&b[0]))
}

func encodeBatch(b *Batch) []byte {
	var e encoder
	if b.Origin != nil {
		e.origin(*b.Origin)
	}
	put := Snapshot{Base: encodeDrops(&e, dropBase, &b.Base), Remote: encodeDrops(&e, dropRemote, &b.Remote), Known: encodeDrops(&e, dropKnown, &b.Known)}
	for e.next(&put) {
	}
	return e.data
}

func encodeDrops[T Row](e *encoder, kind byte, edits *Edits[T]) (put []T) {
	put, dropped := edits.split()
	for _, path := range dropped {
		e.begin(kind, path)
	}
	return put
}

// decoder returns texts that are parts of data, so a row costs no allocation.
type decoder struct {
	data string
	last lastTexts
	bad  bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.bad = true
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) text(last *string) string {
	if size := d.number(); size < sameText || size > int64(len(d.data)) {
		d.bad = true
	} else if size != sameText {
		*last, d.data = d.data[:size], d.data[size:]
	}
	return *last
}

func (d *decoder) item(path string) plan.Synced {
	row := plan.Synced{Path: path, ID: d.text(&d.last.id), Hash: d.text(&d.last.hash), ETag: d.text(&d.last.etag), Size: d.number()}
	if row.Size < 0 {
		row.Folder, row.Size = true, folderSize-row.Size
	}
	return row
}

func (d *decoder) known(path string) scan.Known {
	hash, size, changed := d.text(&d.last.hash), d.number(), d.number()
	return scan.Known{Path: path, Hash: hash, Stamp: stamp.Stamp{Size: size, Changed: changed, Modified: changed + d.number(), Inode: uint64(d.number())}}
}

// decode reads a frame into s, and reports whether it was valid. A row that sorts
// after the end of its table, as each row of a snapshot does, is appended there. Any
// other change is added to later, as all are when s is nil.
func decode(frame string, s *Snapshot, later *Batch) bool {
	var base *[]plan.Synced
	var remote *[]plan.Remote
	var known *[]scan.Known
	if s != nil {
		base, remote, known = &s.Base, &s.Remote, &s.Known
	}
	d := decoder{data: frame}
	for d.data != "" && !d.bad {
		kind := d.data[0]
		d.data = d.data[1:]
		switch path := d.text(&d.last.path); kind {
		case setOrigin:
			later.Origin = &Origin{Server: path, Folder: d.text(&d.last.id), Cursor: d.text(&d.last.etag)}
		case putBase:
			add(base, &later.Base, d.item(path))
		case putRemote:
			add(remote, &later.Remote, plan.Remote(d.item(path)))
		case putKnown:
			add(known, &later.Known, d.known(path))
		case dropBase:
			later.Base.Drop(path)
		case dropRemote:
			later.Remote.Drop(path)
		case dropKnown:
			later.Known.Drop(path)
		default:
			return false
		}
	}
	return !d.bad
}

func add[T Row](table *[]T, later *Edits[T], row T) {
	path := pathOf(&row)
	if _, edited := later.rows[path]; edited || table == nil || len(*table) > 0 && pathOf(&(*table)[len(*table)-1]) >= path {
		later.Put(row)
	} else {
		*table = append(*table, row)
	}
}
