package blob

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
)

// BlockSize is how many bytes of a blob one checksum covers.
const BlockSize = 256 << 10

// Sums holds the CRC32C of a blob's bytes up to the end of each block, big-endian. A
// block is checked by going on from the sum before it, and the last sum is the CRC32C
// of the whole, which ties the sums to their content.
type Sums []byte

// after returns the CRC32C of the first blocks.
func (s Sums) after(blocks int64) uint32 {
	if blocks == 0 {
		return 0
	}
	return binary.BigEndian.Uint32(s[crc32.Size*(blocks-1):])
}

// Describe reports whether s can be the sums of the bytes that info describes.
func (s Sums) Describe(info Info) bool {
	blocks := (info.Size + BlockSize - 1) / BlockSize
	return int64(len(s)) == crc32.Size*blocks && s.after(blocks) == info.CRC32C
}

func updateCRC32C(crc uint32, p []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), p)
}

// Scan reads r to its end, and describes it. The hash is computed beside the reading.
func Scan(r *io.SectionReader) (info Info, sums Sums, err error) {
	hash := sha256.New()
	blocks, hashed := make(chan []byte), make(chan struct{})
	go func() {
		defer close(hashed)
		for block := range blocks {
			hash.Write(block)
		}
	}()
	sums, err = eachBlock(r, func(block []byte) uint32 {
		blocks <- block
		info.Count(block)
		return info.CRC32C
	})
	close(blocks)
	<-hashed
	info.Hash = hex.EncodeToString(hash.Sum(nil))
	return info, sums, err
}

// SumsOf reads r and returns its sums, or ErrDamaged unless it has info's size and CRC32C.
func SumsOf(r io.ReaderAt, info Info) (Sums, error) {
	var crc uint32
	sums, err := eachBlock(io.NewSectionReader(r, 0, info.Size), func(block []byte) uint32 {
		crc = updateCRC32C(crc, block)
		return crc
	})
	if err == nil && !sums.Describe(info) {
		err = ErrDamaged
	}
	return sums, err
}

// eachBlock collects the sum of each block. A block stays valid until the call for the
// next one has returned.
func eachBlock(r *io.SectionReader, sum func(block []byte) uint32) (sums Sums, err error) {
	size := min(r.Size(), BlockSize)
	buffer, spare := make([]byte, size), make([]byte, size)
	for at := int64(0); at < r.Size(); at += BlockSize {
		block := buffer[:min(size, r.Size()-at)]
		if n, err := r.ReadAt(block, at); n < len(block) {
			return nil, asDamage(err)
		}
		sums = binary.BigEndian.AppendUint32(sums, sum(block))
		buffer, spare = spare, buffer
	}
	return sums, nil
}
