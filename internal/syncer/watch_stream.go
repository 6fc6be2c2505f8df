package syncer

import (
	"context"
	"sync/atomic"

	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/transfer"
)

// streamWatch signals when the remote folder changes. It needs no cursor: it also
// signals on connecting, and the run that follows reads the change log.
type streamWatch struct {
	transfer.ChangeStream
	changed changeSignal
	log     WatchLog
	lost    atomic.Bool
}

// follow reads the stream until ctx ends. It leaves it to the next run to report why a
// connection failed.
func (s *streamWatch) follow(ctx context.Context) {
	_ = s.Follow(ctx, func(frame sse.Frame, first bool) error {
		if first && s.lost.Swap(false) {
			s.log.Notice("following the server's changes again")
		}
		if first || frame.Event == "change" {
			s.changed.notify()
		}
		return nil
	}, func(_ error, heard bool) error {
		// A stream that is cut and reopens at once is not reported.
		if ctx.Err() == nil && !heard && !s.lost.Swap(true) {
			s.log.Notice("lost the server's stream of changes; reconnecting, and asking every " + pollEvery.String())
			s.changed.notify()
		}
		return ctx.Err()
	})
}
