package api

import (
	"context"
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/server/storage/memory"
)

// A reply that is in memory until it has been read, as JSON is, gives its reader less
// time for each slice than a file does.
const (
	replySlice   = 64 << 10
	replyTimeout = 20 * time.Second
)

// pacedWriter writes a JSON reply, which arrives in one piece, and gives up on a
// reader that has stopped reading.
type pacedWriter struct {
	ctx context.Context
	w   http.ResponseWriter
}

func (p pacedWriter) Write(reply []byte) (n int, err error) {
	if len(reply) <= replySlice {
		return p.w.Write(reply)
	}
	// What remains is the value, and its encoding in a buffer that grew by doubling.
	memory.Keep(p.ctx, 3*int64(len(reply)))
	for control := http.NewResponseController(p.w); n < len(reply) && err == nil; {
		// A writer in this process has no deadlines, and needs none.
		_ = control.SetWriteDeadline(time.Now().Add(replyTimeout))
		var wrote int
		wrote, err = p.w.Write(reply[n:min(n+replySlice, len(reply))])
		n += wrote
	}
	return n, err
}
