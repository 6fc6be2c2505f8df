package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll returns the frames without their Raw, which it joins.
func readAll(in io.Reader) (frames []Frame, raw string, err error) {
	for r := NewReader(in); ; {
		f, err := r.Next()
		if err != nil {
			return frames, raw, err
		}
		raw, f.Raw = raw+f.Raw, ""
		frames = append(frames, f)
	}
}

func TestLineEndings(t *testing.T) {
	const stream = "\ufeffid: 1\nevent:a\ndata: x\ndata\ndata:  y\nretry: 5\n\n\n: note\n\nid: \x00\ndata: z\n\n"
	want := []Frame{{ID: "1", Event: "a", Data: "x\n\n y"}, {}, {Data: "z"}}
	for _, ending := range []string{"\n", "\r", "\r\n"} {
		text := strings.ReplaceAll(stream, "\n", ending)
		got, raw, err := readAll(strings.NewReader(text))
		if !slices.Equal(got, want) || raw != text || !errors.Is(err, io.EOF) {
			t.Errorf("%q: got %q, raw %q, %v", ending, got, raw, err)
		}
	}
}

func TestOnlyCompleteBoundedFrames(t *testing.T) {
	for tail, want := range map[string]error{
		"data: b":                               io.ErrUnexpectedEOF,
		"data: b\r\n":                           io.ErrUnexpectedEOF,
		strings.Repeat("data: b\n", MaxFrame/7): ErrTooLarge,
	} {
		got, _, err := readAll(strings.NewReader("data: a\n\n" + tail))
		if len(got) != 1 || !errors.Is(err, want) {
			t.Errorf("%.20q: got %d frames and %v, want 1 and %v", tail, len(got), err, want)
		}
	}
}

func TestFrameNeedsNoFurtherByte(t *testing.T) {
	reads := 0
	in := io.MultiReader(strings.NewReader("data: a\r\r"), readerFunc(func() { reads++ }))
	if f, err := NewReader(in).Next(); f.Data != "a" || err != nil || reads != 0 {
		t.Errorf("got %q, %v after %d more reads", f, err, reads)
	}
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func FuzzFrames(f *testing.F) {
	f.Add("id: 1\r\ndata: a\r\n\r\n:\r\rdata\n\ndata: cut", "1")
	f.Add("a\n\nid: 2", "1\nevent: b")
	f.Fuzz(func(t *testing.T, text, id string) {
		whole, raw, _ := readAll(strings.NewReader(text))
		split, _, _ := readAll(iotest.OneByteReader(strings.NewReader(text)))
		if !slices.Equal(whole, split) || !strings.HasPrefix(text, raw) {
			t.Fatalf("whole %q, byte by byte %q, raw %q", whole, split, raw)
		}

		var wire strings.Builder
		if Write(&wire, Frame{ID: id, Data: text}) != nil || wire.Len() > MaxFrame {
			return
		}
		want := Frame{ID: id, Data: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)}
		if got, _, _ := readAll(strings.NewReader(wire.String())); !slices.Equal(got, []Frame{want}) {
			t.Fatalf("wrote %q, read %q", want, got)
		}
	})
}
