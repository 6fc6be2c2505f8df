package blob

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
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

// Count adds p to the size and the CRCs. It does not update Hash, which costs ten
// times as much, so that the caller can compute that on another core.
func (i *Info) Count(p []byte) {
	i.Size += int64(len(p))
	i.CRC32C = updateCRC32C(i.CRC32C, p)
	i.CRC32 = crc32.Update(i.CRC32, crc32.IEEETable, p)
}

// HashOf returns the Hash of data.
func HashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// InfoOf describes data.
func InfoOf(data []byte) Info {
	info := Info{Hash: HashOf(data)}
	info.Count(data)
	return info
}

// ReprDigest is i as the value of a Repr-Digest header (RFC 9530).
func (i *Info) ReprDigest() string {
	sum, _ := hex.DecodeString(i.Hash) // always hexadecimal
	encode := base64.StdEncoding.EncodeToString
	return "sha-256=:" + encode(sum) + ":, crc32c=:" + encode(binary.BigEndian.AppendUint32(nil, i.CRC32C)) + ":"
}
