package uploads

import (
	"bytes"
	"cmp"
	"crypto/sha1" //nolint:gosec // tus requires it, against accidents alone
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/server/api"
)

const (
	// idleTimeout ends a body that has stalled. A slow one may take any time.
	idleTimeout = time.Minute
	algorithms  = "sha1,sha256,crc32c"
	// statusChecksumMismatch is tus's own status.
	statusChecksumMismatch = 460
)

// body is a request's body that ends when it stalls or is interrupted, and
// remembers how it ended, which tusd hides from its store.
type body struct {
	io.ReadCloser
	control     *http.ResponseController
	interrupted atomic.Pointer[api.ErrorReply]

	count int64
	// endedBy is the reason why the body ended early, if it did.
	endedBy *api.ErrorReply
}

func newBody(x *api.Exchange) *body {
	b := &body{ReadCloser: cmp.Or[io.ReadCloser](x.Request.Body, http.NoBody), control: http.NewResponseController(x.Writer)}
	// net/http itself reads some of a body that is refused unread.
	b.setDeadline(time.Now().Add(idleTimeout))
	return b
}

// setDeadline does nothing for a call in process, which has no deadlines.
func (b *body) setDeadline(deadline time.Time) { _ = b.control.SetReadDeadline(deadline) }

func (b *body) Read(p []byte) (n int, err error) {
	// The deadline moves before the check, so it never undoes an interruption.
	b.setDeadline(time.Now().Add(idleTimeout))
	if b.endedBy = cmp.Or(b.endedBy, b.interrupted.Load()); b.endedBy != nil {
		return 0, b.endedBy
	}
	n, err = b.ReadCloser.Read(p)
	b.count += int64(n)
	switch {
	case err == nil:
		return n, nil
	case err == io.EOF:
		b.setDeadline(time.Time{})
		return n, err
	case b.interrupted.Load() != nil:
		b.endedBy = b.interrupted.Load()
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.endedBy = refuse(http.StatusRequestTimeout, "body_stalled", "nothing arrived for %v", idleTimeout)
	default:
		b.endedBy = refuse(http.StatusBadRequest, "body_incomplete", "the request ended before its body did")
	}
	return n, b.endedBy
}

// interrupt ends the body from another goroutine, even within a Read.
func (b *body) interrupt(why *api.ErrorReply) {
	b.interrupted.Store(why)
	if b.control.SetReadDeadline(time.Now()) != nil {
		_ = b.Close()
	}
}

// checksum is one request's Upload-Checksum.
type checksum struct {
	hash.Hash
	want []byte
}

// parseChecksum returns nil for no header.
func parseChecksum(header string) (*checksum, error) {
	if header == "" {
		return nil, nil
	}
	var c checksum
	algorithm, encoded, _ := strings.Cut(header, " ")
	switch algorithm {
	case "sha1":
		c.Hash = sha1.New() //nolint:gosec // as above
	case "sha256":
		c.Hash = sha256.New()
	case "crc32c":
		c.Hash = crc32.New(crc32.MakeTable(crc32.Castagnoli))
	default:
		return nil, refuse(http.StatusBadRequest, "invalid_checksum", "the checksum algorithm %.20q is not one of %s", algorithm, algorithms)
	}
	var err error
	if c.want, err = base64.StdEncoding.DecodeString(encoded); err != nil || len(c.want) != c.Size() {
		return nil, refuse(http.StatusBadRequest, "invalid_checksum", "a %s checksum must be %d bytes, as base64", algorithm, c.Size())
	}
	return &c, nil
}

func (c *checksum) verify() error {
	if bytes.Equal(c.Sum(nil), c.want) {
		return nil
	}
	return refuse(statusChecksumMismatch, "checksum_mismatch", "the bytes do not match Upload-Checksum, so none of them were kept")
}
