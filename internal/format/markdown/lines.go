package markdown

import (
	"iter"
	"strings"
)

const (
	blanks     = " \t"
	whitespace = " \t\r\n"
)

// line is text up to LF, CRLF or CR, which it excludes.
type line struct {
	text        string
	start, next int
}

func (l line) end() int { return l.start + len(l.text) }

// lineAt returns the rest of the line from an offset.
func lineAt(text string, start int) line {
	end := start
	for end < len(text) && text[end] != '\n' && text[end] != '\r' {
		end++
	}
	next := min(end+1, len(text))
	if strings.HasPrefix(text[end:], "\r\n") {
		next++
	}
	return line{text[start:end], start, next}
}

func lines(text string, start int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for start < len(text) {
			l := lineAt(text, start)
			if !yield(l) {
				return
			}
			start = l.next
		}
	}
}

func lineStart(text string, offset int) int {
	return strings.LastIndexAny(text[:offset], "\r\n") + 1
}

// lineNumber returns the 1-based number of the line on which the text after before
// starts.
func lineNumber(before string) int {
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

func endsLine(text string) bool {
	return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r")
}

// countLeading returns how many copies of c text starts with.
func countLeading(text string, c byte) int {
	n := 0
	for n < len(text) && text[n] == c {
		n++
	}
	return n
}
