package changes

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

const (
	// maxStreams is how many streams, of both kinds, one user may have open.
	maxStreams = 16
	// slotWait is how long a new stream waits for a free slot. A client may
	// reconnect before the server has noticed that it hung up.
	slotWait = time.Second
	// keepAlive is well below the silence that proxies and our client allow.
	keepAlive = 10 * time.Second
	// stallLimit is how long a reader may take to accept one event.
	stallLimit = 30 * time.Second
)

// event is a frame whose data is still to be encoded as JSON.
type event struct {
	id, name string
	data     any
}

// feed returns a stream's next events from one snapshot, and whether more are
// waiting. mustSend is set at the start, and when a keep-alive is due.
type feed func(c *api.Call, mustSend bool) (events []event, more bool, err error)

// streams runs the streams of one server.
type streams struct {
	semaphores sync.Map // from a user's key to a chan struct{} of size maxStreams
}

func (s *streams) acquire(ctx context.Context, x *api.Exchange) (release func(), err error) {
	known, _ := s.semaphores.LoadOrStore(x.Caller.User.Key, make(chan struct{}, maxStreams))
	slots := known.(chan struct{})
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
	case <-time.After(slotWait):
	}
	x.Writer.Header().Set("Retry-After", "2")
	return nil, fault.New(fault.Unavailable, "too_many_streams", "you already have %d streams open, which is the limit", maxStreams).
		With("limit", maxStreams).Hint("close one, or read the log with 'calternal action changes list'")
}

// serve sends what next returns, and asks it again after each commit, at most
// once per pace. It ends with the request, the credential or the server.
func (s *streams) serve(x *api.Exchange, pace time.Duration, next feed) error {
	ctx, cancel := context.WithCancel(x.Request.Context())
	defer cancel()
	defer context.AfterFunc(x.Stopping, cancel)()
	release, err := s.acquire(ctx, x)
	if err != nil {
		return err
	}
	defer release()
	// Watching starts before the first read, so no commit falls between the two.
	commits, stop := x.Store.Watch()
	defer stop()
	alive := time.NewTicker(keepAlive)
	defer alive.Stop()

	for begun, mustSend := false, true; ; begun = true {
		var events []event
		var more bool
		err := x.Snapshot(func(c *api.Call) (err error) {
			if err = x.Reauthorize(c.Tx); err == nil {
				events, more, err = next(c, mustSend)
			}
			return err
		})
		if known, ok := errors.AsType[*fault.Error](err); ok && begun {
			send(x.Writer, []event{{name: "end", data: api.ProblemOf(known)}})
			return nil
		} else if err != nil {
			return err
		}
		if !begun {
			x.Writer.Header().Set("Content-Type", sse.MediaType)
			x.Writer.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		}
		if mustSend && len(events) == 0 {
			events = []event{{}}
		}
		if !send(x.Writer, events) || ctx.Err() != nil || x.Request.Method == http.MethodHead {
			return nil
		}
		if mustSend = false; more {
			continue
		}

		paced := time.After(pace)
		select {
		case <-commits:
		case <-alive.C:
			mustSend = true
		case <-ctx.Done():
			return nil
		}
		select {
		case <-paced:
		case <-ctx.Done():
			return nil
		}
	}
}

// send reports whether the reader took the events. The zero event is a keep-alive.
func send(w http.ResponseWriter, events []event) bool {
	if len(events) == 0 {
		return true
	}
	// A caller in this process has no deadlines, and holds up only itself.
	control := http.NewResponseController(w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for _, e := range events {
		frame := sse.Frame{ID: e.id, Event: e.name}
		if e.data != nil {
			data, err := json.Marshal(e.data)
			if err != nil {
				return false
			}
			frame.Data = string(data)
		}
		_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
		if sse.Write(w, frame) != nil {
			return false
		}
	}
	return control.Flush() == nil
}
