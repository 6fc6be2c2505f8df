package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/format/rawjson"
)

const (
	jsonType = "application/json"
	maxReply = 1 << 20
	// keepAlive is the longest silence, however long a call takes.
	keepAlive = 5 * time.Second
	// stallTimeout is how long a client may leave a reply unread.
	stallTimeout = 2 * time.Minute
)

var errOmitted = errors.New("a batch carries only JSON replies of at most 1 MiB")

// recorder holds one call's reply. It ends a call whose body it cannot carry, such
// as a download or a stream of events.
type recorder struct {
	header  http.Header
	status  int
	body    bytes.Buffer
	omitted bool
	cancel  func()
}

func (r *recorder) record(handler http.Handler, request *http.Request) {
	defer func() {
		// A streaming route aborts its connection when a write fails. Here that is only this call's.
		if r.omitted {
			if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // It is the panic's exact value.
				panic(cause)
			}
		}
	}()
	handler.ServeHTTP(r, request)
	r.WriteHeader(http.StatusOK)
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	if r.status < http.StatusOK {
		r.status = status
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if r.omitted || r.body.Len()+len(p) > maxReply || !strings.HasPrefix(r.header.Get("Content-Type"), jsonType) {
		r.omitted = true
		r.cancel()
		return 0, errOmitted
	}
	return r.body.Write(p)
}

// line returns the reply as one line of JSON. It is built by hand so that the body
// is not parsed again.
func (r *recorder) line() []byte {
	line := strconv.AppendInt(append(make([]byte, 0, r.body.Len()+128), `{"status":`...), int64(r.status), 10)
	line = append(line, `,"headers":{`...)
	for name, values := range r.header {
		switch name {
		case "Cache-Control", "Content-Length", "Content-Type", "Set-Cookie", "X-Content-Type-Options":
		default:
			line = append(rawjson.AppendQuote(append(rawjson.AppendQuote(line, name), ':'), strings.Join(values, ", ")), ',')
		}
	}
	line = append(bytes.TrimSuffix(line, []byte(",")), '}')
	body := bytes.TrimSpace(r.body.Bytes())
	if bytes.IndexByte(body, '\n') >= 0 {
		var compact bytes.Buffer
		r.omitted = json.Compact(&compact, body) != nil || r.omitted
		body = compact.Bytes()
	}
	if r.omitted {
		line = append(line, `,"omitted":true`...)
	} else if len(body) > 0 {
		line = append(append(line, `,"body":`...), body...)
	}
	return append(line, "}\n"...)
}

// stream writes the replies, and a blank line whenever a call is slow.
type stream struct {
	mu      sync.Mutex
	buffer  *bufio.Writer
	control *http.ResponseController
	timer   *time.Timer // nil once the stream is closed
}

func startStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	// From here on an error cuts the connection, and cannot pass for a refusal of the batch.
	w.WriteHeader(http.StatusOK)
	s := &stream{buffer: bufio.NewWriterSize(w, 32<<10), control: http.NewResponseController(w)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(keepAlive, func() { _ = s.send([]byte("\n"), true) }) // The next reply meets the same error.
	s.extendDeadline()
	return s
}

func (s *stream) extendDeadline() { _ = s.control.SetWriteDeadline(time.Now().Add(stallTimeout)) }

func (s *stream) send(line []byte, flush bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return nil
	}
	if _, err := s.buffer.Write(line); err != nil || !flush {
		return err
	}
	s.timer.Reset(keepAlive)
	s.extendDeadline()
	return errors.Join(s.buffer.Flush(), s.control.Flush())
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.timer = nil
	_ = s.buffer.Flush() // It fails only when the client has gone.
	_ = s.control.SetWriteDeadline(time.Time{})
}
