package seal

import (
	"encoding/binary"
	"strconv"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

// Register returns the name to give as the vfs parameter of a database's URI. A database
// that reserves no room for seals is read and written as usual. One whose user_version
// is above newest may seal its pages in another way, so it too is left as it is.
//
// On a connection, PRAGMA corrected_pages counts the pages that it has corrected, and
// PRAGMA accept_damage=1 makes it read those that it cannot correct as they are.
func Register(newest int32) string {
	const name = "seal"
	vfs.Register(name, sealingVFS{vfs.Find(""), newest})
	return name
}

type sealingVFS struct {
	vfs.VFS
	newest int32
}

func (s sealingVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	opened, flags, err := vfsutil.WrapOpenFilename(s.VFS, name, flags)
	if err != nil || flags&vfs.OPEN_MAIN_DB == 0 {
		return opened, flags, err
	}
	return &file{File: opened, newest: s.newest}, flags, nil
}

// file is one connection's handle on a database.
type file struct {
	vfs.File
	newest               int32
	sealed, acceptDamage bool
	corrected            int
	scratch              page
}

// isNewer reads the user_version of a header, which SQLite takes as signed.
func (f *file) isNewer(header []byte) bool {
	const userVersion = 60
	return len(header) >= userVersion+4 && int32(binary.BigEndian.Uint32(header[userVersion:])) > f.newest
}

// noteHeader records whether the database has seals of this format.
func (f *file) noteHeader(header []byte) { f.sealed = reservesSeals(header) && !f.isNewer(header) }

// hasSeals reads the header until it says yes, since another connection may add them.
func (f *file) hasSeals() bool {
	if !f.sealed {
		n, _ := f.File.ReadAt(f.scratch[:], 0) // SQLite's own read reports an error
		f.noteHeader(f.scratch[:n])
	}
	return f.sealed
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if offset == 0 {
		return f.readHeader(p)
	}
	if len(p) != pageSize || !f.hasSeals() {
		return f.File.ReadAt(p, offset)
	}
	return f.readPage((*page)(p), offset)
}

// readHeader corrects the first page before it believes what that says about seals.
func (f *file) readHeader(p []byte) (int, error) {
	first := &f.scratch
	if n, _ := f.File.ReadAt(first[:], 0); n != pageSize || len(p) > pageSize {
		return f.File.ReadAt(p, 0)
	}
	if !f.isNewer(first[:]) && !first.intact(0) {
		first.correct(0)
	}
	if f.noteHeader(first[:]); f.sealed && len(p) == pageSize {
		return f.readPage((*page)(p), 0)
	}
	// SQLite reads part of the header with no lock, when a checkpoint may be writing it.
	return copy(p, first[:]), nil
}

// readPage may write the page back. No checkpoint can write it meanwhile, since that
// would change what this connection's transaction sees.
func (f *file) readPage(p *page, offset int64) (n int, err error) {
	defer clear(p.seal()[:])
	// The first read may have overlapped another connection's writing back.
	for range 2 {
		if n, err = f.File.ReadAt(p[:], offset); n != pageSize || p.intact(offset) {
			return n, err
		}
	}
	switch {
	case *p.seal() == [Size]byte{} && !p.lostItsEnd():
	case p.correct(offset):
		f.corrected++
	case f.acceptDamage:
		return n, nil
	default:
		return 0, sqlite3.CORRUPT
	}
	_, _ = f.WriteAt(p[:], offset) // or else the next read tries again
	return n, nil
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if offset == 0 {
		f.noteHeader(p)
	} else {
		f.hasSeals()
	}
	if len(p) != pageSize || !f.sealed {
		return f.File.WriteAt(p, offset)
	}
	f.scratch = page(p)
	f.scratch.stamp(offset)
	return f.File.WriteAt(f.scratch[:], offset)
}

// DeviceCharacteristics makes SQLite read whole pages only.
func (f *file) DeviceCharacteristics() vfs.DeviceCharacteristic {
	return f.File.DeviceCharacteristics() &^ (vfs.IOCAP_SUBPAGE_READ | vfs.IOCAP_BATCH_ATOMIC)
}

func (f *file) Pragma(name, value string) (string, error) {
	switch name {
	case "corrected_pages":
		return strconv.Itoa(f.corrected), nil
	case "accept_damage":
		f.acceptDamage = value == "1"
		return "", nil
	}
	return vfsutil.WrapPragma(f.File, name, value)
}

func (f *file) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }
func (f *file) LockState() vfs.LockLevel       { return vfsutil.WrapLockState(f.File) }
func (f *file) HasMoved() (bool, error)        { return vfsutil.WrapHasMoved(f.File) }
func (f *file) SizeHint(size int64) error      { return vfsutil.WrapSizeHint(f.File, size) }
