package markdown

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	extension = ".md"
	// reserved holds what a file name cannot hold on some system.
	reserved = `/\:*?"<>|`
	// maxFileName is the usual file system's limit, in bytes.
	maxFileName = 255
)

// IsNote reports whether fileName is a title followed by .md, in any case.
func IsNote(fileName string) bool {
	stem := len(fileName) - len(extension)
	return stem > 0 && strings.EqualFold(fileName[stem:], extension)
}

// FileName names the file of the Note with this title; Title reverses it. A
// reserved character becomes a code such as %2F. A percent sign becomes %25
// only where it would otherwise start such a code.
func FileName(title string) (string, error) {
	switch {
	case strings.TrimSpace(title) == "":
		return "", invalid("the title is empty")
	case !utf8.ValidString(title):
		return "", invalid("the title is not valid UTF-8")
	case strings.ContainsFunc(title, unicode.IsControl):
		return "", invalid("the title holds a control character, such as a tab or a line break")
	}
	var name strings.Builder
	for i, r := range title {
		if _, _, isCode := readCode(title[i:]); isCode || strings.ContainsRune(reserved, r) {
			fmt.Fprintf(&name, "%%%02X", r)
		} else {
			name.WriteRune(r)
		}
	}
	name.WriteString(extension)
	if name.Len() > maxFileName {
		return "", invalid("the title is too long: its file name takes %d bytes, and the limit is %d", name.Len(), maxFileName)
	}
	return name.String(), nil
}

// Title is the title of the Note in the file with this name.
func Title(fileName string) string {
	if IsNote(fileName) {
		fileName = fileName[:len(fileName)-len(extension)]
	}
	var title strings.Builder
	for i := 0; i < len(fileName); i++ {
		c, escaped, isCode := readCode(fileName[i:])
		switch {
		case !isCode:
			c = fileName[i]
		case escaped:
			c = '%'
		}
		title.WriteByte(c)
		if isCode {
			i += len("2F")
		}
	}
	return title.String()
}

// readCode reads the code of a reserved character at the start of text: %2F, or
// escaped any number of times, as in %252F.
func readCode(text string) (c byte, escaped, ok bool) {
	const hex = "0123456789ABCDEF"
	rest, ok := strings.CutPrefix(text, "%")
	if !ok {
		return 0, false, false
	}
	for strings.HasPrefix(rest, "25") {
		rest, escaped = rest[2:], true
	}
	for _, c := range []byte(reserved) {
		if len(rest) >= 2 && rest[0] == hex[c>>4] && rest[1] == hex[c&15] {
			return c, escaped, true
		}
	}
	return 0, false, false
}
