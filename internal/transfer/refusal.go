package transfer

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/calternal/calternal/internal/failure"
)

// replyOf returns the HTTP reply that caused err, or the zero value.
func replyOf(err error) failure.HTTP {
	if f, ok := errors.AsType[*failure.Error](err); ok && f.HTTP != nil {
		return *f.HTTP
	}
	return failure.HTTP{}
}

func replyStatus(err error) int { return replyOf(err).Status }

// RefusalCode returns the server's error code for a failure, if it gave one.
func RefusalCode(err error) string { return replyOf(err).Code }

// ServerLacks reports whether err is a 404 from the server itself. A proxy may
// also answer 404 while the server restarts.
func ServerLacks(err error) bool {
	reply := replyOf(err)
	return reply.Status == http.StatusNotFound && reply.Code == "not_found" && reply.Body != nil
}

// explainRace rewords a refusal which means that the item's path changed on the
// server after the upload was planned. It returns any other error as it is.
func (item Upload) explainRace(err error) error {
	if code := RefusalCode(err); code != "name_taken" && code != "stale_revision" {
		return err
	}
	f := failure.From(err).
		WithHint("your version is still in %s; upload it under another name, or run the same command again to replace the server's", item.Local)
	f.Message = fmt.Sprintf("%q changed on the server during the upload, and was left as it is", item.Remote)
	return f
}
