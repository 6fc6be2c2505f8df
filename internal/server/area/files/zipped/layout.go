package zipped

import (
	"archive/zip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"strings"
	"time"
)

// Values from the ZIP specification, APPNOTE.TXT.
const (
	versionStored = 20
	versionZip64  = 45
	flagUTF8      = 0x800
	extraZip64    = 0x0001
	extraUnixTime = 0x5455
)

// layOut goes through the archive in order. It writes the headers and the
// central directory to frame, and calls content where a file's bytes belong.
func (a *Archive) layOut(frame io.Writer, content func(*entry) error) error {
	out := &struct{ io.Writer }{frame}
	writer := zip.NewWriter(out)
	// zip.Writer computes offsets only by counting bytes, so it is given filler that is
	// discarded. The filler is never copied, so a gigabyte takes microseconds.
	filler := make([]byte, 256<<10)
	for i := range a.entries {
		e := &a.entries[i]
		header, central := e.header()
		body, err := writer.CreateRaw(header)
		if err != nil {
			return err
		}
		header.Extra = central
		if err := writer.Flush(); err != nil {
			return err
		}
		if err := content(e); err != nil {
			return err
		}
		out.Writer = io.Discard
		for left := e.content.Size; left > 0; left -= int64(len(filler)) {
			if _, err := body.Write(filler[:min(left, int64(len(filler)))]); err != nil {
				return err
			}
		}
		if err := writer.Flush(); err != nil {
			return err
		}
		out.Writer = frame
	}
	return writer.Close()
}

// header returns the local header, and the extra fields for the central
// directory. They differ because zip.Writer adds Zip64 sizes only to the latter.
func (e *entry) header() (_ *zip.FileHeader, central []byte) {
	size := uint64(e.content.Size)
	h := &zip.FileHeader{
		Name: e.name, Method: zip.Store, Flags: flagUTF8, ReaderVersion: versionStored,
		CRC32: e.content.CRC32, CompressedSize64: size, UncompressedSize64: size,
	}
	h.SetMode(0o644)
	if strings.HasSuffix(e.name, "/") {
		h.SetMode(fs.ModeDir | 0o755)
	}

	// Neither field can hold every time, and one that wrapped would be far off.
	seconds := min(max(e.modifiedNS/int64(time.Second), 0), math.MaxUint32)
	const dosEpoch = 315532800                         // 1980
	h.SetModTime(time.Unix(max(seconds, dosEpoch), 0)) //nolint:staticcheck // CreateRaw ignores Modified
	le := binary.LittleEndian
	central = le.AppendUint32(append(le.AppendUint16(le.AppendUint16(nil, extraUnixTime), 5), 1), uint32(seconds))

	h.Extra = central
	if size >= math.MaxUint32 {
		h.ReaderVersion = versionZip64
		sizes := le.AppendUint64(le.AppendUint64(le.AppendUint16(le.AppendUint16(nil, extraZip64), 16), size), size)
		h.Extra = append(sizes, central...)
	}
	h.CreatorVersion |= h.ReaderVersion
	return h, central
}

// summary is the length and CRC-32C of a whole archive.
type summary struct {
	size   int64
	crc32c uint32
}

func (m *summary) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	m.crc32c = crc32.Update(m.crc32c, crc32.MakeTable(crc32.Castagnoli), p)
	return len(p), nil
}

// summarize computes the archive's size and CRC without reading any content. A CRC is
// linear: the CRC of two joined parts is the first's times x to the power of the
// second's length in bits, plus the second's.
func (a *Archive) summarize() (m summary, err error) {
	err = a.layOut(&m, func(e *entry) error {
		power := uint32(1) << (31 - 8) // x⁸, with the bits reversed
		for n := e.content.Size; n > 0; n >>= 1 {
			if n&1 == 1 {
				m.crc32c = multiply(m.crc32c, power)
			}
			power = multiply(power, power)
		}
		m.crc32c ^= e.content.CRC32C
		m.size += e.content.Size
		return nil
	})
	return m, err
}

// multiply multiplies two polynomials modulo Castagnoli's.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.Castagnoli*(b&1)
	}
	return product
}
