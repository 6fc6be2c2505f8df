package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether r controls a terminal instead of being shown: C0 and
// C1 controls, line separators, and overrides that reorder text.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Clean makes text safe for a terminal by spelling out control characters, as
// in \x1b. Tabs and line breaks stay; CRLF becomes LF.
func Clean(text string) string {
	return escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

// EscapeNewlines keeps a line break in a name from starting a line of output.
func EscapeNewlines(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

// oneLine is Clean for a cell or a label, where a tab or a line break would
// forge another.
func oneLine(text string) string { return escapeControls(text, "") }

func escapeControls(text, keep string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case !isControl(r) || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// ShellQuote returns word as one argument for a POSIX shell, quoted only when
// it needs to be.
func ShellQuote(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r)
	}
	// zsh expands a leading = to the path of a command.
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// validText replaces stray bytes, which some terminals take for C1 controls.
func validText(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }
