package httpx

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
)

// handlerTransport serves each request with a handler in this process. Neither
// body is buffered. Once RoundTrip has failed or the response's body is closed,
// the handler has returned, so the caller may close whatever the handler uses.
type handlerTransport struct{ handler http.Handler }

// panicError is a handler's panic, which would otherwise end the process.
type panicError struct{ value any }

func (e *panicError) Error() string { return fmt.Sprintf("the local server failed: %v", e.value) }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	done := make(chan struct{})
	body := &handlerBody{PipeReader: reader, cancel: cancel, done: done}
	w := &handlerWriter{
		header:   http.Header{},
		pipe:     writer,
		head:     request.Method == http.MethodHead,
		response: &http.Response{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: request, Body: body},
		ready:    make(chan struct{}),
	}
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{})
	}

	var failed error
	go func() {
		defer close(done)
		defer func() {
			// An abort cuts the reply, as it would cut a connection.
			if value := recover(); value == http.ErrAbortHandler && w.started() { //nolint:errorlint // net/http compares it so too
				failed = io.ErrUnexpectedEOF
			} else if value != nil {
				failed = &panicError{value}
			}
			// A truncated body must end in an error, not in io.EOF.
			writer.CloseWithError(cmp.Or(failed, ctx.Err(), w.checkLength()))
		}()
		t.handler.ServeHTTP(w, inbound(ctx, request))
		w.WriteHeader(http.StatusOK)
	}()

	select {
	case <-w.ready:
	case <-done:
	}
	switch {
	case ctx.Err() != nil:
		// A cancelled handler's response only describes the cancellation.
		_ = body.Close()
		return nil, ctx.Err()
	case !w.started():
		_ = body.Close()
		return nil, failed
	}
	return w.response, nil
}

// inbound is the request as a server would have parsed it.
func inbound(ctx context.Context, request *http.Request) *http.Request {
	in := request.Clone(ctx)
	in.RequestURI, in.RemoteAddr = request.URL.RequestURI(), "127.0.0.1:0"
	in.URL.Scheme, in.URL.Host = "", ""
	in.Header, in.TransferEncoding, in.Body = http.Header{}, nil, http.NoBody
	overlay(in.Header, request.Header)
	if request.ContentLength == 0 {
		return in
	}
	// The pipe lets cancellation free a handler whose source has stalled.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() { writer.CloseWithError(copyBody(writer, request)) }()
	in.Body = reader
	return in
}

// copyBody holds a body to its declared length, as the network does, so that a
// handler never takes a short one for the whole.
func copyBody(w io.Writer, request *http.Request) error {
	defer func() { _ = request.Body.Close() }()
	n, err := io.Copy(w, request.Body)
	if err == nil && request.ContentLength > 0 && n != request.ContentLength {
		return fmt.Errorf("the body has %d bytes, not the %d declared: %w", n, request.ContentLength, io.ErrUnexpectedEOF)
	}
	return err
}

// handlerWriter is the handler's end of a response.
type handlerWriter struct {
	header   http.Header
	pipe     *io.PipeWriter
	response *http.Response
	ready    chan struct{} // closed when response is complete but for its body

	// These fields are the handler's own copies, since the caller owns response once
	// it is ready.
	head            bool
	status          int
	length, written int64
}

func (w *handlerWriter) started() bool {
	select {
	case <-w.ready:
		return true
	default:
		return false
	}
}

func (w *handlerWriter) Header() http.Header { return w.header }

func (w *handlerWriter) WriteHeader(status int) {
	if w.started() || status < http.StatusOK {
		return
	}
	w.response.StatusCode, w.response.Status = status, statusLine(status)
	w.response.Header, w.response.ContentLength = w.header.Clone(), -1
	if length, err := strconv.ParseInt(w.header.Get("Content-Length"), 10, 64); err == nil {
		w.response.ContentLength = length
	}
	w.status, w.length = status, w.response.ContentLength
	close(w.ready)
}

func (w *handlerWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if len(p) == 0 || w.bodiless() {
		return len(p), nil
	}
	n, err := w.pipe.Write(p)
	w.written += int64(n)
	return n, err
}

func (w *handlerWriter) bodiless() bool {
	return w.head || w.status == http.StatusNoContent || w.status == http.StatusNotModified
}

// checkLength reports a body that is shorter than its Content-Length.
func (w *handlerWriter) checkLength() error {
	if !w.bodiless() && w.written < w.length {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// Flush sends the header. The body is not buffered, so it needs no flushing.
func (w *handlerWriter) Flush() { w.WriteHeader(http.StatusOK) }

// handlerBody is the caller's end of a response.
type handlerBody struct {
	*io.PipeReader
	cancel context.CancelFunc
	done   <-chan struct{}
}

func (b *handlerBody) Close() error {
	b.cancel()
	err := b.PipeReader.Close()
	<-b.done
	return err
}
