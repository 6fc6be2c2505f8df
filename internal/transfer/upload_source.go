package transfer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
	"github.com/calternal/calternal/internal/failure"
)

// sourceReadings is how often a file that changes is read before giving up.
const sourceReadings = 3

var errFileChanging = errors.New("it keeps changing while it is read")

// sourceFile is an open local file that can detect whether it has been written to.
type sourceFile struct {
	*os.File
	info   fs.FileInfo
	opened stamp.Stamp
}

func openSource(path string) (*sourceFile, error) {
	// A file may have become a named pipe since it was planned, and must not block.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, unreadableSource(err)
	}
	s := &sourceFile{File: file}
	if s.opened, err = stamp.Of(file); err == nil {
		s.info, err = file.Stat()
	}
	if err == nil {
		err = checkRegular(s.info.Mode())
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return s, nil
}

// steady returns an error if the file has changed since it was opened.
func (s *sourceFile) steady() error {
	now, err := stamp.Of(s.File)
	if err != nil {
		return unreadableSource(err)
	}
	if now != s.opened {
		return fileChanging()
	}
	return nil
}

// hash sets the item's SHA256 to that of its file as it is now.
func (item *Upload) hash(ctx context.Context) error {
	source, err := openSource(item.Local)
	if err != nil {
		return err
	}
	defer source.Close()
	if source.info.Size() != item.Size {
		return fileChanging()
	}
	return item.hashFrom(ctx, source)
}

// hashFrom reads the file unless it has not been written to since it was last hashed. A
// write that its times miss is safe: the server refuses a delta with the wrong hash, and
// content that is named by its hash is a state that the file did have.
func (item *Upload) hashFrom(ctx context.Context, source *sourceFile) error {
	item.modified = source.info.ModTime()
	if item.SHA256 != "" && source.opened.Changed < item.HashedAt.UnixNano() {
		return nil
	}
	began, digest, size := time.Now(), sha256.New(), source.info.Size()
	_, err := io.CopyBuffer(digest, newChunkReader(ctx, source, size), make([]byte, min(size+1, 128<<10)))
	if err := cmp.Or(err, source.steady()); err != nil {
		return err
	}
	item.SHA256, item.HashedAt = hex.EncodeToString(digest.Sum(nil)), began
	return nil
}

// readFailure explains the failure to read all of a source.
func readFailure(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fileChanging()
	}
	return unreadableSource(err)
}

func fileChanging() error {
	return failure.New(failure.Failed, "%w", errFileChanging).WithHint("upload it when nothing is writing to it")
}

func checkRegular(mode fs.FileMode) error {
	switch {
	case mode.IsRegular():
		return nil
	case mode&fs.ModeSymlink != 0:
		return failure.New(failure.InvalidInput, "it is a symbolic link, which is not followed").
			WithHint("to upload what it points to, name the link itself as LOCAL")
	}
	return failure.New(failure.InvalidInput, "it is not a regular file").WithHint("a Home holds only files and folders")
}

func unreadableSource(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return failure.New(failure.NotFound, "%w", err).WithHint("check the local path")
	}
	return failure.New(failure.Failed, "%w", err).WithHint("check that you can read it")
}

// chunkReader reads a range of a source and extends a CRC32C as it goes, while the
// bytes are still in the processor's cache. net/http may keep reading a body after the
// reply has come, so finish makes later reads fail.
type chunkReader struct {
	ctx      context.Context
	source   io.ReaderAt
	end      int64
	progress func(int64)

	mu     sync.Mutex
	offset int64
	crc    uint32
	err    error
}

// newChunkReader reads the first size bytes of source, until ctx ends.
func newChunkReader(ctx context.Context, source io.ReaderAt, size int64) *chunkReader {
	return &chunkReader{ctx: ctx, source: source, end: size, progress: func(int64) {}}
}

func (r *chunkReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err != nil {
		return 0, r.err
	}
	if r.offset == r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	if n, err := r.source.ReadAt(p, r.offset); n < len(p) {
		r.err = readFailure(err)
		return 0, r.err
	}
	r.offset += int64(len(p))
	r.crc = crc32.Update(r.crc, crc32.MakeTable(crc32.Castagnoli), p)
	r.progress(r.offset)
	return len(p), nil
}

// finish returns the CRC32C of what was read, or the source's own failure.
func (r *chunkReader) finish() (uint32, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.err
	r.err = fs.ErrClosed
	return r.crc, err
}

// extendCRC extends crc over the bytes of source from offset to end.
func extendCRC(ctx context.Context, crc uint32, source io.ReaderAt, offset, end int64) (uint32, error) {
	r := &chunkReader{ctx: ctx, source: source, offset: offset, end: end, crc: crc, progress: func(int64) {}}
	buffer := make([]byte, min(end-offset, 128<<10))
	for {
		if _, err := r.Read(buffer); err != nil {
			return r.finish()
		}
	}
}
