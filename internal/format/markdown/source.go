package markdown

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source finds the bytes of YAML nodes. The parser records only where a node
// starts, in lines and characters.
type source struct {
	text string
	// offsets holds each character's offset, and lineStarts each line's first character.
	offsets, lineStarts []int
}

// yamlBreaks is every character at which the parser starts a new line.
const yamlBreaks = "\r\n\u0085\u2028\u2029"

func newSource(text string) source {
	s := source{text: text, lineStarts: []int{0}}
	for i, r := range text {
		s.offsets = append(s.offsets, i)
		if strings.ContainsRune(yamlBreaks, r) && !strings.HasPrefix(text[i:], "\r\n") {
			s.lineStarts = append(s.lineStarts, len(s.offsets))
		}
	}
	return s
}

func (s source) start(n *yaml.Node) int {
	if n.Line <= len(s.lineStarts) {
		if i := s.lineStarts[n.Line-1] + n.Column - 1; i < len(s.offsets) {
			return s.offsets[i]
		}
	}
	return len(s.text)
}

// at is the byte at an offset, or 0 past the end.
func (s source) at(offset int) byte {
	if offset < len(s.text) {
		return s.text[offset]
	}
	return 0
}

// skip returns the offset after any white space and comments.
func (s source) skip(offset int) int {
	for {
		switch s.at(offset) {
		case ' ', '\t', '\r', '\n':
			offset++
		case '#':
			offset = lineAt(s.text, offset).next
		default:
			return offset
		}
	}
}

// skipPast returns the offset after the next token if that is c, and otherwise offset
// itself.
func (s source) skipPast(offset int, c byte) int {
	if next := s.skip(offset); s.at(next) == c {
		return next + 1
	}
	return offset
}

// end is the offset after a node's last byte.
func (s source) end(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		return min(s.start(n)+len("*")+len(n.Value), len(s.text))
	}
	if isBlockCollection(n) {
		return s.end(n.Content[len(n.Content)-1])
	}
	offset := s.afterAnchorAndTag(n)
	content := s.skip(offset)
	switch {
	case n.Kind != yaml.ScalarNode:
		return s.flowEnd(n, content)
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.quotedEnd(content)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return lineAt(s.text, s.unquotedEnd(lineAt(s.text, content).end(), n.Value)).end()
	case n.Value == "":
		return offset
	}
	return s.unquotedEnd(content, n.Value)
}

func isBlockCollection(n *yaml.Node) bool {
	return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
}

// afterAnchorAndTag returns the offset after a node's anchor and tag.
func (s source) afterAnchorAndTag(n *yaml.Node) int {
	offset := s.start(n)
	// The parser does not mark a node whose tag is a lone !.
	tagged := n.Style&yaml.TaggedStyle != 0 || s.at(offset) == '!'
	for _, present := range []bool{n.Anchor != "", tagged} {
		if present {
			offset = s.skip(offset)
			for offset < len(s.text) && strings.IndexByte(whitespace+",]}", s.text[offset]) < 0 {
				offset++
			}
		}
	}
	return offset
}

func (s source) flowEnd(n *yaml.Node, content int) int {
	last := min(content+1, len(s.text))
	if len(n.Content) > 0 {
		last = s.end(n.Content[len(n.Content)-1])
	}
	switch s.at(content) {
	case '[':
		return s.skipPast(s.skipPast(last, ','), ']')
	case '{':
		return s.skipPast(s.skipPast(last, ','), '}')
	}
	// A lone pair in a list, as in [a: b], has no brackets of its own.
	return last
}

func (s source) quotedEnd(opening int) int {
	quote := s.at(opening)
	for i := opening + 1; i < len(s.text); i++ {
		switch c := s.text[i]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && s.at(i+1) == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(s.text)
}

// unquotedEnd returns the offset after an unquoted value. Folding changes only white
// space, so the value ends once all its other characters have been matched.
func (s source) unquotedEnd(offset int, value string) int {
	visible := func(r rune) bool { return !strings.ContainsRune(blanks+yamlBreaks, r) }
	for _, r := range value {
		if visible(r) {
			offset += max(0, strings.IndexFunc(s.text[offset:], visible))
			offset = min(offset+utf8.RuneLen(r), len(s.text))
		}
	}
	return offset
}

// indentAt is the indentation of the line that holds an offset.
func (s source) indentAt(offset int) string {
	return strings.Repeat(" ", countLeading(s.text[lineStart(s.text, offset):], ' '))
}
