package transfer

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// maxFetches is how often a file may change or fail its checksum before its download
// fails.
const maxFetches = 3

var (
	errSourceChanged = errors.New("changed on the server during the download")
	errDamaged       = errors.New("does not match its checksum")
)

// fetch downloads one file to a writer, over any number of requests.
type fetch struct {
	client *Client
	file   File
	out    io.Writer
	// rewind empties out. It is nil for a pipe, which cannot take bytes back.
	rewind func() error

	// offset bytes have been written, and crc is their CRC32C.
	offset int64
	crc    uint32
	// furthest is the highest offset reached, so that refetching the start does not count
	// as progress.
	furthest int64
	// noRanges is set once a reply has held another range than we asked for.
	noRanges bool
}

// run returns once out holds the whole file, verified.
func (f *fetch) run(ctx context.Context) error {
	for start := 1; ; start++ {
		err := f.client.persist(ctx, func(moved func()) error { return f.attempt(ctx, moved) })
		changed := errors.Is(err, errSourceChanged)
		if !changed && !errors.Is(err, errDamaged) || f.rewind == nil && f.offset > 0 {
			return err
		}
		if changed {
			now, err := f.client.Stat(ctx, f.file.Path)
			if err != nil {
				return err
			}
			f.client.Observer.Expect(now.Size - f.file.Size)
			f.file = now
		}
		if err := f.restart(); err != nil {
			return err
		}
		if start == maxFetches {
			return err
		}
	}
}

func (f *fetch) restart() error {
	f.client.Observer.Advance(-f.offset)
	f.offset, f.crc = 0, 0
	if f.rewind == nil {
		return nil
	}
	return f.rewind()
}

func (f *fetch) count(data []byte) {
	f.crc = crc32.Update(f.crc, crc32.MakeTable(crc32.Castagnoli), data)
	f.offset += int64(len(data))
	f.client.Observer.Advance(int64(len(data)))
}

func (f *fetch) attempt(ctx context.Context, moved func()) error {
	values := registry.Values{"path": f.file.Path}
	if f.offset > 0 && !f.noRanges {
		values["Range"], values["If-Range"] = fmt.Sprintf("bytes=%d-", f.offset), f.file.ETag
	}
	response, err := f.client.Session.Open(ctx, "download_file", values, nil, 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	sha, crc := digestOf(response.Header, "sha-256"), digestOf(response.Header, "crc32c")
	if sha == nil || len(crc) != crc32.Size {
		return failure.New(failure.Failed, "the reply for %q has no checksum", f.file.Path).
			WithHint("a proxy may be answering in the API's place, or dropping the Repr-Digest header")
	}
	if hex.EncodeToString(sha) != f.file.SHA256 {
		return failure.New(failure.Conflict, "%q %w", f.file.Path, errSourceChanged).WithHint("try again once it has stopped changing")
	}
	if err := f.align(response); err != nil {
		return err
	}
	f.furthest = max(f.furthest, f.offset)
	err = readAhead(ctx, response.Body, f.file.Size-f.offset, func(data []byte) error {
		if _, err := f.out.Write(data); err != nil {
			return err
		}
		if f.count(data); f.offset > f.furthest {
			moved()
			f.furthest = f.offset
		}
		return nil
	})
	if err == nil && f.crc != binary.BigEndian.Uint32(crc) {
		return failure.New(failure.Failed, "what arrived of %q %w", f.file.Path, errDamaged).
			WithHint("try again; if it fails again, the link or the server's copy is damaged")
	}
	return err
}

// align positions the reply and out so that the reply's next byte is the next one that
// out needs.
func (f *fetch) align(response *http.Response) error {
	etag := response.Header.Get("ETag")
	if response.StatusCode == http.StatusPartialContent {
		if etag == f.file.ETag && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", f.offset)) {
			return nil
		}
		f.noRanges = true
		return failure.New(failure.Failed, "the reply holds another part of %q than was asked for: %w", f.file.Path, errAgain)
	}
	f.file.ETag = etag
	switch {
	case f.offset == 0:
		return nil
	case f.rewind != nil:
		return f.restart()
	}
	// The digest has shown that this is the content which the pipe began with.
	_, err := io.CopyN(io.Discard, response.Body, f.offset)
	return endedEarly(err)
}

// digestOf returns one algorithm's value from Repr-Digest, or nil.
func digestOf(header http.Header, algorithm string) []byte {
	for member := range strings.SplitSeq(strings.Join(header.Values("Repr-Digest"), ","), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(member), algorithm+"=:"); ok {
			if sum, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(value, ":")); err == nil {
				return sum
			}
		}
	}
	return nil
}
