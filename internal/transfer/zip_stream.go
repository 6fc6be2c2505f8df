package transfer

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"io"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

var errZipDamaged = errors.New("the ZIP arrived damaged")

func damagedZip(cause error) error {
	return failure.New(failure.Failed, "%w: %w", errZipDamaged, cause).
		WithHint("try again; if it persists, check the server's disk and any proxy on the way")
}

// zipStream reads one revision of a ZIP, over as many requests as that takes.
type zipStream struct {
	*Client
	paths []string
	// begin, if set, is called with the revision before the first byte is written.
	begin func(revision string) error

	// These describe the whole ZIP, as the server announced it.
	revision string
	size     int64
	want     uint32
	// offset bytes have arrived, and sum is their CRC-32C.
	offset int64
	sum    hash.Hash32
	// wholeOnly is set once the server has refused to go on from an offset.
	wholeOnly bool
	// These are the totals that the Observer has been given.
	expected, counted int64
}

func (c *Client) newZipStream(remotes []string) *zipStream {
	z := &zipStream{Client: c, sum: crc32.New(crc32.MakeTable(crc32.Castagnoli))}
	for _, remote := range remotes {
		z.paths = append(z.paths, cmp.Or(remote, "/"))
	}
	return z
}

// rewind forgets all that has arrived.
func (z *zipStream) rewind() {
	z.Observer.Advance(-z.counted)
	z.sum.Reset()
	z.offset, z.counted = 0, 0
}

// open returns the ZIP's bytes from the offset on.
func (z *zipStream) open(ctx context.Context) (io.ReadCloser, error) {
	values := registry.Values{"paths": z.paths}
	var from int64
	if z.offset > 0 {
		values["revision"] = z.revision
		if !z.wholeOnly {
			from, values["offset"] = z.offset, z.offset
		}
	}
	response, err := z.Session.Open(ctx, "download_zip", values, nil, 0)
	if from > 0 && RefusalCode(err) == "selection_too_large" {
		// A revision is always the same bytes, so what has arrived still counts.
		z.wholeOnly = true
		return z.open(ctx)
	} else if err != nil {
		return nil, err
	}
	revision := response.Header.Get("ETag")
	want := digestOf(response.Header, "crc32c")
	switch {
	case len(want) != crc32.Size || revision == "" || response.ContentLength < 0 || z.offset > 0 && revision != z.revision:
		err = failure.New(failure.Failed, "the reply is not the ZIP that was asked for, or lacks its ETag, Content-Length or Repr-Digest").
			WithHint("check that any proxy on the way passes the reply on unchanged")
	case from+response.ContentLength < z.offset:
		err = damagedZip(errors.New("more has arrived than it holds"))
	default:
		z.revision, z.size, z.want = revision, from+response.ContentLength, binary.BigEndian.Uint32(want)
		_, err = io.CopyN(io.Discard, response.Body, z.offset-from)
		err = endedEarly(err)
	}
	if err != nil {
		_ = response.Body.Close() // the first failure is the one to report
		return nil, err
	}
	return response.Body, nil
}

// fetch writes the rest of the ZIP to out, and checks the whole of it.
func (z *zipStream) fetch(ctx context.Context, out io.Writer) error {
	err := z.persist(ctx, func(moved func()) error {
		body, err := z.open(ctx)
		if err != nil {
			return err
		}
		defer body.Close()
		if z.offset == 0 && z.begin != nil {
			if err := z.begin(z.revision); err != nil {
				return err
			}
		}
		expected := z.counted + z.size - z.offset
		z.Observer.Expect(expected - z.expected)
		z.expected = expected
		return readAhead(ctx, body, z.size-z.offset, func(data []byte) error {
			if _, err := out.Write(data); err != nil {
				return err
			}
			z.sum.Write(data)
			z.offset += int64(len(data))
			z.counted += int64(len(data))
			z.Observer.Advance(int64(len(data)))
			moved()
			return nil
		})
	})
	switch {
	case z.wholeOnly && passing(err):
		return failure.From(err).WithHint("a ZIP of so many entries must be sent from its start after each cut; " +
			"select less, or use 'calternal get -r'")
	case err == nil && z.sum.Sum32() != z.want:
		return damagedZip(errors.New("its checksum is not the server's"))
	}
	return err
}
