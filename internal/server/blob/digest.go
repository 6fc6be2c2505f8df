package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"hash/crc32"
)

// Info identifies some bytes.
type Info struct {
	// Hash is the SHA-256, in hexadecimal.
	Hash string
	Size int64
	// CRC32C lets a client verify at the speed of the wire, and CRC32 is ZIP's.
	CRC32C, CRC32 uint32
}

// Digest computes the Info of what is written to it.
type Digest struct {
	info Info
	sha  hash.Hash
}

// NewDigest returns the digest of no bytes.
func NewDigest() *Digest { return &Digest{sha: sha256.New()} }

func (d *Digest) Write(p []byte) (int, error) {
	d.info.Size += int64(len(p))
	d.info.CRC32C = crc32.Update(d.info.CRC32C, crc32.MakeTable(crc32.Castagnoli), p)
	d.info.CRC32 = crc32.Update(d.info.CRC32, crc32.IEEETable, p)
	return d.sha.Write(p)
}

// Info describes the bytes so far.
func (d *Digest) Info() Info {
	info := d.info
	info.Hash = hex.EncodeToString(d.sha.Sum(nil))
	return info
}
