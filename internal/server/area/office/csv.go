package office

import (
	"bytes"
	"encoding/csv"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// WriteCSV writes rows as a file that spreadsheets read as UTF-8, and in which
// they run no cell as a formula. It may change the rows that it is given.
func WriteCSV(file *bytes.Buffer, rows iter.Seq[[]string]) error {
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	for row := range rows {
		for i, cell := range row {
			if needsEscape(cell) {
				row[i] = "'" + cell
			}
		}
		_ = out.Write(row) // Error reports it
	}
	out.Flush()
	// Excel reads a file as UTF-8 only if it is marked, and ASCII needs no mark.
	if utf8.RuneCount(text.Bytes()) != text.Len() {
		file.WriteString("\ufeff")
	}
	file.Write(text.Bytes())
	return out.Error()
}

// Unguard reverses WriteCSV's escaping of a field that could be run as a formula.
func Unguard(field string) string {
	if text, quoted := strings.CutPrefix(field, "'"); quoted && needsEscape(text) {
		return text
	}
	return field
}

// needsEscape reports whether a spreadsheet would run text as a formula. A plain number
// is safe. Leading apostrophes are skipped, so that Unguard never removes one that
// belongs to the text.
func needsEscape(text string) bool {
	text = strings.TrimLeft(text, "'")
	start := strings.TrimLeft(text, " \t\r\n")
	return start != "" && strings.ContainsAny(start[:1], "=+-@") && !IsNumber(text)
}

// IsNumber reports whether text is a plain decimal number, which Inf and 0x1F are
// not.
func IsNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "+-.0123456789eE") == ""
}
