package blob

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ErrDamaged marks stored bytes that are missing, unreadable or not what was stored.
var ErrDamaged = errors.New("the stored bytes are damaged")

// asDamage tells the errors that mean lost bytes from those that may pass.
func asDamage(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EBADMSG) {
		return fmt.Errorf("%w: %v", ErrDamaged, err) //nolint:errorlint // an EOF must not pass for the end of the content
	}
	return err
}

// Checked is an open blob that returns only bytes that match their checksums. It is not
// safe for concurrent use.
type Checked struct {
	// File reads the bytes unchecked.
	File *os.File
	info Info
	sums Sums
	// learned is given the sums of a blob that had none.
	learned func(Sums)

	// block holds the checked bytes from offset, for reads of less than a block.
	block  []byte
	offset int64
}

// OpenChecked opens the blob that info describes. Without its sums, the first read goes
// through the whole blob to check its CRC32C, and gives learned the sums to keep.
func (s *Store) OpenChecked(info Info, sums Sums, learned func(Sums)) (*Checked, error) {
	file, err := s.Open(info.Hash)
	if err != nil {
		return nil, asDamage(err)
	}
	if !sums.Describe(info) {
		sums = nil
	}
	return &Checked{File: file, info: info, sums: sums, learned: learned}, nil
}

// ReadAt implements io.ReaderAt for ranges that lie within the blob.
func (c *Checked) ReadAt(p []byte, offset int64) (n int, err error) {
	if c.sums == nil {
		sums, err := SumsOf(c.File, c.info)
		if err != nil {
			return 0, err
		}
		c.sums = sums
		c.learned(sums)
	}
	for n < len(p) {
		at := offset + int64(n)
		start := at - at%BlockSize
		size := int(min(BlockSize, c.info.Size-start))
		switch {
		case at >= c.info.Size:
			return n, io.EOF
		case len(c.block) > 0 && c.offset == start:
			n += copy(p[n:], c.block[at-start:])
		case at == start && len(p)-n >= size:
			if err := c.readBlock(p[n:n+size], start); err != nil {
				return n, err
			}
			n += size
		default:
			if c.block == nil {
				c.block = make([]byte, 0, min(BlockSize, c.info.Size))
			}
			c.block = c.block[:0]
			if err := c.readBlock(c.block[:size], start); err != nil {
				return n, err
			}
			c.block, c.offset = c.block[:size], start
		}
	}
	return n, nil
}

func (c *Checked) readBlock(block []byte, start int64) error {
	if _, err := c.File.ReadAt(block, start); err != nil {
		return asDamage(err)
	}
	if i := start / BlockSize; updateCRC32C(c.sums.after(i), block) != c.sums.after(i+1) {
		return ErrDamaged
	}
	return nil
}
