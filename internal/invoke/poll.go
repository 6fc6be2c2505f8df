package invoke

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

var errWindowEnded = errors.New("the poll's window ended")

// poll listens to an event stream for one window, and then cancels it. The
// window opens with the reply, so a slow link does not use it up.
func poll(ctx context.Context, client *httpx.Client, wire httpx.Request, action *registry.Action, in registry.Input) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wire.MayIdle = true
	wire.Header.Set("Accept", sse.MediaType)
	response, err := client.Do(ctx, wire)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return emptyResult(action.Method, response.StatusCode, response.Header)
	}
	if media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); media != sse.MediaType {
		return Result{}, Unusable(action, failure.New(failure.Failed, "the reply to %s is not an event stream", action.ID).
			WithHint("a proxy may be answering in the API's place; check the server address and its path prefix"))
	}
	window := time.Duration(cmp.Or(gjson.ParseBytes(in.PollMS).Int(), registry.DefaultPollMS)) * time.Millisecond
	defer time.AfterFunc(window, func() { cancel(errWindowEnded) }).Stop()

	headers := SafeHeaders(response.Header)
	content, err := readFrames(response.Body, contentLimit(headers))
	switch _, classified := errors.AsType[*failure.Error](err); {
	case content.Cut && len(content.Bytes) == 0:
		return Result{}, Unusable(action, failure.New(failure.Failed, "the next event is too large for one result").
			WithHint("read the current data, and poll again without Last-Event-ID"))
	case content.Cut, errors.Is(context.Cause(ctx), errWindowEnded):
	case classified:
		return Result{}, err
	default:
		// The server ended the stream. An incomplete last frame is dropped.
		content.Complete = errors.Is(err, io.EOF)
	}
	return newEnvelope(registry.EncodingEvents, response.StatusCode, headers, content)
}

// readFrames gathers whole frames until one does not fit or the stream fails.
func readFrames(stream io.Reader, limit int) (*Content, error) {
	content := &Content{Part: true}
	for frames := sse.NewReader(stream); ; {
		frame, err := frames.Next()
		if err != nil {
			content.Cut = errors.Is(err, sse.ErrTooLarge)
			return content, err
		}
		// The SSE standard has readers replace invalid UTF-8.
		raw := bytes.ToValidUTF8([]byte(frame.Raw), []byte("\uFFFD"))
		limit -= escapedSize(raw)
		if content.Cut = limit < 0 || len(content.Bytes)+len(raw) > MaxContent; content.Cut {
			return content, nil
		}
		content.Bytes = append(content.Bytes, raw...)
	}
}
