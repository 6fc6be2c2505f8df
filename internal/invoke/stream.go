package invoke

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// MaxHeld is the most bytes of JSON that a command holds in memory to show or filter.
const MaxHeld = 256 << 20

// endOfReply is how long a reply may stay open after a JSON value before it counts
// as a stream of values. Kubernetes and Docker label such streams as plain JSON.
const endOfReply = 500 * time.Millisecond

// Kind is what a Stream carries.
type Kind int

// The kinds. The last three are made of records.
const (
	KindBytes Kind = iota
	KindText
	// KindLargeJSON is one document, too large to hold.
	KindLargeJSON
	// KindLog is lines, which may each be JSON.
	KindLog
	// KindValues is JSON values, one after another.
	KindValues
	KindEvents
)

// Stream is a reply that is still arriving, with no limit on its size.
type Stream struct {
	// Response is open, and the caller closes it with Close.
	Response *http.Response
	Kind     Kind
	// Result has what the headers say, and no JSON.
	Result Result

	call   *Prepared
	client *httpx.Client
	wire   httpx.Request
}

// StartOptions say what the caller of Start will do with the reply.
type StartOptions struct {
	// Hold is the size of the largest JSON document to read into a Result.
	Hold int64
	// Exact asks for the resource's own bytes, which a later request can go on from.
	Exact bool
	// Impatient keeps the timeout for a stream, which otherwise may be silent for any time.
	Impatient bool
}

// Start sends the call for a caller that can use a reply as it arrives. A plan, an
// empty reply, a poll and a JSON document are a Result; any other reply is a Stream.
func (c *Prepared) Start(ctx context.Context, o StartOptions) (Result, *Stream, error) {
	action := c.action
	polls := action.ResponseEncoding == registry.EncodingEvents && (!action.Foreign() || c.in.PollMS != nil)
	if c.invoker.DryRun || polls {
		result, err := c.Run(ctx)
		return result, nil, err
	}
	client, err := c.invoker.connect(ctx, c.action)
	if err != nil {
		return Result{}, nil, err
	}
	s := &Stream{call: c, client: client, wire: c.wireFor(client, c.request)}
	s.wire.MaxResult, s.wire.Accept = o.Hold, httpx.AcceptFor(s.wire)
	s.wire.Compress = !o.Exact && !action.ResponseEncoding.Enveloped()
	if action.ResponseEncoding == registry.EncodingEvents {
		s.wire.Accept = sse.MediaType + ", */*;q=0.5"
	} else if action.ResponseEncoding.Enveloped() {
		s.wire.Accept = ""
	}
	if s.Response, err = client.Do(ctx, s.wire); err != nil { //nolint:bodyclose // Close does.
		return Result{}, nil, err
	}
	result, whole, err := s.classify(o)
	if whole || err != nil {
		s.Close()
		return result, nil, err
	}
	s.Result = Result{Status: s.Response.StatusCode, Headers: SafeHeaders(s.Response.Header), More: httpx.NextLink(s.Response) != nil && action.Foreign()}
	return Result{}, s, nil
}

// Close ends the reply, read or not.
func (s *Stream) Close() { _ = s.Response.Body.Close() }

// classify sets the stream's kind, or reads the reply whole if it is a Result.
func (s *Stream) classify(o StartOptions) (result Result, whole bool, err error) {
	action, response := s.call.action, s.Response
	source := response.Body
	mayIdle := func() {
		if !o.Impatient {
			httpx.AllowSilence(source)
		}
	}
	kind, labelled := labelledKind(response)
	labelled = labelled && action.Foreign()
	follows := action.Foreign() && asksToFollow(s.wire.URI)
	if labelled || follows && response.ContentLength < 0 {
		mayIdle()
	}
	body := bufio.NewReader(source)
	s.replaceBody(body)
	start, err := body.Peek(1)
	status := response.StatusCode
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return result, false, err
	case action.Method == http.MethodHead, len(start) == 0 && status != http.StatusOK && status != http.StatusPartialContent:
		result, err = emptyResult(action.Method, status, response.Header)
		return result, true, err
	case labelled:
		s.Kind = kind
		return result, false, nil
	}
	start, _ = body.Peek(body.Buffered())
	switch {
	case action.ResponseEncoding == registry.EncodingBase64 && !follows:
	case follows && !httpx.IsLabelledJSON(response):
		s.Kind = KindLog
	case action.ResponseEncoding == registry.EncodingText, looksLikeText(start):
		s.Kind = KindText
	}
	if action.ResponseEncoding == registry.EncodingText || action.ResponseEncoding == registry.EncodingBase64 || status == http.StatusPartialContent {
		return result, false, nil
	}
	if result, whole, err = s.readJSON(body, o); s.Kind == KindValues {
		mayIdle()
	}
	return result, whole, err
}

func (s *Stream) replaceBody(r io.Reader) {
	s.Response.Body = struct {
		io.Reader
		io.Closer
	}{r, s.Response.Body}
}

// readJSON reads a reply that should be one JSON document. If it is something else
// that can be used, the bytes that were read are put back.
func (s *Stream) readJSON(body io.Reader, o StartOptions) (result Result, whole bool, err error) {
	action, response := s.call.action, s.Response
	var held bytes.Buffer
	held.Grow(int(min(max(response.ContentLength, 0), o.Hold)) + 2*bytes.MinRead)
	limited := &io.LimitedReader{R: body, N: o.Hold + 1}
	decoder := newDecoder(io.TeeReader(limited, &held))
	container := decoder.PeekKind() == '{' || decoder.PeekKind() == '['
	err = decoder.SkipValue()
	if classified, ok := errors.AsType[*failure.Error](err); ok {
		return result, false, classified
	}
	putBack := func(rest io.Reader) { s.replaceBody(io.MultiReader(bytes.NewReader(held.Bytes()), rest)) }
	if limited.N == 0 && !httpx.IsHTML(response) {
		s.Kind = KindLargeJSON
		putBack(body)
		return result, false, nil
	}
	ended := held.Len() == 0
	if err == nil {
		after := lookAhead(io.MultiReader(bytes.NewReader(bytes.Clone(held.Bytes()[decoder.InputOffset():])), body))
		held.Truncate(int(decoder.InputOffset()))
		var next byte
		next, ended = after.wait(container && action.Foreign() && response.ContentLength < 0)
		if body = after; !ended && container && action.Foreign() && (next == 0 || next == '{' || next == '[') {
			// A log may mix JSON with plain lines.
			if s.Kind != KindLog {
				s.Kind = KindValues
			}
			putBack(body)
			return result, false, nil
		}
	}
	// A web page or broken JSON is a failure, unless the user asked for whatever comes.
	mustBeJSON := !action.Foreign() || httpx.IsHTML(response) && !s.call.raw || httpx.IsLabelledJSON(response) && (!s.call.raw || !o.Exact)
	if !ended && !mustBeJSON {
		putBack(body)
		return result, false, nil
	}
	if _, err := held.ReadFrom(io.LimitReader(body, httpx.MaxResult)); err != nil {
		return result, false, err
	}
	reply, err := s.client.Decode(s.wire, response, held.Bytes(), action.ResponseEncoding == registry.EncodingJSON)
	if err == nil && reply.Other != nil {
		putBack(body)
		return result, false, nil
	} else if err != nil {
		return result, false, err
	}
	if result, err = jsonResult(action, reply); err == nil {
		s.call.describe(&result)
	}
	return result, true, err
}

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// lookahead finds the first byte of a reader that is not white space, without taking
// it, and without making its user wait for it.
type lookahead struct {
	reader *bufio.Reader
	done   chan struct{}
	next   byte
	ended  bool
}

func lookAhead(r io.Reader) *lookahead {
	l := &lookahead{reader: bufio.NewReader(r), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for n := 1; ; n++ {
			seen, err := l.reader.Peek(n)
			if err != nil {
				// After a failure, reading on reports it.
				l.ended = !errors.Is(err, bufio.ErrBufferFull)
				return
			}
			if !strings.ContainsRune(" \t\r\n", rune(seen[n-1])) {
				l.next = seen[n-1]
				return
			}
		}
	}()
	return l
}

// wait returns the byte, or that the reader has ended. With brief set, it returns
// neither once endOfReply has passed.
func (l *lookahead) wait(brief bool) (next byte, ended bool) {
	var timeout <-chan time.Time
	if brief {
		timeout = time.After(endOfReply)
	}
	select {
	case <-l.done:
		return l.next, l.ended
	case <-timeout:
		return 0, false
	}
}

func (l *lookahead) Read(p []byte) (int, error) {
	<-l.done
	return l.reader.Read(p)
}

// labelledKind recognises the media types that are made of records.
func labelledKind(response *http.Response) (Kind, bool) {
	media := httpx.MediaType(response)
	switch {
	case media == sse.MediaType:
		return KindEvents, true
	case strings.HasSuffix(media, "json-seq"):
		return KindLog, true
	case containsAny(media, "ndjson jsonl json-lines stream+json json-stream"),
		httpx.IsLabelledJSON(response) && strings.Contains(response.Header.Get("Content-Type"), "stream=watch"):
		return KindValues, true
	}
	return KindBytes, false
}

// asksToFollow reports whether a request is for logs or for something that goes on,
// which their media types do not say.
func asksToFollow(uri string) bool {
	route, query, _ := strings.Cut(uri, "?")
	values, _ := url.ParseQuery(query) // The pairs that can be read are enough.
	return oneOf(path.Base(route), "log logs events watch tail") ||
		slices.ContainsFunc([]string{"follow", "watch", "stream"}, func(name string) bool { return oneOf(values.Get(name), "true 1") })
}

// looksLikeText judges the start of a reply, which may end within a character.
func looksLikeText(start []byte) bool {
	for back := 1; back < utf8.UTFMax && len(start) > 1 && !utf8.Valid(start); back++ {
		start = start[:len(start)-1]
	}
	return utf8.Valid(start) && bytes.IndexByte(start, 0) < 0
}

// Envelope reads the stream into the bounded result that Run would have given.
func (s *Stream) Envelope() (Result, error) {
	actual := *s.call.action
	if s.Kind == KindLargeJSON {
		return Result{}, Unusable(&actual, failure.New(failure.Failed, "the result is %w of %d MiB", httpx.ErrTooLarge, s.wire.MaxResult>>20).
			WithHint("--output FILE and --output - take a reply of any size"))
	}
	if actual.ResponseEncoding != registry.EncodingText && actual.ResponseEncoding != registry.EncodingBase64 {
		if actual.ResponseEncoding = registry.EncodingText; s.Kind == KindBytes {
			actual.ResponseEncoding = registry.EncodingBase64
		}
	}
	return readEnvelope(&actual, s.call.in, s.Ranged(), s.Response)
}

// Ranged reports whether the user asked for a range.
func (s *Stream) Ranged() bool { return s.wire.Header.Get("Range") != "" || s.client.Sends("Range") }

// CanRepeat reports whether Repeat may be used: the request only reads, and the reply
// is the whole of a resource.
func (s *Stream) CanRepeat() bool {
	return s.wire.Method == http.MethodGet && s.wire.SafeRead && !s.wire.Mutates && s.wire.Body == nil && !s.Ranged() &&
		s.Response.StatusCode == http.StatusOK && !s.Response.Uncompressed && s.Response.Header.Get("Content-Encoding") == ""
}

// Source names what was asked for. It may hold a secret.
func (s *Stream) Source() string { return s.Response.Request.URL.String() }

// Repeat sends the request again, with more headers.
func (s *Stream) Repeat(ctx context.Context, header http.Header) (*http.Response, error) {
	wire := s.wire
	wire.Header, wire.Compress, wire.ShowHead = wire.Header.Clone(), false, nil
	for name, values := range header {
		wire.Header[name] = values
	}
	return s.client.Do(ctx, wire)
}
