// Package sse reads and writes server-sent events (text/event-stream).
//
// A reader yields only complete frames, each as soon as its last byte has
// arrived, and holds at most MaxFrame bytes. No value given to the writer can
// end its frame early or add a field to it.
package sse

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// MediaType is the content type of an event stream.
const MediaType = "text/event-stream"

// MaxFrame is the most bytes that one frame may take on the wire.
const MaxFrame = 1 << 20

// ErrTooLarge reports a frame of more than MaxFrame bytes.
var ErrTooLarge = errors.New("the server sent an event of more than 1 MiB")

// Frame is the lines up to and including a blank one. A frame of comments,
// such as a keep-alive, has only Raw.
type Frame struct {
	// Raw is the frame as it was sent, so that the frames of a stream, joined,
	// are that stream. When a final CRLF arrives in two parts, its LF starts
	// the next frame's Raw.
	Raw string
	// ID is the frame's own id field. It is not inherited from earlier frames.
	ID    string
	Event string
	// Data is the data fields, joined by line feeds.
	Data string
}

// Reader splits a stream into frames. Lines may end in LF, CR or CRLF.
type Reader struct {
	in      *bufio.Reader
	started bool // the line that may hold a byte order mark has been read
	afterCR bool // an LF that comes next belongs to the previous line
}

// NewReader returns a Reader of the frames in r.
func NewReader(r io.Reader) *Reader { return &Reader{in: bufio.NewReader(r)} }

// Next returns the next frame. The error is io.EOF if the stream ended between
// frames, and io.ErrUnexpectedEOF if it ended within one, which is dropped.
// A Reader is of no use after an error.
func (r *Reader) Next() (Frame, error) {
	var (
		frame   Frame
		raw     []byte
		data    []string
		start   int // where the current line starts in raw
		hasLine bool
	)
	for {
		b, err := r.in.ReadByte()
		if errors.Is(err, io.EOF) && (hasLine || start < len(raw)) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return Frame{}, err
		}
		if len(raw) >= MaxFrame {
			return Frame{}, ErrTooLarge
		}
		raw = append(raw, b)
		secondHalf := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		if secondHalf {
			start = len(raw)
		}
		if secondHalf || (b != '\r' && b != '\n') {
			continue
		}

		line := string(raw[start : len(raw)-1])
		start = len(raw)
		if !r.started {
			r.started, line = true, strings.TrimPrefix(line, "\ufeff")
		}
		if line != "" {
			hasLine, data = true, frame.parseField(line, data)
		} else if hasLine {
			frame.Raw, frame.Data = string(raw)+r.bufferedLF(), strings.Join(data, "\n")
			return frame, nil
		}
	}
}

// parseField parses one field line into f, and returns data with any data field appended.
func (f *Frame) parseField(line string, data []string) []string {
	name, value, _ := strings.Cut(line, ":")
	value = strings.TrimPrefix(value, " ")
	switch {
	case name == "data":
		return append(data, value)
	case name == "event":
		f.Event = value
	case name == "id" && !strings.Contains(value, "\x00"):
		f.ID = value
	}
	return data
}

// bufferedLF consumes the LF of a CRLF if it is already buffered. Waiting for it
// would delay every frame of a stream whose lines end in CR.
func (r *Reader) bufferedLF() string {
	if !r.afterCR || r.in.Buffered() == 0 {
		return ""
	}
	if next, _ := r.in.Peek(1); next[0] != '\n' {
		return ""
	}
	r.afterCR = false
	_, _ = r.in.Discard(1)
	return "\n"
}
