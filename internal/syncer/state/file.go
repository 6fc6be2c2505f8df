package state

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
)

// A journal is a header, the frames of a snapshot, and a frame for each batch
// since. A frame is its length and CRC-32, and records.
type header struct {
	Magic   [16]byte
	Version uint32
	// Base, Remote and Known count the snapshot's rows.
	Base, Remote, Known uint32
	// Snapshot is the offset at which the snapshot ends.
	Snapshot int64
}

const (
	magic                   = "calternal sync\n\x00"
	headerSize, frameHeader = 40, 8
	// snapshotFrame keeps the buffer for reading a snapshot small.
	snapshotFrame = 256 << 10
	// spareRows lets a few new rows join a loaded table without its being copied.
	spareRows = 1024
)

// extent is where a journal's snapshot and its last whole batch end.
type extent struct{ snapshot, end int64 }

func appendFrame(data, records []byte) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(len(records)))
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(records))
	return append(data, records...)
}

func writeSnapshot(path string, s *Snapshot) (extent, error) {
	var e encoder
	e.origin(s.Origin)
	frames := [][]byte{nil}
	size := int64(headerSize)
	for rest, more := *s, true; more; {
		if more = e.next(&rest); len(e.data) >= snapshotFrame || !more && len(e.data) > 0 {
			frames, size = append(frames, appendFrame(nil, e.data)), size+frameHeader+int64(len(e.data))
			e = encoder{data: e.data[:0]}
		}
	}
	head := header{[16]byte([]byte(magic)), version, uint32(len(s.Base)), uint32(len(s.Remote)), uint32(len(s.Known)), size}
	var err error
	if frames[0], err = binary.Append(nil, binary.LittleEndian, head); err != nil {
		return extent{}, err
	}
	return extent{size, size}, atomicfile.Write(path, slices.Concat(frames...), 0o600)
}

var errTorn = errors.New("torn frame")

// frameReader reads the frames in the next left bytes.
type frameReader struct {
	from   io.Reader
	left   int64
	buffer []byte
}

func (r *frameReader) read(size int64) error {
	if size > r.left || size == 0 {
		return errTorn
	}
	r.buffer, r.left = slices.Grow(r.buffer[:0], int(size))[:size], r.left-size
	_, err := io.ReadFull(r.from, r.buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTorn // A writer has just cut off what a crash left.
	}
	return err
}

func (r *frameReader) next() (string, error) {
	if err := r.read(frameHeader); err != nil {
		return "", err
	}
	size, sum := binary.LittleEndian.Uint32(r.buffer), binary.LittleEndian.Uint32(r.buffer[4:])
	if err := r.read(int64(size)); err != nil {
		return "", err
	}
	if crc32.ChecksumIEEE(r.buffer) != sum {
		return "", errTorn
	}
	return string(r.buffer), nil
}

func readJournal(path string) (s Snapshot, at extent, _ error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, at, damaged(path)
	} else if err != nil {
		return s, at, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return s, at, err
	}
	return parseJournal(path, bufio.NewReader(file), info.Size())
}

func parseJournal(path string, from io.Reader, size int64) (s Snapshot, at extent, _ error) {
	var head header
	ours := binary.Read(from, binary.LittleEndian, &head) == nil && string(head.Magic[:]) == magic
	if ours && head.Version > version {
		return s, at, newer(path, int(head.Version))
	}
	const smallestRow = 6
	if rows := int64(head.Base) + int64(head.Remote) + int64(head.Known); !ours || head.Version != version || rows*smallestRow > size {
		return s, at, damaged(path)
	}
	s.Base, s.Remote, s.Known = make([]plan.Synced, 0, head.Base+spareRows), make([]plan.Remote, 0, head.Remote+spareRows), make([]scan.Known, 0, head.Known+spareRows)
	var later Batch
	frames := frameReader{from: from, left: size - headerSize}
	for at = (extent{head.Snapshot, headerSize}); ; at.end = size - frames.left {
		frame, err := frames.next()
		if errors.Is(err, errTorn) {
			break
		} else if err != nil {
			return s, at, err
		}
		if !decode(frame, &s, &later) {
			return s, at, damaged(path)
		}
	}
	// A crash can tear only the last batch, since each is synced before the next.
	if _, err := frames.next(); err == nil || at.end < at.snapshot {
		return s, at, damaged(path)
	}
	s.apply(&later, false)
	return s, at, nil
}
