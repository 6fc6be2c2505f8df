package files

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/memory"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const signatureType, rangesType = "application/octet-stream", "application/zstd"

// deltaRoutes let a client move only the bytes that the other side lacks.
func deltaRoutes() []api.Route {
	return []api.Route{
		api.JSON(api.Op{ID: "find_content", Verb: "find-content", Method: http.MethodPost, Path: "/api/v1/files/find",
			Help:        "Ask which content your Home already has",
			Description: "It looks in the files, revisions and Trash that you can reach. The content of each SHA-256 is read, and left out if it is damaged."},
			findContent),
		api.Raw(api.Op{ID: "get_file_signature", Verb: "signature", Method: http.MethodGet, Path: "/api/v1/files/signature/{path}",
			Help:        "List the lengths and hashes of a file's chunks, to make a delta",
			Description: "Repr-Digest names the content that they describe."},
			api.Wire{Response: signatureType, Headers: []string{"Repr-Digest"}}, new(signatures).send),
		api.Raw(api.Op{ID: "download_file_ranges", Verb: "download-ranges", Method: http.MethodPost, Path: "/api/v1/files/ranges/{path}",
			Help: "Read many ranges of a file, joined and compressed with Zstandard"},
			api.Wire{Response: rangesType}, sendRanges),
	}
}

// Holdings lists content by its size or by its hash.
type Holdings struct {
	Sizes  []int64  `json:"sizes,omitempty" maxItems:"1000" doc:"Sizes in bytes, each over 1 MiB"`
	SHA256 []string `json:"sha256,omitempty" maxItems:"1000" doc:"SHA-256s, in lower-case hexadecimal"`
}

func findContent(c *api.Call, in *struct{ Body Holdings }) (held Holdings, _ error) {
	var items []tree.Item
	err := c.Home.Peek(func(home *tree.Home) error {
		for _, size := range in.Body.Sizes {
			if found, err := home.HoldsSize(size); err != nil {
				return err
			} else if found {
				held.Sizes = append(held.Sizes, size)
			}
		}
		for _, hash := range slices.Compact(slices.Sorted(slices.Values(in.Body.SHA256))) {
			if item, found, err := home.Holding(hash); err != nil {
				return err
			} else if found {
				items = append(items, item)
			}
		}
		return nil
	})
	for i := 0; i < len(items) && err == nil; i++ {
		c.Tx.Report("checking stored files", i, len(items))
		if err = c.Home.Check(items[i]); err == nil {
			held.SHA256 = append(held.SHA256, items[i].Content.Hash)
		} else if fault.Is(err, fault.Damaged) {
			err = nil
		}
	}
	return held, err
}

// openIntact opens a file, and refuses one that is still damaged before any reply begins.
func openIntact(x *api.Exchange, path api.ByPath) (api.Download, error) {
	file, err := ByVersion{ByPath: path}.open(x)
	if err != nil || !file.Damaged {
		return file, err
	}
	if err := file.Reader.Check(); err != nil {
		return file, errors.Join(err, file.Reader.Close())
	}
	return file, nil
}

func (s *signatures) send(x *api.Exchange, in *struct {
	api.ByPath
	ChunkSize int `query:"chunk_size" minimum:"512" maximum:"4194304" doc:"The average chunk's bytes. The default, near the square root of the file's size, is also the least"`
}) error {
	file, err := openIntact(x, in.ByPath)
	if err != nil {
		return err
	}
	defer file.Reader.Close()
	least := delta.AverageFor(file.Size)
	average := cmp.Or(in.ChunkSize, least)
	if average < least {
		return fault.Invalidf("chunk_size must be at least %d for the %d bytes of %q", least, file.Size, file.Path)
	}
	release, err := memory.Buffer(x.Request.Context(), int64(5*average+1<<20)+bytesPerChunk*file.Size/int64(average))
	if err != nil {
		return err
	}
	defer release()
	x.Writer.Header().Set("Repr-Digest", file.Reader.Info.ReprDigest())
	w := &flushingWriter{w: x.Attachment("signature", signatureType), flushed: time.Now()}
	var record []byte
	return s.sign(file, average, func(chunk delta.Chunk) error {
		record = chunk.Append(record[:0])
		_, err := w.Write(record)
		return err
	})
}

// flushingWriter keeps a client from timing out on a reply that takes much reading for
// each of its bytes.
type flushingWriter struct {
	w       *api.Attachment
	flushed time.Time
}

func (f *flushingWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if time.Since(f.flushed) > time.Second/2 {
		f.flushed = time.Now()
		_ = http.NewResponseController(f.w.ResponseWriter).Flush() // The next write reports a failure.
	}
	return n, err
}

// ByteRange is a part of a file.
type ByteRange struct {
	Offset int64 `json:"offset" minimum:"0"`
	Length int64 `json:"length" minimum:"1"`
}

func sendRanges(x *api.Exchange, in *struct {
	api.ByPath
	Body struct {
		SHA256 string      `json:"sha256,omitempty" doc:"Refuse with source_changed unless this is the file's SHA-256"`
		Ranges []ByteRange `json:"ranges" minItems:"1" maxItems:"10000" doc:"In order, without overlaps" example:"[{\"offset\":0,\"length\":1}]"`
	}
}) error {
	file, err := openIntact(x, in.ByPath)
	if err != nil {
		return err
	}
	defer file.Reader.Close()
	if want := in.Body.SHA256; want != "" && want != file.SHA256 {
		return fault.New(fault.Conflict, "source_changed", "%q has other content by now", file.Path).Hint("read its signature again")
	}
	var parts []*io.SectionReader
	var end int64
	for _, r := range in.Body.Ranges {
		if r.Offset < end || r.Length > file.Size-r.Offset {
			return fault.Invalidf("the ranges must be in order, not overlap, and lie within the %d bytes of %q", file.Size, file.Path)
		}
		parts, end = append(parts, io.NewSectionReader(file.Reader, r.Offset, r.Length)), r.Offset+r.Length
	}
	const compressorBytes = 3 << 20
	release, err := memory.Buffer(x.Request.Context(), compressorBytes)
	if err != nil {
		return err
	}
	defer release()
	compressor := delta.NewCompressor(&flushingWriter{w: x.Attachment("ranges.zst", rangesType), flushed: time.Now()})
	if _, err := io.Copy(compressor, delta.Join(parts...)); err != nil {
		return err
	}
	return compressor.Close()
}
