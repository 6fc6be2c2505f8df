package automation

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// ParsePath converts a document's path to a tree.Path. The canonical form
// is /Folder/Name.md, in NFC. It corrects nothing but Unicode normalization, so a bad
// path never becomes another document's.
func ParsePath(text string) (tree.Path, error) {
	path, err := parseRooted(text)
	if err == nil && (strings.HasSuffix(text, "/") || !markdown.IsNote(path.Name())) {
		return "", invalidPath("the path %q does not end in a name and .md", text)
	}
	return path, err
}

// ParsePrefix returns the text with which the matching tree.Paths start. A
// prefix follows the rules of a path, but may end anywhere: /Bot/ matches what
// is in that folder, and /Bot matches /Botany.md too.
func ParsePrefix(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	path, err := parseRooted(text)
	if path != tree.Root && strings.HasSuffix(text, "/") {
		path += "/"
	}
	return string(path), err
}

// Rooted returns the canonical form of path, as callers see it.
func Rooted(path tree.Path) string { return "/" + string(path) }

func parseRooted(text string) (tree.Path, error) {
	path, err := tree.ParsePath(text)
	switch {
	case err != nil:
		return "", err
	case !strings.HasPrefix(text, "/"):
		return "", invalidPath("the path %q does not start with /", text)
	case strings.Contains(text, "//"):
		return "", invalidPath("the path %q has an empty part", text)
	case hidesTraversal(string(path)):
		return "", invalidPath("the path %q has an encoded ., .. or NUL", text)
	}
	return path, nil
}

// hidesTraversal reports whether a program that decodes path, however often,
// could find a . or .. part in it. A code alone is no sign of that: %2F is how
// a Note's name holds a slash of its title.
func hidesTraversal(path string) bool {
	decode := strings.NewReplacer("%25", "%", "%32", "2", "%35", "5", "%63", "c", "%43", "c", "%65", "e", "%45", "e", "%66", "f", "%46", "f",
		"%2e", ".", "%c0%ae", ".", "%u002e", ".",
		"%2f", "/", "%c0%af", "/", "%u002f", "/",
		"%5c", "/", "%c1%9c", "/", "%u005c", "/", `\`, "/")
	text := strings.ToLower(norm.NFKC.String(path))
	for before := ""; text != before; {
		before, text = text, decode.Replace(text)
	}
	text = "/" + text + "/"
	return strings.Contains(text, "/./") || strings.Contains(text, "/../") || strings.Contains(text, "%00")
}

func invalidPath(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_path", format, args...).Hint("write it as /Folder/Name.md")
}
