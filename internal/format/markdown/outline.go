package markdown

import (
	"iter"
	"strings"
)

// Block is a heading, a paragraph, a table or the text of one list item. Code,
// HTML and link definitions are not blocks.
type Block struct {
	// Line is the line of the file on which it starts, from 1.
	Line int
	// Text is its words on one line, without its markers and its ID.
	Text string
	// ID is the name, without the caret, that ends the block as in "Call ^a1".
	// Most blocks have none.
	ID string
}

// Blocks returns the body's blocks in order.
func (d Document) Blocks() []Block {
	var blocks []Block
	number, counted := d.lineOf(0), 0
	for p := range inlineBlocks(d.body) {
		number, counted = number+lineNumber(d.body[counted:p.start])-1, p.start
		words := strings.Fields(strings.ToValidUTF8(strings.Join(p.lines, " "), "\ufffd"))
		if len(words) == 0 {
			continue
		}
		block := Block{Line: number}
		if id, ok := strings.CutPrefix(words[len(words)-1], "^"); ok && isBlockID(id) {
			block.ID, words = id, words[:len(words)-1]
		}
		block.Text = strings.Join(words, " ")
		// An ID on a line of its own names the block above it.
		if last := len(blocks) - 1; block.Text == "" && last >= 0 && blocks[last].ID == "" {
			blocks[last].ID = block.ID
			continue
		}
		blocks = append(blocks, block)
	}
	return blocks
}

func isBlockID(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isLetter(r) && r != '-' && (r < '0' || r > '9') })
}

// inlineBlock is a run of lines that is read as inline text.
type inlineBlock struct {
	start, end int
	// lines are without their markers, and valid until the next block.
	lines []string
}

func inlineBlocks(body string) iter.Seq[inlineBlock] {
	return func(yield func(inlineBlock) bool) {
		var s scanner
		var open inlineBlock
		for l := range lines(body, 0) {
			above := s
			s.feed(body, l)
			text, ok := above.inlineText(l, &s)
			if len(open.lines) > 0 && (!ok || s.leafStart == l.start) {
				if !yield(open) {
					return
				}
				open.lines = open.lines[:0]
			}
			if !ok {
				continue
			}
			if len(open.lines) == 0 {
				open.start = l.start
			}
			open.end, open.lines = l.end(), append(open.lines, text)
		}
		if len(open.lines) > 0 {
			yield(open)
		}
	}
}

// inlineText returns the inline text of l, if it has any. next is the scanner's
// state after l.
func (s scanner) inlineText(l line, next *scanner) (string, bool) {
	if next.inVerbatim() || next.leaf == definitions || next.afterBlank || !next.inText() && next.leafStart != l.start {
		return "", false
	}
	rest, _ := s.openContainers(s.continueContainers(expandTabs(l.text)))
	if next.inText() {
		return rest, true
	}
	level, title := atxHeading(unindent(rest))
	return title, level > 0
}
