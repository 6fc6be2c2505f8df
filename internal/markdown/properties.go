package markdown

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

const (
	// MaxFrontmatter is the most YAML, in bytes, that is read as properties.
	MaxFrontmatter = 256 << 10
	// maxExpanded and maxDepth bound what aliases can multiply.
	maxExpanded = 4 * MaxFrontmatter
	maxDepth    = 64
)

// Properties returns the frontmatter as a JSON object, in the file's order.
// A scalar is a number only when JSON spells it the same way, so 0042, 0x1F and
// dates are strings, and no digit changes.
func (d Document) Properties() (json.RawMessage, error) {
	_, properties, err := readYAML(d.yaml)
	return properties, err
}

// readYAML returns the mapping, which is empty if there is none, and its JSON.
func readYAML(text string) (*yaml.Node, []byte, error) {
	if len(text) > MaxFrontmatter {
		return nil, nil, malformed("the frontmatter is larger than the limit of %d KiB", MaxFrontmatter>>10)
	}
	if at := firstInvalid(text); at >= 0 {
		return nil, nil, badLine(lineNumber(text[:at]), "it is not UTF-8")
	}
	if at := strings.IndexFunc(text, unreadable); at >= 0 {
		return nil, nil, badLine(lineNumber(text[:at]), "it holds a control character")
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, nil, syntaxError(text, err)
		}
		if root = document.Content[0]; !first || root.Kind != yaml.MappingNode {
			return nil, nil, badLine(root.Line, "expected properties, as in name: value")
		}
	}
	properties, err := appendJSON(nil, root, 0)
	return root, properties, err
}

// unreadable is what the YAML parser refuses without saying where.
func unreadable(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r) || r == 0xfffe || r == 0xffff
}

// badLine takes a line of the YAML, which starts on the file's second.
func badLine(line int, format string, args ...any) error {
	return malformed("cannot read line %d of the frontmatter: %s", line+1, fmt.Sprintf(format, args...))
}

// syntaxError recovers the line from the parser's message, its only record.
func syntaxError(text string, err error) error {
	problem, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
		// Errors of grammar, unlike those of spelling, count lines from 0.
		expected, _ := strings.CutPrefix(problem, "did not find expected ")
		switch expected {
		case "key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>":
			line++
		}
	} else if rest, ok := strings.CutPrefix(problem, "unknown anchor '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		before, _, _ := strings.Cut(text, "*"+name)
		line = lineNumber(before)
	}
	return badLine(max(1, min(line, lineNumber(text)-1)), "%s", problem)
}

func appendJSON(out []byte, n *yaml.Node, depth int) ([]byte, error) {
	switch {
	case depth > maxDepth:
		return nil, badLine(n.Line, "values are nested more than %d deep", maxDepth)
	case len(out) > maxExpanded:
		return nil, badLine(n.Line, "aliases expand to more than %d KiB", maxExpanded>>10)
	}
	switch n.Kind {
	case yaml.AliasNode:
		return appendJSON(out, n.Alias, depth)
	case yaml.MappingNode:
		return appendObject(out, n, depth)
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			var err error
			if out, err = appendJSON(out, item, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	return appendScalar(out, n), nil
}

func appendObject(out []byte, n *yaml.Node, depth int) ([]byte, error) {
	out = append(out, '{')
	seen := make(map[string]bool, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, badLine(key.Line, "a name must be plain text; put quotes around a value that starts with { or [")
		}
		if seen[key.Value] {
			return nil, badLine(key.Line, "%q appears twice", clip(key.Value))
		}
		seen[key.Value] = true
		if i > 0 {
			out = append(out, ',')
		}
		var err error
		if out, err = appendJSON(append(appendString(out, key.Value), ':'), n.Content[i+1], depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func appendScalar(out []byte, n *yaml.Node) []byte {
	typed := n.Style == 0
	if n.Style&yaml.TaggedStyle != 0 {
		typed = n.Tag == "!!int" || n.Tag == "!!float" || n.Tag == "!!bool" || n.Tag == "!!null"
	}
	if typed {
		switch n.Value {
		case "", "~", "null", "Null", "NULL":
			return append(out, "null"...)
		case "true", "True", "TRUE", "false", "False", "FALSE":
			return append(out, strings.ToLower(n.Value)...)
		}
		if strings.Trim(n.Value, "0123456789+-.eE") == "" && json.Valid([]byte(n.Value)) {
			return append(out, n.Value...)
		}
	}
	return appendString(out, n.Value)
}

func appendString(out []byte, text string) []byte {
	// The only error is invalid UTF-8, which has been refused already.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// clip shortens a user's text for a message.
func clip(text string) string {
	const longest = 200
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
