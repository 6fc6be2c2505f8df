// Package yamljson reads YAML as JSON. Keys keep their order and are always
// strings, no digit of a number changes, dates stay strings, aliases expand only
// within a limit, and every error has a line.
package yamljson

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Error is a problem on one line, counted from 1.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func errorAt(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// Parse returns the root of each document in the text. Its errors are *Error.
func Parse(text string) ([]*yaml.Node, error) {
	if text == "" { // Most Notes have no frontmatter, and a decoder is expensive to set up.
		return nil, nil
	}
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			return nil, errorAt(lineAfter(text[:at]), "it is not UTF-8")
		}
		if isForbidden(r) {
			return nil, errorAt(lineAfter(text[:at]), "it holds a control character")
		}
	}
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, syntaxError(text, err)
		}
		roots = append(roots, document.Content[0])
	}
}

// isForbidden reports the characters that the YAML parser refuses without giving a
// line.
func isForbidden(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r) || r == 0xfffe || r == 0xffff
}

// lineAfter is the line of whatever follows the text.
func lineAfter(text string) int {
	return 1 + strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// syntaxError extracts the line from the parser's message, which is the only place
// that has it.
func syntaxError(text string, err error) error {
	problem, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
		// Parser errors, unlike scanner errors, count lines from 0.
		expected, _ := strings.CutPrefix(problem, "did not find expected ")
		switch expected {
		case "key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>":
			line++
		}
	} else if rest, ok := strings.CutPrefix(problem, "unknown anchor '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		before, _, _ := strings.Cut(text, "*"+name)
		line = lineAfter(before)
	}
	last := lineAfter(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"))
	return errorAt(max(1, min(line, last)), "%s", problem)
}
