package syncer

import (
	"context"
	"sync/atomic"

	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/transfer"
)

// streamWatch rings when a remote folder changes. It needs no cursor: it also
// rings on connecting, and the run that follows reads the change log.
type streamWatch struct {
	transfer.ChangeStream
	changed bell
	log     WatchLog
	lost    atomic.Bool
}

// follow ends with ctx. Why a connection ended is left for a run to find out and say.
func (s *streamWatch) follow(ctx context.Context) {
	_ = s.Follow(ctx, func(frame sse.Frame, first bool) error {
		if first && s.lost.Swap(false) {
			s.log.Notice("following the server's changes again")
		}
		if first || frame.Event == "change" {
			s.changed.ring()
		}
		return nil
	}, func(_ error, heard bool) error {
		// A stream that is cut and at once reopened is not worth a word.
		if ctx.Err() == nil && !heard && !s.lost.Swap(true) {
			s.log.Notice("lost the server's stream of changes; reconnecting, and asking every " + pollEvery.String())
			s.changed.ring()
		}
		return ctx.Err()
	})
}
