package output

import (
	"bufio"
	"strings"
)

// Marked is a text with parts to highlight.
type Marked struct {
	Text string
	// Marks are in order.
	Marks []Mark
}

// Mark is a range of code points, with an exclusive end.
type Mark struct{ Start, End int }

// Excerpt is one result of a search.
type Excerpt struct {
	Title Marked
	// Source says what and where it is.
	Source  string
	Passage Marked
}

// Excerpts prints each title with its source, and its passage below.
func (p *Printer) Excerpts(excerpts []Excerpt) error {
	w := page{bufio.NewWriter(p.stdout), p.screen}
	for i, e := range excerpts {
		if i > 0 {
			w.line()
		}
		w.line(w.marked(e.Title, bold), "  ", w.paint(dim, oneLine(e.Source)))
		if e.Passage.Text != "" {
			w.line("  ", w.marked(e.Passage, regular))
		}
	}
	return w.flush()
}

// marked keeps the text whole, whatever ranges a server has sent.
func (s screen) marked(m Marked, rest style) string {
	var b strings.Builder
	text, done := []rune(m.Text), 0
	paintTo := func(end int, with style) {
		end = max(done, min(end, len(text)))
		b.WriteString(s.paint(with, oneLine(string(text[done:end]))))
		done = end
	}
	for _, mark := range m.Marks {
		paintTo(mark.Start, rest)
		paintTo(mark.End, highlight)
	}
	paintTo(len(text), rest)
	return b.String()
}
