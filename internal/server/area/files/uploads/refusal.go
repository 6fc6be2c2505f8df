package uploads

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	tus "github.com/tus/tusd/v2/pkg/handler"

	"github.com/calternal/calternal/internal/server/api"
)

// refusal is a failure whose status the protocol prescribes.
type refusal struct {
	status int
	api.Problem
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, Problem: api.Problem{Code: code, Message: fmt.Sprintf(format, args...)}}
}

func (r *refusal) Error() string { return r.Message }

// answer writes err if it is a refusal, and leaves any other to the route.
func answer(w http.ResponseWriter, err error) error {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		return err
	}
	api.WriteRefusal(w, r.status, api.ErrorReply{Problem: r.Problem})
	return nil
}

// heldReply keeps tusd's reply back, so that it can be reworded. It ignores
// tusd's deadlines, which would undo an interruption of the body.
type heldReply struct {
	header http.Header
	status int
	strings.Builder
}

func (h *heldReply) Header() http.Header    { return h.header }
func (h *heldReply) WriteHeader(status int) { h.status = status }

func (*heldReply) SetReadDeadline(time.Time) error  { return nil }
func (*heldReply) SetWriteDeadline(time.Time) error { return nil }

// refusal words one of tusd's own failures as ours.
func (h *heldReply) refusal(offset int64) *refusal {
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

func errContentType(want string) *refusal {
	return refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "the body's Content-Type must be %s", want)
}

func errTooLong() *refusal {
	return refuse(http.StatusRequestEntityTooLarge, "too_large", "the body goes past the upload's length")
}
