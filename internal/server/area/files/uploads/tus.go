package uploads

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	tus "github.com/tus/tusd/v2/pkg/handler"
	"golang.org/x/exp/slog"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// tusRoute declares a route that tusd answers. The type In is only for its documentation.
func tusRoute[In any](op api.Op, wire api.Wire) api.Route {
	wire.Unchecked = true
	return api.Raw(op, wire, func(x *api.Exchange, _ *In) error { return serveTus(x) })
}

func serveTus(x *api.Exchange) error {
	// What has arrived is recorded even when its sender has gone.
	caller, cancel := context.WithCancel(x.Request.Context())
	defer cancel()
	s := &session{x: x, caller: caller, body: newBody(x)}
	x.Request = x.Request.WithContext(context.WithoutCancel(caller))
	defer s.removeUnneededPart()
	defer context.AfterFunc(x.Stopping, func() {
		s.body.interrupt(refuse(http.StatusServiceUnavailable, "unavailable", "the server is shutting down"))
	})()

	reply := &tusdReply{header: http.Header{}}
	if err := s.dispatch(reply); err != nil {
		return err
	}
	if s.body.interrupted.Load() != nil {
		// A missed read deadline cancels every later request on its connection.
		x.Writer.Header().Set("Connection", "close")
	}
	s.setHeaders(x.Writer.Header(), reply.header)
	switch {
	case s.failure != nil:
		return s.failure
	case reply.status >= http.StatusBadRequest:
		x.Writer.Header().Set("Tus-Version", "1.0.0")
		return reply.refusal(s.Size)
	}
	if x.Request.Method == http.MethodPost {
		x.Writer.Header().Set("Content-Length", "0")
	}
	x.Writer.WriteHeader(reply.status)
	if s.partUnneeded {
		// Freeing a large part is slow, and the caller need not wait for it.
		_ = s.body.control.Flush()
	}
	return nil
}

// dispatch has tusd answer the request, with s as its store. Only the handler
// of the route's own method is reachable, so tusd serves no download.
func (s *session) dispatch(reply *tusdReply) error {
	defer s.release()
	composer := tus.NewStoreComposer()
	composer.UseCore(s)
	composer.UseTerminater(s)
	composer.UseLengthDeferrer(s)
	handler, err := tus.NewUnroutedHandler(tus.Config{
		StoreComposer: composer, Cors: &tus.CorsConfig{Disable: true},
		Logger:                           slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelError + 1})),
		GracefulRequestCompletionTimeout: time.Nanosecond,
	})
	if err != nil {
		return err
	}
	s.request = s.x.Request.Clone(s.caller)
	s.request.Body, s.request.URL.Path = s.body, s.x.Request.PathValue("id")
	// The policy was checked for the real method.
	s.request.Header.Del("X-HTTP-Method-Override")
	handle := map[string]http.HandlerFunc{
		http.MethodPost: handler.PostFile, http.MethodHead: handler.HeadFile,
		http.MethodPatch: handler.PatchFile, http.MethodDelete: handler.DelFile,
	}[s.request.Method]
	handler.Middleware(handle).ServeHTTP(reply, s.request)
	return nil
}

// setHeaders sets the reply's headers, from tusd's and from what is recorded.
func (s *session) setHeaders(header, fromTusd http.Header) {
	for _, name := range []string{"Tus-Resumable", "Tus-Version", "Upload-Length", "Upload-Defer-Length"} {
		if value := fromTusd.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	method := s.request.Method
	if method == http.MethodOptions {
		header.Set("Tus-Extension", fromTusd.Get("Tus-Extension")+",checksum,expiration")
		header.Set("Tus-Checksum-Algorithm", algorithms)
	}
	if s.id == "" || method == http.MethodDelete || fault.Is(s.failure, fault.NotFound) {
		return
	}
	header.Set("Upload-Offset", strconv.FormatInt(s.Size, 10))
	header.Set("Upload-Crc32c", s.crc())
	header.Set("Upload-Expires", s.expires.UTC().Format(http.TimeFormat))
	switch method {
	case http.MethodPost:
		// Relative, so it is right whatever scheme, host and prefix a proxy adds.
		header.Set("Location", "uploads/"+s.id)
	case http.MethodHead:
		header.Set("Upload-Metadata", s.metadata)
	}
	if s.state == done {
		header.Set("ETag", s.file.ETag)
		// The part of a delta is not the file.
		if s.whole.Hash == s.file.SHA256 {
			header.Set("Repr-Digest", s.whole.ReprDigest())
		}
	}
}

// GetReader implements tus.Upload. Downloads have their own route.
func (*session) GetReader(context.Context) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }

// AsTerminatableUpload implements tus.TerminaterDataStore.
func (s *session) AsTerminatableUpload(tus.Upload) tus.TerminatableUpload { return s }

// AsLengthDeclarableUpload implements tus.LengthDeferrerDataStore.
func (s *session) AsLengthDeclarableUpload(tus.Upload) tus.LengthDeclarableUpload { return s }
