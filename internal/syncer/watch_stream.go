package syncer

import (
	"context"
	"sync/atomic"

	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/sse"
	"github.com/calternal/calternal/internal/transfer"
)

// streamWatch rings when a remote folder changes. It needs no cursor: it also
// rings on connecting, and the run that follows reads the change log.
type streamWatch struct {
	session *invoke.Session
	folder  string
	changed bell
	log     WatchLog
	lost    atomic.Bool
}

func (s *streamWatch) follow(ctx context.Context) {
	var backoff transfer.Backoff
	for {
		heard := s.listen(ctx)
		if ctx.Err() != nil {
			return
		}
		if heard {
			backoff = transfer.Backoff{}
		} else if !s.lost.Swap(true) {
			// A stream that is cut and at once reopened is not worth a word.
			s.log.Notice("lost the server's stream of changes; reconnecting, and asking every " + pollEvery.String())
			s.changed.ring()
		}
		if backoff.Wait(ctx) != nil {
			return
		}
	}
}

// listen follows one connection, and reports whether it brought any event. Why
// it ended is left for a run to find out and say.
func (s *streamWatch) listen(ctx context.Context) (heard bool) {
	values := registry.Values{}
	if s.folder != "" {
		values["folder"] = s.folder
	}
	response, err := s.session.Open(ctx, "stream_changes", values, nil, 0)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	for frames := sse.NewReader(response.Body); ; {
		frame, err := frames.Next()
		if err != nil {
			return heard
		}
		if frame.Event == "change" || frame.Event == "position" && !heard {
			if heard = true; s.lost.Swap(false) {
				s.log.Notice("following the server's changes again")
			}
			s.changed.ring()
		}
	}
}
