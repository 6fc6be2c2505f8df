package invoke

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/registry"
)

// Record is one event, JSON value or line of a stream.
type Record struct {
	// JSON is the value. Text that is not JSON is a string.
	JSON json.RawMessage
	// Event and ID are those of a server-sent event.
	Event, ID string
}

// HasRecords reports whether the stream is for Records.
func (s *Stream) HasRecords() bool { return s.Kind >= KindLog }

// Records yields each record as soon as it has arrived. An error is the last thing
// yielded.
func (s *Stream) Records() iter.Seq2[Record, error] {
	// The limit applies to each record.
	body := &io.LimitedReader{R: s.Response.Body}
	next := valuesOf(body)
	switch s.Kind {
	case KindEvents:
		next = eventsOf(body)
	case KindLog:
		next = linesOf(body)
	default:
	}
	return func(yield func(Record, error) bool) {
		for {
			body.N = MaxHeld
			record, err := next()
			classified, isClassified := errors.AsType[*failure.Error](err)
			switch {
			case isClassified:
				err = classified
			case body.N == 0:
				err = Unusable(s.call.action, failure.New(failure.Failed, "a record of the stream is larger than %d MiB", MaxHeld>>20).WithHint(rawHint))
			case err == io.EOF: //nolint:errorlint // A stream ends with io.EOF itself.
				return
			case err != nil:
				err = Unusable(s.call.action, failure.New(failure.Failed, "cannot read the next record of the stream: %w", err).WithHint(rawHint))
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

const rawHint = "--output - gives the stream as it comes"

func valuesOf(r io.Reader) func() (Record, error) {
	decoder := newDecoder(r)
	return func() (Record, error) {
		value, err := decoder.ReadValue()
		return Record{JSON: bytes.Clone(value)}, err
	}
}

// eventsOf skips keep-alives, and the [DONE] with which chat services end.
func eventsOf(r io.Reader) func() (Record, error) {
	frames := sse.NewReader(r)
	return func() (Record, error) {
		for {
			frame, err := frames.Next()
			if err != nil || frame.Data != "" && frame.Data != "[DONE]" {
				return Record{JSON: jsonOrString([]byte(frame.Data)), Event: frame.Event, ID: frame.ID}, err
			}
		}
	}
}

func linesOf(r io.Reader) func() (Record, error) {
	lines := bufio.NewReader(r)
	return func() (Record, error) {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 && errors.Is(err, io.EOF) {
			err = nil
		}
		// A JSON text sequence starts each line with a record separator.
		return Record{JSON: jsonOrString(bytes.TrimRight(bytes.TrimPrefix(line, []byte{0x1e}), "\r\n"))}, err
	}
}

func jsonOrString(text []byte) json.RawMessage {
	if utf8.Valid(text) && registry.WellFormed(text) {
		return text
	}
	return rawjson.AppendQuote(nil, string(text))
}
