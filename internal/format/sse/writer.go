package sse

import (
	"fmt"
	"io"
	"strings"
)

// Write sends the frame's ID, Event and Data in one write, and ignores Raw. A
// frame with none of them is sent as a comment, which serves as a keep-alive.
// Line endings of any kind in Data are read back as line feeds.
func Write(w io.Writer, f Frame) error {
	if strings.ContainsAny(f.ID+f.Event, "\r\n\x00") {
		return fmt.Errorf("the id %q or name %q of an event holds a line break or NUL", f.ID, f.Event)
	}
	var text []byte
	if f.ID != "" {
		text = fmt.Appendf(text, "id: %s\n", f.ID)
	}
	if f.Event != "" {
		text = fmt.Appendf(text, "event: %s\n", f.Event)
	}
	if f.Data != "" {
		data := strings.ReplaceAll(strings.ReplaceAll(f.Data, "\r\n", "\n"), "\r", "\n")
		for line := range strings.SplitSeq(data, "\n") {
			text = fmt.Appendf(text, "data: %s\n", line)
		}
	}
	if text == nil {
		text = []byte(": keep-alive\n")
	}
	_, err := w.Write(append(text, '\n'))
	return err
}
