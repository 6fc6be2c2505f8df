package transfer

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// finalChunkBytes is the size of a file's last chunk. That chunk is read twice, to
	// give it its own checksum, and is sent only once all before it is verified.
	finalChunkBytes = 64 << 10
	// unknownLength is a pipe's length until it ends.
	unknownLength = -1
	// statusChecksumMismatch is tus's own status.
	statusChecksumMismatch = 460
)

// errUploadLost marks an upload that cannot go on, though a new one may succeed.
var errUploadLost = errors.New("the upload cannot go on")

// tusUpload is one upload on the server.
type tusUpload struct {
	*uploader
	item  Upload
	id    string
	delta deltaUpload
	// resumed is set when an earlier run began the upload, perhaps with another
	// precondition.
	resumed bool

	// Both sides agree on the first offset bytes, whose CRC32C is crc.
	offset int64
	crc    uint32
	// stale is set while the server's offset may differ from ours, and must be queried.
	stale bool
	// unanswered is the size of the last request, if no reply to it came.
	unanswered int64
	// finalSent is set once a request that can complete the upload has been sent.
	finalSent bool
	done      bool
	etag      string // of the stored file
	counted   int64  // the bytes that the Observer has been told of
}

// tusSpan is the part of a source that can be read now: all of a file, or one block of
// a pipe. Its offsets count from the start of the source.
type tusSpan struct {
	io.ReaderAt
	end int64
	// last is set when end is the end of the source.
	last bool
	// steady checks that a file has not changed. It is nil for a pipe, which cannot be
	// read again, so each of a pipe's chunks carries a checksum.
	steady func() error
}

func (t *tusUpload) count(offset int64) {
	t.Observer.Advance(offset - t.counted)
	t.counted = offset
}

// request sends one tus request and returns the reply's headers.
func (t *tusUpload) request(ctx context.Context, action string, values registry.Values, body io.Reader, length int64) (http.Header, error) {
	values["Tus-Resumable"] = "1.0.0"
	response, err := t.Session.Open(ctx, action, values, body, length)
	if err != nil {
		return nil, err
	}
	return response.Header, response.Body.Close()
}

// create begins an upload. It sends no content, so one whose reply is lost
// changes nothing in the Home, and expires by itself.
func (t *tusUpload) create(ctx context.Context, length int64, modified time.Time) error {
	pair := func(key, value string) string { return key + " " + base64.StdEncoding.EncodeToString([]byte(value)) }
	metadata := []string{pair("path", t.item.Remote)}
	if d := t.delta; d != (deltaUpload{}) {
		// Without the key path, a server that predates deltas can never store one as the file.
		metadata = []string{pair("patch", t.item.Remote), pair("base", d.base), pair("sha256", d.result), pair("size", strconv.FormatInt(d.size, 10))}
	}
	if t.item.Replaces != "" {
		metadata = append(metadata, pair("if_match", t.item.Replaces))
	}
	if t.item.unrelated {
		metadata = append(metadata, pair("unrelated", "1"))
	}
	values := registry.Values{}
	if length == unknownLength {
		values["Upload-Defer-Length"] = "1"
	} else {
		values["Upload-Length"] = strconv.FormatInt(length, 10)
		metadata = append(metadata, pair("modified_at", modified.UTC().Format(time.RFC3339Nano)))
	}
	values["Upload-Metadata"] = strings.Join(metadata, ",")
	return t.classify(t.persist(ctx, func(func()) error {
		header, err := t.request(ctx, "create_upload", values, nil, 0)
		if err == nil {
			t.id, err = uploadID(header.Get("Location"))
		}
		return err
	}))
}

// uploadID takes the ID from a Location and ignores the rest, which a proxy
// often gets wrong, and which must never decide where a token and data go.
func uploadID(location string) (string, error) {
	if address, err := url.Parse(location); err == nil {
		if _, id := path.Split(address.Path); id != "" && id != "." && id != ".." && id != "uploads" {
			return id, nil
		}
	}
	return "", failure.New(failure.Failed, "the server's reply does not name the new upload").
		WithHint("check that a proxy in front of the server passes on the Location and forwarded headers")
}

// send uploads a span, and retries temporary failures.
func (t *tusUpload) send(ctx context.Context, span tusSpan) error {
	return t.classify(t.persist(ctx, func(moved func()) error {
		for {
			before := t.offset
			var err error
			switch {
			case t.stale:
				err = t.catchUp(ctx, span)
			case t.done || t.offset == span.end && !span.last:
				return nil
			default:
				err = t.patch(ctx, span)
			}
			if t.offset > before {
				moved()
			}
			if err != nil {
				return err
			}
		}
	}))
}

// patch sends the next chunk.
func (t *tusUpload) patch(ctx context.Context, span tusSpan) error {
	limit := t.sizer.limit()
	n := min(limit, span.end-t.offset)
	if beforeFinal := span.end - t.offset - min(finalChunkBytes, limit); span.steady != nil && beforeFinal > 0 {
		n = min(n, beforeFinal)
	}
	end := t.offset + n
	final := span.last && end == span.end

	values := registry.Values{"id": t.id, "Upload-Offset": strconv.FormatInt(t.offset, 10)}
	if final {
		values["Upload-Length"] = strconv.FormatInt(end, 10)
	}
	if final || span.steady == nil {
		sum, err := extendCRC(ctx, 0, span, t.offset, end)
		if err != nil {
			return err
		}
		values["Upload-Checksum"] = "crc32c " + base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
	}
	if span.steady != nil {
		if err := span.steady(); err != nil {
			return err
		}
	}

	body := &chunkReader{ctx: ctx, source: span, offset: t.offset, end: end, crc: t.crc, progress: t.count}
	start := time.Now()
	t.stale, t.finalSent = true, final
	header, err := t.request(ctx, "patch_upload", values, body, n)
	crc, sourceErr := body.finish()
	switch {
	case sourceErr != nil && ctx.Err() == nil:
		return sourceErr
	case err != nil:
		return t.chunkFailed(err, n)
	case header.Get("Upload-Offset") != strconv.FormatInt(end, 10) || header.Get("Upload-Crc32c") != crcText(crc):
		return fmt.Errorf("the server did not confirm what was sent: %w", errAgain)
	}
	t.sizer.arrived(n, time.Since(start))
	t.offset, t.crc, t.stale, t.done, t.etag = end, crc, false, final, header.Get("ETag")
	return nil
}

// chunkFailed classifies the failure of a chunk of n bytes. It returns nil if the
// upload can continue at once.
func (t *tusUpload) chunkFailed(err error, n int64) error {
	switch replyStatus(err) {
	case http.StatusRequestEntityTooLarge:
		if t.sizer.refused(n) {
			return nil
		}
	case http.StatusNotFound, http.StatusGone, http.StatusConflict, http.StatusPreconditionFailed,
		http.StatusRequestTimeout, http.StatusLocked, statusChecksumMismatch:
		return fmt.Errorf("%w: %w", err, errAgain)
	}
	if failure.Is(err, failure.OutcomeUnknown) {
		t.unanswered = n
	}
	return err
}

// classify sets a failure's code by whether the remote path may have changed, which
// only the final request can do.
func (t *tusUpload) classify(err error) error {
	if t.finalSent && t.stale && replyStatus(err) != http.StatusInsufficientStorage {
		return inDoubt(err)
	}
	if !failure.Is(err, failure.OutcomeUnknown) {
		return err
	}
	f := failure.From(err).WithHint("run the same command again; it skips what has arrived")
	f.Code, f.Message = failure.Unavailable, strings.TrimPrefix(f.Message, "outcome unknown: ")
	if replyStatus(err) == http.StatusInternalServerError {
		f.Code = failure.Failed
	}
	return f
}

func crcText(crc uint32) string { return fmt.Sprintf("%08x", crc) }
