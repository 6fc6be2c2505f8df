package tree

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/server/fault"
)

// Path is a place in a Home in its one canonical form: UTF-8 in NFC, names
// joined by single slashes, and no slash at either end. Case matters.
type Path string

// Root is the Home itself. It is not an item.
const Root Path = ""

// The limits on a path, in bytes.
const (
	MaxName = 255
	MaxPath = 1024
)

// ParsePath returns the canonical form of text. It drops one slash at each end
// and composes accents. Anything else that is not canonical is refused rather
// than repaired, so a bad path never turns into another item's.
func ParsePath(text string) (Path, error) {
	if len(text) > 3*MaxPath { // more than composing could ever save
		return "", errTooLong()
	}
	if !utf8.ValidString(text) {
		return "", invalidPath("the path %q is not UTF-8", text)
	}
	if text == "" || text == "/" {
		return Root, nil
	}
	path := norm.NFC.String(strings.TrimSuffix(strings.TrimPrefix(text, "/"), "/"))
	if len(path) > MaxPath {
		return "", errTooLong()
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "" || name == "." || name == "..":
			return "", invalidPath("the path %q has an empty, . or .. part", text)
		case len(name) > MaxName:
			return "", invalidPath("the name %q is longer than %d bytes", name, MaxName)
		case strings.ContainsFunc(name, unicode.IsControl):
			return "", invalidPath("the name %q has a control character", name)
		case strings.Contains(name, `\`):
			return "", invalidPath("the name %q has a backslash", name).Hint("separate folders with /")
		}
	}
	return Path(path), nil
}

func invalidPath(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "invalid_path", format, args...)
}

func errTooLong() error {
	return invalidPath("the path is longer than %d bytes", MaxPath).Hint("use shorter names or fewer folders")
}

// Join returns the canonical path of name inside the folder p.
func (p Path) Join(name string) (Path, error) { return ParsePath(string(p) + "/" + name) }

// Name is the last part of p.
func (p Path) Name() string { return string(p[strings.LastIndexByte(string(p), '/')+1:]) }

// Folder is the path of p's parent.
func (p Path) Folder() Path { return p[:max(0, strings.LastIndexByte(string(p), '/'))] }

// Within reports whether p is folder or lies below it.
func (p Path) Within(folder Path) bool {
	return folder == Root || p == folder || strings.HasPrefix(string(p), string(folder)+"/")
}

// Outermost sorts things by their paths, none of which is Root, and drops each
// that is at or below another's.
func Outermost[T any](things []T, path func(T) Path) (kept []T) {
	// With the slash, what is below a folder directly follows it.
	byPath := func(a, b T) int { return cmp.Compare(path(a)+"/", path(b)+"/") }
	for _, thing := range slices.SortedFunc(slices.Values(things), byPath) {
		if len(kept) == 0 || !path(thing).Within(path(kept[len(kept)-1])) {
			kept = append(kept, thing)
		}
	}
	return kept
}
