package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
)

// Saved describes a reply that was written whole.
type Saved struct {
	Bytes int64
	// Header is that of the version that was written.
	Header http.Header
}

// replyCopy copies the reply of any action to a writer. Where the server names the
// version that it sends, the copy goes on after a cut, and never joins two versions.
type replyCopy struct {
	client *Client
	stream *invoke.Stream
	out    io.Writer
	// rewind empties out. It is nil for a pipe, which cannot take bytes back.
	rewind func() error

	// header and size describe the version that is being copied. size is -1 if unknown.
	header           http.Header
	size             int64
	offset, furthest int64
	restarts         int
	// sum is the checksum of the bytes so far, and want the server's. Both may be nil.
	sum  hash.Hash
	want []byte
	// noRanges is set once a request for the rest has got something else.
	noRanges bool
}

// CopyReply writes a reply to a pipe. It needs only c.Patience and c.Observer.
func (c *Client) CopyReply(ctx context.Context, stream *invoke.Stream, out io.Writer) (Saved, error) {
	r := &replyCopy{client: c, stream: stream, out: out}
	r.adopt(stream.Response)
	return r.run(ctx, stream.Response)
}

// SaveReply writes a reply to a private file, whole or not at all. What has arrived
// of one that can be resumed stays beside it for the next run.
func (c *Client) SaveReply(ctx context.Context, stream *invoke.Stream, local string, replace bool) (saved Saved, err error) {
	present, err := presentFile(local)
	if err != nil {
		return saved, err
	}
	if present != nil && !replace {
		return saved, errReplaceRefused(local)
	}
	to, err := openDestination(local, present)
	if err != nil {
		return saved, err
	}
	defer to.Root.Close()
	p, err := openPartial(to)
	if err != nil {
		return saved, err
	}
	r := &replyCopy{client: c, stream: stream, out: p}
	defer func() {
		if err != nil && (r.validator() == "" || errors.Is(err, errDamaged)) {
			_ = p.Truncate(0) // The first error is the one to report.
		}
		err = errors.Join(err, p.Close())
	}()
	_ = p.file.Chmod(0o600) // Some file systems have no modes.
	r.rewind = func() error { return p.Restart(r.tag()) }
	r.adopt(stream.Response)
	first := stream.Response
	if r.validator() != "" && p.Tag == r.tag() && p.Size > 0 && (r.size < 0 || p.Size < r.size) {
		stream.Close()
		first, err = nil, r.resume(p)
	} else {
		err = r.rewind()
	}
	if err == nil {
		saved, err = r.run(ctx, first)
	}
	if err != nil {
		return saved, err
	}
	return saved, p.Commit(time.Time{})
}

// adopt starts on the version that a reply holds.
func (r *replyCopy) adopt(response *http.Response) {
	r.client.Observer.Advance(-r.offset)
	r.client.Observer.Expect(max(response.ContentLength, 0) - max(r.size, 0))
	r.header, r.size, r.offset, r.sum = response.Header, response.ContentLength, 0, nil
	if !r.stream.CanRepeat() {
		return
	}
	if r.want = digestOf(r.header, "crc32c"); r.want != nil {
		r.sum = crc32.New(crc32.MakeTable(crc32.Castagnoli))
	} else if r.want = digestOf(r.header, "sha-256"); r.want != nil {
		r.sum = sha256.New()
	}
}

// resume takes over the bytes of an earlier run.
func (r *replyCopy) resume(p *partial) (err error) {
	r.offset, r.furthest = p.Size, p.Size
	r.client.Observer.Advance(p.Size)
	if r.sum != nil {
		_, err = io.Copy(r.sum, p.Arrived())
	}
	return err
}

// validator is what If-Range takes for the version, or "" if it cannot be resumed.
func (r *replyCopy) validator() string {
	if !r.stream.CanRepeat() {
		return ""
	}
	return validatorOf(r.header)
}

// validatorOf follows RFC 9110: a weak ETag does not name exact bytes, nor does a
// time within the second in which the reply was made.
func validatorOf(header http.Header) string {
	if etag := header.Get("ETag"); etag != "" && !strings.HasPrefix(etag, "W/") {
		return etag
	}
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if sent, _ := http.ParseTime(header.Get("Date")); err == nil && sent.After(modified) {
		return header.Get("Last-Modified")
	}
	return ""
}

// tag is hashed, because the address may hold a secret.
func (r *replyCopy) tag() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, r.stream.Source(), r.validator(), r.size, r.header.Get("Content-Type"))))
}

// run copies from the open response, if there is one, and then asks for what is left.
func (r *replyCopy) run(ctx context.Context, response *http.Response) (Saved, error) {
	var final error
	err := r.client.persist(ctx, func(moved func()) (err error) {
		if response == nil {
			response, err = r.reopen(ctx) //nolint:bodyclose // It is closed below.
		}
		if err == nil {
			err = r.copy(response.Body, moved)
			_ = response.Body.Close()
		}
		if response = nil; r.validator() == "" {
			final, err = err, nil
		}
		return err
	})
	if err = cmp.Or(final, err); err == nil && r.sum != nil && !bytes.Equal(r.sum.Sum(nil), r.want) {
		err = failure.New(failure.Failed, "what arrived %w", errDamaged).WithHint("try again; if it fails again, the link or the server's copy is damaged")
	}
	return Saved{Bytes: r.offset, Header: r.header}, err
}

func (r *replyCopy) copy(body io.Reader, moved func()) error {
	buffer := make([]byte, readAheadSize)
	for {
		n, err := body.Read(buffer)
		if _, err := r.out.Write(buffer[:n]); err != nil {
			return err
		}
		if r.sum != nil {
			r.sum.Write(buffer[:n])
		}
		r.client.Observer.Advance(int64(n))
		if r.offset += int64(n); r.offset > r.furthest {
			r.furthest = r.offset
			moved()
		}
		if err == io.EOF && r.offset >= r.size {
			return nil
		} else if err != nil {
			return endedEarly(err)
		}
	}
}

// reopen returns a response whose next byte is the next one that out needs.
func (r *replyCopy) reopen(ctx context.Context) (*http.Response, error) {
	header := http.Header{}
	if r.offset > 0 && !r.noRanges {
		header.Set("Range", fmt.Sprintf("bytes=%d-", r.offset))
		header.Set("If-Range", r.validator())
	}
	response, err := r.stream.Repeat(ctx, header)
	if err == nil {
		if err = r.align(response); err == nil {
			return response, nil
		}
		_ = response.Body.Close()
	}
	if reply := failure.From(err).HTTP; reply != nil && reply.Status == http.StatusRequestedRangeNotSatisfiable && !r.noRanges {
		r.noRanges, err = true, errAgain
	}
	return nil, err
}

func (r *replyCopy) align(response *http.Response) error {
	// A server may honour Range and ignore If-Range, so the version is compared here too.
	same := validatorOf(response.Header) == r.validator()
	if response.StatusCode == http.StatusPartialContent && !r.noRanges {
		var first, last, size int64
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
		// A 206 must repeat the ETag, but need not repeat Last-Modified.
		same = same || r.header.Get("ETag")+response.Header.Get("ETag")+response.Header.Get("Last-Modified") == ""
		if same && err == nil && first == r.offset && (size == r.size || r.size < 0) {
			r.size = size
			return nil
		}
		r.noRanges = true
		return failure.New(failure.Failed, "the reply holds another part than was asked for: %w", errAgain)
	}
	if response.StatusCode != http.StatusOK {
		return failure.New(failure.Failed, "the server answered %d in place of the rest of its reply", response.StatusCode).WithHint("try again")
	}
	if same && response.ContentLength == r.size && r.rewind == nil {
		_, err := io.CopyN(io.Discard, response.Body, r.offset)
		return endedEarly(err)
	}
	if !same {
		r.restarts++
	}
	if r.rewind == nil && r.offset > 0 || r.restarts == maxFetches {
		return failure.New(failure.Conflict, "the content %w", errSourceChanged).WithHint("try again once it has stopped changing")
	}
	if r.adopt(response); r.rewind == nil {
		return nil
	}
	return r.rewind()
}
