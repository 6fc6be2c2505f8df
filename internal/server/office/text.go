package office

import "strings"

// MarkdownText returns one line of plain text as Markdown that shows just that.
func MarkdownText(line string) string {
	var text strings.Builder
	for _, r := range line {
		if strings.ContainsRune("\\`*_[]<>#&~$", r) {
			text.WriteByte('\\')
		}
		text.WriteRune(r)
	}
	return text.String()
}
