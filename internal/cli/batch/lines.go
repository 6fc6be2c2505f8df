package batch

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/registry"
)

// maxLine leaves room for the action's ID beside the largest input.
const maxLine = registry.MaxInput + 4<<10

const (
	markUTF8, markLittle, markBig = "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"

	lineHint = `write one object on each line, as {"action": ID, "input": {...}}; 'jq -c' does so`
)

// eachLine yields each line that is not blank, as UTF-8 that is valid until the
// next, or else why it is unusable. It never waits for a byte past the line's
// end, and refuses a long line before it has read all of it.
func eachLine(input io.Reader, yield func(number int, text []byte, err error) bool) error {
	reader := bufio.NewReaderSize(input, maxLine+len(markUTF8+"\r\n"))
	next := func() ([]byte, error) { return reader.ReadSlice('\n') }
	head, err := reader.Peek(len(markBig))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	wide := string(head) == markLittle || string(head) == markBig
	if wide {
		next = utf16Lines(reader, string(head))
	}
	for number := 1; ; number++ {
		text, err := next()
		long := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !long && !errors.Is(err, io.EOF) {
			return err
		}
		var unusable error
		if wide && !long {
			text, unusable = textfile.Read(bytes.NewReader(text), int64(2*len(text)))
		}
		// Files that were joined have a mark at the start of each.
		text = bytes.TrimRight(bytes.TrimPrefix(text, []byte(markUTF8)), "\r\n")
		if long || len(text) > maxLine {
			unusable = failure.New(failure.InvalidInput, "the line is longer than the limit of %d KiB", maxLine>>10).
				WithHint("send less in one line; 'calternal put' uploads a file of any size")
		}
		if (unusable != nil || len(bytes.TrimSpace(text)) > 0) && !yield(number, text, unusable) {
			return nil
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = next()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// utf16Lines is ReadSlice for UTF-16. It puts the byte order mark before each
// line, so that lines are decoded separately and a broken character fails only its
// own.
func utf16Lines(reader *bufio.Reader, mark string) func() ([]byte, error) {
	newline := "\n\x00"
	if mark == markBig {
		newline = "\x00\n"
	}
	line := []byte(mark)
	return func() ([]byte, error) {
		for line = line[:len(mark)]; len(line) < 2*reader.Size(); {
			unit, err := reader.Peek(len(newline))
			line = append(line, unit...)
			if _, _ = reader.Discard(len(unit)); err != nil || string(unit) == newline {
				return line, err
			}
		}
		return line, bufio.ErrBufferFull
	}
}

// parse makes a job of a line, failed already if the line cannot run.
func (b Batch) parse(number int, text []byte, err error) *job {
	j := &job{Outcome: Outcome{Line: number}, done: make(chan struct{})}
	if err == nil {
		err = b.fill(j, text)
	}
	if err != nil {
		j.Failure = failure.From(err)
	}
	return j
}

// fill finds the action before it checks the rest of the line, because an invalid
// read, unlike an invalid write, does not stop later lines.
func (b Batch) fill(j *job, text []byte) error {
	if err := registry.CheckJSON(text); err != nil {
		// The place is given within the text, which is always its own line 1.
		return malformed("the line is not valid JSON: %s", bytes.TrimPrefix([]byte(err.Error()), []byte("line 1, ")))
	}
	line := gjson.ParseBytes(text)
	id := line.Get("action")
	if !line.IsObject() || id.Type != gjson.String {
		return malformed(`the line is not an object with an ID in "action"`)
	}
	action, err := b.Find(id.Str)
	if err != nil {
		return err
	}
	j.action = action
	for key, value := range line.ForEach {
		switch {
		case key.Str != "action" && key.Str != "input":
			return malformed("the line has an unknown key %.60q", key.Str)
		case key.Str == "input" && value.Type != gjson.Null:
			if j.input, err = registry.ParseInput([]byte(value.Raw)); err != nil {
				return err
			}
		}
	}
	return nil
}

func malformed(format string, args ...any) error {
	return failure.New(failure.InvalidInput, format, args...).WithHint(lineHint)
}
