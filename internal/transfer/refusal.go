package transfer

import (
	"errors"
	"net/http"

	"github.com/calternal/calternal/internal/failure"
)

// replyOf is the reply that err came with, or the zero one.
func replyOf(err error) failure.HTTP {
	if f, ok := errors.AsType[*failure.Error](err); ok && f.HTTP != nil {
		return *f.HTTP
	}
	return failure.HTTP{}
}

func replyStatus(err error) int { return replyOf(err).Status }

// RefusalCode is the server's own code for a failure, if it gave one.
func RefusalCode(err error) string { return replyOf(err).Code }

// ServerLacks reports a 404 that is the server's own word. A proxy may answer
// one of its own while the server restarts.
func ServerLacks(err error) bool {
	reply := replyOf(err)
	return reply.Status == http.StatusNotFound && reply.Code == "not_found" && reply.Body != nil
}
