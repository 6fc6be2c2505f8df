package markdown

import "strings"

// Slide returns text as whole lines that stay one slide among others. A rule,
// which would start the next, becomes its HTML, and a block that would run on
// into the next is closed.
func Slide(text string) string {
	var out strings.Builder
	var s scanner
	for l := range lines(text, 0) {
		_, underlined := s.feed(text, l)
		if content := unindent(expandTabs(l.text)); content != "" && isRule(content) && !underlined && s.depth == 0 && s.leaf == noLeaf {
			l.text = "<hr>\n"
		}
		out.WriteString(l.text + "\n")
	}
	if s.depth == 0 && s.inVerbatim() && s.closer != "" {
		out.WriteString(s.closer + "\n")
	}
	return out.String()
}
