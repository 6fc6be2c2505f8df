package zipped

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"strconv"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// ContentType is that of every archive.
const ContentType = "application/zip"

// Serve replies with up to limit bytes of the archive from offset, or with all
// the rest when limit is zero. ETag and Repr-Digest describe the whole archive.
func (a *Archive) Serve(x *api.Exchange, offset, limit int64) error {
	whole, err := a.summarize()
	if err != nil {
		return err
	}
	if offset > whole.size {
		return fault.Invalidf("the offset %d is past the end of the ZIP, which has %d bytes", offset, whole.size).
			Hint("add each reply's decoded length to the offset, not the length of its base64")
	}
	length := whole.size - offset
	if limit > 0 {
		length = min(length, limit)
	}
	header := x.Writer.Header()
	header.Set("Content-Length", strconv.FormatInt(length, 10))
	header.Set("ETag", a.Revision())
	header.Set("Repr-Digest", "crc32c=:"+base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, whole.crc32c))+":")

	out := bufio.NewWriterSize(x.Attachment(a.name, ContentType), 64<<10)
	err = a.write(out, offset, offset+length, func(e *entry) (reader io.ReadSeekCloser, err error) {
		if err := x.Request.Context().Err(); err != nil {
			return nil, err
		}
		err = x.Snapshot(func(c *api.Call) error {
			reader, err = c.Home.Home(c.Tx, a.reach).Open(tree.Item{Path: tree.Path(path.Join(string(a.base), e.name)), Content: e.content})
			return err
		})
		return reader, err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// write writes the archive's bytes from start up to end.
func (a *Archive) write(out io.Writer, start, end int64, open func(*entry) (io.ReadSeekCloser, error)) error {
	w := &window{out: out, start: start, end: end}
	err := a.layOut(w, func(e *entry) error {
		from, length := w.advance(e.content.Size)
		if length == 0 {
			return nil
		}
		reader, err := open(e)
		if err != nil {
			return err
		}
		defer reader.Close()
		if _, err := reader.Seek(from, io.SeekStart); err != nil {
			return err
		}
		_, err = io.CopyN(out, reader, length)
		return err
	})
	if errors.Is(err, errWindowEnd) {
		return nil
	}
	return err
}

var errWindowEnd = errors.New("the window has ended")

// window passes on the part of a stream that lies from start up to end.
type window struct {
	out        io.Writer
	start, end int64
	at         int64
}

// advance moves over the next n bytes, and returns the part of them to pass on.
func (w *window) advance(n int64) (from, length int64) {
	from = min(max(w.start-w.at, 0), n)
	to := min(max(w.end-w.at, 0), n)
	w.at += n
	return from, to - from
}

func (w *window) Write(p []byte) (int, error) {
	if w.at >= w.end {
		return 0, errWindowEnd
	}
	from, length := w.advance(int64(len(p)))
	_, err := w.out.Write(p[from : from+length])
	return len(p), err
}
