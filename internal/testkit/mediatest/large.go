package mediatest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// ProgressiveJPEG returns a progressive JPEG, without subsampling, that is black on the
// left and grows lighter to the right. It has only the scan of its blocks' averages.
func ProgressiveJPEG(width, height int) []byte {
	be := binary.BigEndian
	file := []byte{0xff, 0xd8}
	segment := func(marker byte, body ...byte) {
		file = append(be.AppendUint16(append(file, 0xff, marker), uint16(len(body)+2)), body...)
	}
	// With steps of 8, a block's coefficient is its level less 128.
	segment(0xdb, append([]byte{0}, bytes.Repeat([]byte{8}, 64)...)...)
	segment(0xc2, append(be.AppendUint16(be.AppendUint16([]byte{8}, uint16(height)), uint16(width)), 3, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0)...)
	// The code of each size of difference is that size, in four bits.
	segment(0xc4, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8)
	segment(0xda, 3, 1, 0, 2, 0, 3, 0, 0, 0, 0)
	var pending, count int
	put := func(value, size int) {
		for pending, count = pending<<size|value&(1<<size-1), count+size; count >= 8; count -= 8 {
			if file = append(file, byte(pending>>(count-8))); file[len(file)-1] == 0xff {
				file = append(file, 0)
			}
		}
	}
	across, last := (width+7)/8, 128
	for n := range across * ((height + 7) / 8) {
		level := n % across * 256 / across
		difference := level - last
		size := bits.Len(uint(max(difference, -difference)))
		if last = level; difference < 0 {
			difference--
		}
		put(size, 4)
		put(difference, size)
		put(0, 8) // Neither colour differs.
	}
	put(0x7f, 7)
	return append(file, 0xff, 0xd9)
}

// DeepPNG returns a PNG of 16-bit colour that is black on the left and grows lighter to the right.
func DeepPNG(width, height int) []byte {
	be := binary.BigEndian
	const noFilter, sameAsAbove = 0, 2
	row := []byte{noFilter}
	for i := range 3 * width {
		row = be.AppendUint16(row, uint16(i/3*0xffff/width))
	}
	var data bytes.Buffer
	compressor, _ := zlib.NewWriterLevel(&data, zlib.BestSpeed) // the level is valid
	for range height {
		_, _ = compressor.Write(row) // a Buffer never fails
		clear(row)
		row[0] = sameAsAbove
	}
	_ = compressor.Close()
	file := []byte("\x89PNG\r\n\x1a\n")
	for _, chunk := range [][]byte{
		append(be.AppendUint32(be.AppendUint32([]byte("IHDR"), uint32(width)), uint32(height)), 16, 2, 0, 0, 0),
		append([]byte("IDAT"), data.Bytes()...),
		[]byte("IEND"),
	} {
		file = be.AppendUint32(append(be.AppendUint32(file, uint32(len(chunk)-4)), chunk...), crc32.ChecksumIEEE(chunk))
	}
	return file
}
