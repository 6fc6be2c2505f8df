package office

import (
	"strconv"
	"strings"
)

// CSVCell returns text as a CSV cell that no spreadsheet runs as a formula. A plain
// number stays a number.
func CSVCell(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	if start == "" || !strings.ContainsAny(start[:1], "=+-@") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "+-.0123456789eE") == "" {
		return text
	}
	return "'" + text
}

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
