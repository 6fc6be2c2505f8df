package generate

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// inlineMarkup matches Markdown within a line. Its groups are two forms of code, an
// escaped character, a bare address, a link's text and address, and three of emphasis.
var inlineMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("``(.+?)``|`([^`]+)`" + `|\\([[:punct:]])|<(https?://[^>\s]+)>|!?\[([^\]]*)\]\(([^)\s]*)[^)]*\)` +
		`|\*\*(\S.*?)\*\*|\B\*([^\s*][^*]*)\*\B|\b__?([^\s_][^_]*)__?\b`)
})

// markdownToHTML converts as much of Markdown as help needs, and passes HTML through. A
// full parser would build its tables at the start of every command.
func markdownToHTML(source string) string {
	var page strings.Builder
	fenced := false
	for line := range strings.Lines(source) {
		text := strings.TrimSpace(strings.TrimLeft(line, " \t>"))
		marker, rest, _ := strings.Cut(text, " ")
		number := strings.TrimRight(marker, ".)")
		switch {
		case strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`"), strings.HasPrefix(text, "~~~"):
			if fenced = !fenced; fenced {
				page.WriteString("<pre>")
			} else {
				page.WriteString("</pre>")
			}
		case fenced:
			page.WriteString(html.EscapeString(line))
		case strings.Trim(text, "|-=:*_ ") == "":
			page.WriteString("<p></li>") // A blank line, a rule, or the line below a table's header.
		case strings.HasPrefix(text, "|"):
			page.WriteString("<p>" + inlineToHTML(strings.Trim(text, "| ")) + "</p>")
		case strings.Trim(marker, "#") == "":
			page.WriteString("<p>" + inlineToHTML(rest) + "</p>")
		case marker == "-", marker == "*", marker == "+", number != marker && number != "" && strings.Trim(number, "0123456789") == "":
			page.WriteString("<li>" + inlineToHTML(rest) + "\n")
		default:
			page.WriteString(inlineToHTML(text) + "\n")
		}
	}
	return page.String()
}

func inlineToHTML(text string) string {
	// Most lines have no markup, or none near their start, and need not be searched whole.
	first := strings.IndexAny(text, "`\\<![*_")
	if first < 0 {
		return text
	}
	var out strings.Builder
	done, from := 0, max(first-1, 0)
	for _, match := range inlineMarkup().FindAllStringSubmatchIndex(text[from:], -1) {
		group := func(n int) string { return text[from+max(match[2*n], 0) : from+max(match[2*n+1], 0)] }
		out.WriteString(text[done : from+match[0]])
		done = from + match[1]
		if literal := cmp.Or(group(1), group(2), group(3), group(4)); literal != "" {
			out.WriteString(html.EscapeString(literal))
		} else if emphasised := cmp.Or(group(7), group(8), group(9)); emphasised != "" {
			out.WriteString(inlineToHTML(emphasised))
		} else {
			out.WriteString(`<a href="` + html.EscapeString(group(6)) + `">` + inlineToHTML(group(5)) + "</a>")
		}
	}
	return out.String() + text[done:]
}
