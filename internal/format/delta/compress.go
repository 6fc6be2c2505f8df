package delta

import (
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// window keeps a compressor or decompressor to a few MiB of memory.
const window = 1 << 20

// The constructors below fail only for invalid options, and these options are constant.

func newEncoder(w io.Writer, concurrency int) *zstd.Encoder {
	encoder, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(concurrency), zstd.WithLowerEncoderMem(true))
	return encoder
}

var (
	sharedEncoder = sync.OnceValue(func() *zstd.Encoder { return newEncoder(nil, 2) })
	sharedDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// Compress appends src to dst as one Zstandard frame. It is safe for concurrent use.
func Compress(dst, src []byte) []byte { return sharedEncoder().EncodeAll(src, dst) }

// Decompress reverses Compress. It allocates limit bytes, and fails if they are too few.
func Decompress(src []byte, limit int) ([]byte, error) {
	return sharedDecoder().DecodeAll(src, make([]byte, 0, limit))
}

// NewCompressor returns a writer that compresses to w, and must be closed.
func NewCompressor(w io.Writer) io.WriteCloser { return newEncoder(w, 1) }

// NewDecompressor reads what Compress or a compressor wrote. It refuses a stream that
// needs more memory than those do.
func NewDecompressor(r io.Reader) io.ReadCloser {
	decoder, _ := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	return decoder.IOReadCloser()
}
