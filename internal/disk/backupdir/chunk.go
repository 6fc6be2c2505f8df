package backupdir

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// maxChunk bounds what a damaged file can make a reader allocate. Only the list of a
// file of some terabytes comes near it.
const maxChunk = 256 << 20

// ErrDamaged is returned for what a folder has lost, or cannot read back as it was written.
var ErrDamaged = errors.New("is missing or damaged")

// ID is the SHA-256 of a chunk or a file.
type ID [sha256.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reverses MarshalText.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != 2*len(id) {
		return fmt.Errorf("%.80q is not a SHA-256", text)
	}
	_, err := hex.Decode(id[:], text)
	return err
}

func (f *Folder) chunkName(id ID) string {
	name := f.nameOf(id)
	return chunksDir + "/" + name[:2] + "/" + name
}

// encode turns compressed bytes into the bytes of a file.
func (f *Folder) encode(compressed []byte) ([]byte, error) {
	if f.key == nil {
		return compressed, nil
	}
	return encrypt(compressed, f.key.identity.Recipient())
}

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxChunk)) // the options are constant
	return decoder
})

// chunkReader reuses its buffers, so what it returns is valid until its next call.
type chunkReader struct {
	*Folder
	stored, compressed, plain []byte
}

// decode returns the content of a file, if that has the hash id.
func (r *chunkReader) decode(id ID, stored []byte) (_ []byte, err error) {
	if r.key != nil {
		r.compressed, err = decrypt(r.compressed, stored, r.key.identity)
		stored = r.compressed
	}
	if err == nil {
		r.plain, err = decompressor().DecodeAll(stored, r.plain[:0])
	}
	if err != nil || sha256.Sum256(r.plain) != id {
		return nil, ErrDamaged
	}
	return r.plain, nil
}

func (r *chunkReader) read(id ID) (data []byte, err error) {
	name := r.chunkName(id)
	file, err := os.Open(r.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err == nil {
		defer file.Close()
		if r.stored, err = readInto(r.stored, file); err == nil {
			data, err = r.decode(id, r.stored)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", r.path(name), ErrDamaged)
	}
	return data, nil
}

// joined reads chunks one after another.
type joined struct {
	ctx    context.Context
	chunks chunkReader
	next   []ID
	left   []byte
}

func (j *joined) Read(p []byte) (n int, err error) {
	for len(j.left) == 0 {
		if len(j.next) == 0 {
			return 0, io.EOF
		}
		if err := j.ctx.Err(); err != nil {
			return 0, err
		}
		if j.left, err = j.chunks.read(j.next[0]); err != nil {
			return 0, err
		}
		j.next = j.next[1:]
	}
	n = copy(p, j.left)
	j.left = j.left[n:]
	return n, nil
}

// Join returns the bytes of chunks, and fails with ErrDamaged before any that are wrong.
func (f *Folder) Join(ctx context.Context, chunks []ID) io.Reader {
	return &joined{ctx: ctx, chunks: chunkReader{Folder: f}, next: chunks}
}

// idsIn lists the IDs that name the files of dir.
func (f *Folder) idsIn(dir string) (ids []ID, err error) {
	names, err := f.names(dir)
	for _, name := range names {
		if id, ok := f.idOf(name); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// chunkSet holds true for each chunk in a folder, and false for one that is known to be damaged.
type chunkSet map[ID]bool

func (held chunkSet) hasAll(ids []ID) bool {
	for _, id := range ids {
		if !held[id] {
			return false
		}
	}
	return true
}

func (f *Folder) listChunks() (chunkSet, error) {
	shards, err := f.shards()
	if err != nil {
		return nil, err
	}
	held := chunkSet{}
	for _, dir := range append(shards, damagedDir) {
		ids, err := f.idsIn(dir)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			held[id] = dir != damagedDir
		}
	}
	return held, nil
}

func (f *Folder) shards() (dirs []string, err error) {
	names, err := f.names(chunksDir)
	for _, name := range names {
		if len(name) == 2 {
			dirs = append(dirs, chunksDir+"/"+name)
		}
	}
	return dirs, err
}

// damageMark names the empty file that says a chunk is damaged. The chunk itself stays as
// it is, or a program that mirrors the folder would remove its good copy elsewhere.
func (f *Folder) damageMark(id ID) string { return damagedDir + "/" + f.nameOf(id) }

func (f *Folder) remove(name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
