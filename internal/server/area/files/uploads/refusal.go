package uploads

import (
	"net/http"
	"strings"
	"time"

	tus "github.com/tus/tusd/v2/pkg/handler"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// refuse returns a fault with the status that the protocol prescribes for it.
func refuse(status int, code, format string, args ...any) *api.ErrorReply {
	return api.WithStatus(status, fault.New(fault.Invalid, code, format, args...))
}

// tusdReply buffers tusd's reply, so that ours can be sent instead. It ignores
// tusd's deadlines, which would undo an interruption of the body.
type tusdReply struct {
	header http.Header
	status int
	strings.Builder
}

func (h *tusdReply) Header() http.Header    { return h.header }
func (h *tusdReply) WriteHeader(status int) { h.status = status }

func (*tusdReply) SetReadDeadline(time.Time) error  { return nil }
func (*tusdReply) SetWriteDeadline(time.Time) error { return nil }

// refusal converts an error that tusd found itself, which it reports only as the
// text of its reply. The store's errors reach us typed, in session.failure.
func (h *tusdReply) refusal(offset int64) error {
	code, message, _ := strings.Cut(strings.TrimSpace(h.String()), ": ")
	switch code {
	case tus.ErrUnsupportedVersion.ErrorCode:
		return refuse(h.status, "unsupported_version", "this request needs the header Tus-Resumable: 1.0.0")
	case tus.ErrInvalidContentType.ErrorCode:
		return errContentType(chunkType)
	case tus.ErrMismatchOffset.ErrorCode:
		return refuse(h.status, "offset_mismatch", "the upload is at offset %d; go on from there", offset)
	case tus.ErrSizeExceeded.ErrorCode:
		return errTooLong()
	}
	return refuse(h.status, "invalid_input", "%s", message)
}

func errContentType(want string) error {
	return refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "the body's Content-Type must be %s", want)
}

func errTooLong() error {
	return refuse(http.StatusRequestEntityTooLarge, "too_large", "the body goes past the upload's length")
}
