package transfer

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// ChangeStream is the server's live account of what changes in a folder.
type ChangeStream struct {
	Session *invoke.Session
	// Folder is empty for the whole Home.
	Folder string
	// Cursor is where the next connection starts. Without one it starts now.
	Cursor string
}

// Follow gives each frame to take, marking the first of a connection. When a
// connection ends, for take's error or any other, lost learns why and whether it
// brought a frame. Follow returns lost's error, or else pauses and connects again.
func (s *ChangeStream) Follow(ctx context.Context, take func(frame sse.Frame, first bool) error, lost func(cause error, heard bool) error) error {
	backoff := newBackoff()
	for {
		heard, cause := s.listen(ctx, take)
		if err := lost(cause, heard); err != nil {
			return err
		}
		if heard {
			backoff.Reset()
		}
		_ = httpx.Sleep(ctx, backoff.Next(0)) // The next attempt reports an interrupt.
	}
}

func (s *ChangeStream) listen(ctx context.Context, take func(sse.Frame, bool) error) (heard bool, _ error) {
	values := registry.Values{}
	if s.Folder != "" {
		values["folder"] = s.Folder
	}
	if s.Cursor != "" {
		values["Last-Event-ID"] = s.Cursor
	}
	response, err := s.Session.Open(ctx, "stream_changes", values, nil, 0)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), sse.MediaType) {
		return false, failure.New(failure.Unavailable, "the reply is not a stream of events").
			WithHint("a proxy may be answering in the server's place; check the server address and its path prefix")
	}
	for frames := sse.NewReader(response.Body); ; heard = true {
		frame, err := frames.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			// If it ended for good, the next attempt is told why.
			return heard, failure.New(failure.Unavailable, "the stream of changes ended").WithHint("try again")
		}
		if err == nil {
			err = take(frame, !heard)
		}
		if err != nil {
			return heard, err
		}
	}
}
