package markdown

import (
	"iter"
	"strings"
)

// heading is a top-level heading. Headings inside lists and quotations do not
// divide a Note.
type heading struct {
	level int
	title string
	// start and next are the offsets of its first line and of the line after its last.
	start, next int
}

// leaf is the kind of block that the previous line left open.
type leaf int

const (
	noLeaf leaf = iota
	paragraph
	// definitions is a paragraph that holds only link definitions so far.
	definitions
	table
	fencedCode
	rawHTML
)

const (
	// codeIndent is the indentation at which a line is code instead of a marker.
	codeIndent = 4
	// maxNesting bounds the work for one line. Deeper markers are read as text.
	maxNesting = 32
	// quotation marks a block quote in scanner.containers, whose other entries are the
	// widths of list items.
	quotation = 0
)

// scanner follows CommonMark's block structure, one line at a time, just far
// enough to tell headings from lines that look like them. A copy is independent.
type scanner struct {
	containers [maxNesting]int
	depth      int
	// emptyItem is set while the innermost list item has no content.
	emptyItem  bool
	afterBlank bool
	leaf       leaf
	// leafStart is the offset of the leaf's first line.
	leafStart int
	// closer ends a fenced or raw leaf; raw HTML with none ends at a blank line.
	closer string
}

// headings yields the headings of text from an offset on, advancing s.
func (s *scanner) headings(text string, start int) iter.Seq[heading] {
	return func(yield func(heading) bool) {
		for l := range lines(text, start) {
			if h, ok := s.feed(text, l); ok && !yield(h) {
				return
			}
		}
	}
}

func (s *scanner) inText() bool {
	return s.leaf == paragraph || s.leaf == definitions || s.leaf == table
}

func (s *scanner) inVerbatim() bool { return s.leaf == fencedCode || s.leaf == rawHTML }

// feed takes the next line of text, and returns the heading that it completes.
func (s *scanner) feed(text string, l line) (heading, bool) {
	rest := expandTabs(l.text)
	// A second blank line changes nothing.
	if rest == "" && s.afterBlank {
		return heading{}, false
	}
	s.afterBlank = rest == ""
	rest, matched := s.continueContainers(rest)
	if matched == s.depth && s.inVerbatim() {
		s.continueVerbatim(rest)
		return heading{}, false
	}
	if matched == s.depth && s.leaf == paragraph {
		if level := underlineLevel(rest); level > 0 {
			s.leaf = noLeaf
			return heading{level, text[s.leafStart:l.start], s.leafStart, l.next}, s.depth == 0
		}
	}
	s.emptyItem = false
	rest, matched = s.openContainers(rest, matched)
	indent := countLeading(rest, ' ')
	content := rest[indent:]
	level, title := 0, ""
	next, closer := noLeaf, ""
	switch {
	case content == "":
	case indent >= codeIndent:
		if s.inText() {
			s.continueText(content, l.start)
			return heading{}, false
		}
	case isRule(content):
	default:
		if level, title = atxHeading(content); level > 0 {
			break
		}
		if next, closer = verbatimStart(content, s.inText()); next != noLeaf {
			break
		}
		// Text continues a paragraph even without its containers' markers.
		if s.inText() {
			s.continueText(content, l.start)
			return heading{}, false
		}
		if next = paragraph; isDefinition(content) {
			next = definitions
		}
	}
	s.depth, s.leaf, s.leafStart, s.closer = matched, next, l.start, closer
	if next == rawHTML {
		s.continueVerbatim(content)
	}
	return heading{level, title, l.start, l.next}, level > 0 && s.depth == 0
}

// continueContainers strips the markers of the open containers that a line continues.
func (s *scanner) continueContainers(rest string) (string, int) {
	for i, width := range s.containers[:s.depth] {
		switch {
		case width == quotation:
			inside, ok := cutQuotation(rest)
			if !ok {
				return rest, i
			}
			rest = inside
		case rest == "":
			if s.emptyItem && i == s.depth-1 {
				return rest, i
			}
		case len(rest) > width && countLeading(rest[:width], ' ') == width:
			rest = rest[width:]
		default:
			return rest, i
		}
	}
	return rest, s.depth
}

// openContainers strips the markers of the containers that a line starts.
func (s *scanner) openContainers(rest string, matched int) (string, int) {
	for matched < maxNesting {
		inside, ok := cutQuotation(rest)
		width := quotation
		if !ok {
			if width = itemWidth(rest, matched == s.depth && s.inText()); width == 0 {
				break
			}
			inside = rest[min(width, len(rest)):]
		}
		s.containers[matched] = width
		matched++
		rest, s.depth, s.leaf, s.emptyItem = inside, matched, noLeaf, width != quotation && inside == ""
	}
	return rest, matched
}

func (s *scanner) continueText(content string, start int) {
	switch {
	case s.leaf == definitions && !isDefinition(content):
		s.leaf, s.leafStart = paragraph, start
	case s.leaf == paragraph && isTableRule(content):
		s.leaf = table
	}
}

func (s *scanner) continueVerbatim(rest string) {
	var closed bool
	switch {
	case s.leaf == fencedCode:
		indent := countLeading(rest, ' ')
		marks := countLeading(rest[indent:], s.closer[0])
		closed = indent < codeIndent && marks >= len(s.closer) && indent+marks == len(rest)
	case s.closer == "":
		closed = rest == ""
	default:
		closed = strings.Contains(strings.ToLower(rest), s.closer)
	}
	if closed {
		s.leaf = noLeaf
	}
}
