package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// MaxInline is the size up to which content lives in the database, where it
// shares the transaction's one sync. Larger content gets a file.
const MaxInline = 128 << 10

// Content names a file's bytes. Its CRCs are set only when it was just staged,
// or came from Checksum.
type Content struct {
	blob.Info

	// inline holds small staged bytes until a transaction stores them.
	inline []byte
}

// Stage prepares data to become a file's content. It may write to disk, so it
// belongs before the transaction's first statement.
func (t *Tree) Stage(data []byte) (Content, error) {
	staged, err := t.StageAll([][]byte{data})
	return staged[0], err
}

// StageAll is Stage for many files, which are synced to disk together.
func (t *Tree) StageAll(files [][]byte) ([]Content, error) {
	staged := make([]Content, len(files))
	large := map[string]io.Reader{}
	for i, data := range files {
		if staged[i].Info = blob.InfoOf(data); len(data) > MaxInline {
			large[staged[i].Hash] = bytes.NewReader(data)
		} else {
			staged[i].inline = data
		}
	}
	return staged, t.blobs.Put(large)
}

// Parts holds the content of unfinished uploads.
func (t *Tree) Parts() blob.Parts { return t.blobs.Parts() }

// StagePart is Stage for a whole part, which info describes. A large part is
// neither read nor copied, and must never be written to again.
func (t *Tree) StagePart(part blob.Part, info blob.Info) (_ Content, err error) {
	content := Content{Info: info}
	if info.Size > MaxInline {
		return content, t.blobs.Adopt(part, info)
	}
	content.inline, err = part.Read(info.Size)
	return content, err
}

func (h *Home) storeContent(content Content) error {
	// Blobs are reclaimed under the write lock, so one that is there once this
	// statement has taken the lock stays.
	err := h.Tx.Exec("INSERT OR IGNORE INTO contents (hash, crc32c, crc32, data) VALUES (?, ?, ?, ?)",
		content.Hash, content.CRC32C, content.CRC32, content.inline)
	if err != nil || content.Size <= MaxInline {
		return err
	}
	if err = h.blobs.Check(content.Hash); errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Unavailable, "content_missing", "the content is no longer in the data folder").Hint("send it again")
	}
	return err
}

// Checksum returns the hash, size and CRCs of an item's or revision's content.
func (h *Home) Checksum(content Content) (blob.Info, error) {
	info, err := store.One(h.Tx, func(i *blob.Info) []any { return []any{&i.CRC32C, &i.CRC32} },
		"SELECT crc32c, crc32 FROM contents WHERE hash = ?", content.Hash)
	info.Hash, info.Size = content.Hash, content.Size
	return info, err
}

// Reader reads content. It stays valid after the transaction has ended.
type Reader interface {
	io.ReadSeekCloser
	io.ReaderAt
}

type inlineReader struct{ *bytes.Reader }

func (inlineReader) Close() error { return nil }

// Open opens the content of an item or revision that h has returned.
func (h *Home) Open(content Content) (Reader, error) {
	if content.Size > MaxInline {
		return h.blobs.Open(content.Hash)
	}
	data, err := h.Read(content, MaxInline)
	return inlineReader{bytes.NewReader(data)}, err
}

// Read returns content, or its first limit bytes. The caller must not change them.
func (h *Home) Read(content Content, limit int64) (data []byte, err error) {
	size := min(content.Size, limit)
	if content.Size > MaxInline {
		file, err := h.blobs.Open(content.Hash)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data = make([]byte, size)
		_, err = io.ReadFull(file, data)
		return data, err
	}
	if data = content.inline; data == nil {
		if data, err = store.Value[[]byte](h.Tx, "SELECT data FROM contents WHERE hash = ?", content.Hash); err != nil {
			return nil, err
		}
	}
	return data[:size], nil
}
