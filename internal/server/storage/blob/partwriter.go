package blob

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"time"
)

// sumsSuffix names the file with the sums of a part's full blocks. It saves reading the
// part again at its end, and is not synced, since that can always be done.
const sumsSuffix = ".sums"

// A part that has lain idle for restAfter may have rotted, so it is read again before it
// takes the place of a blob that may be intact. The file with restedSuffix remembers that.
const (
	restAfter    = time.Minute
	restedSuffix = ".rested"
)

// PartWriter appends to a part, and keeps the sums of its blocks.
type PartWriter struct {
	file, sums *os.File
	size       int64
	crc        uint32
}

// Extend is Append for the bytes that follow those which from describes.
func (p Part) Extend(from Info) (*PartWriter, error) {
	if from.Size > 0 && p.rested() {
		if err := os.WriteFile(p.path+restedSuffix, nil, 0o600); err != nil {
			return nil, err
		}
	}
	file, err := p.Append(from.Size)
	return &PartWriter{file: file, size: from.Size, crc: from.CRC32C}, err
}

func (p Part) rested() bool {
	if _, err := os.Stat(p.path + restedSuffix); err == nil {
		return true
	}
	stat, err := os.Stat(p.path)
	return err == nil && time.Since(stat.ModTime()) > restAfter
}

func (w *PartWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	for p = p[:n]; len(p) > 0 && err == nil; {
		size := min(int64(len(p)), BlockSize-w.size%BlockSize)
		w.crc, w.size, p = updateCRC32C(w.crc, p[:size]), w.size+size, p[size:]
		if w.size%BlockSize == 0 {
			err = w.saveSum()
		}
	}
	return n, err
}

func (w *PartWriter) saveSum() (err error) {
	if w.sums == nil {
		if w.sums, err = os.OpenFile(w.file.Name()+sumsSuffix, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	_, err = w.sums.WriteAt(binary.BigEndian.AppendUint32(nil, w.crc), crc32.Size*(w.size/BlockSize-1))
	return err
}

// Sync puts the part's bytes on disk.
func (w *PartWriter) Sync() error { return w.file.Sync() }

// Close closes the part.
func (w *PartWriter) Close() error {
	if w.sums == nil {
		return w.file.Close()
	}
	return errors.Join(w.file.Close(), w.sums.Close())
}

// Open opens a whole part, which info describes, and returns its sums. They are nil if
// they were not all kept, or the part has rested. A part that has lost bytes is fs.ErrNotExist.
func (p Part) Open(info Info) (*os.File, Sums, error) {
	if stat, err := os.Stat(p.path); err != nil {
		return nil, nil, err
	} else if stat.Size() != info.Size {
		return nil, nil, p.errShort()
	}
	file, err := os.Open(p.path)
	return file, p.sums(info), err
}

func (p Part) sums(info Info) Sums {
	kept, _ := os.ReadFile(p.path + sumsSuffix) // a missing file has too few
	full := crc32.Size * ((info.Size - 1) / BlockSize)
	if int64(len(kept)) < full || p.rested() {
		return nil
	}
	for sum := range slices.Chunk(kept[:full], crc32.Size) {
		if binary.BigEndian.Uint32(sum) == 0 {
			return nil // a hole that a power cut left
		}
	}
	return binary.BigEndian.AppendUint32(kept[:full], info.CRC32C)
}
