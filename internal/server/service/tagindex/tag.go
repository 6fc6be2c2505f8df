package tagindex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/server/fault"
)

// Tag is a tag in its one canonical form: lower case in NFC, with no # before
// it and its parts joined by single slashes.
type Tag string

// The limits on a tag.
const (
	MaxLength = 255
	MaxDepth  = 16
)

// Parse returns the canonical form of a tag, written with or without its #.
func Parse(text string) (Tag, error) {
	switch {
	case len(text) > 3*MaxLength: // more than composing could ever save
		return "", errTooLong()
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return "", invalid("the tag %q has a control character, or is not UTF-8", text)
	}
	tag := norm.NFC.String(strings.ToLower(Spelling(text)))
	switch {
	case tag == "":
		return "", invalid("a tag cannot be empty")
	case len(tag) > MaxLength:
		return "", errTooLong()
	case strings.Count(tag, "/") >= MaxDepth:
		return "", invalid("the tag %q has more than %d parts", text, MaxDepth)
	}
	for part := range strings.SplitSeq(tag, "/") {
		if part == "" || part == "." || part == ".." || part[0] == '#' || part != strings.TrimSpace(part) {
			return "", invalid("the tag %q has a part that is empty, is . or .., starts with # or has a space at one end", text).
				Hint("write it like work/clients")
		}
	}
	return Tag(tag), nil
}

// ParseAll parses each text, and returns the tags in order, each once. The slice
// is never nil.
func ParseAll(texts []string) ([]Tag, error) {
	tags := make([]Tag, len(texts))
	for i, text := range texts {
		var err error
		if tags[i], err = Parse(text); err != nil {
			return nil, err
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}

// Spelling is a tag as it was typed, without its # and the space around it.
func Spelling(text string) string { return strings.TrimPrefix(strings.TrimSpace(text), "#") }

// Within reports whether t is parent or lies below it.
func (t Tag) Within(parent Tag) bool {
	return t == parent || strings.HasPrefix(string(t), string(parent)+"/")
}

// Parent returns the tag above t, or "" for a top-level tag.
func (t Tag) Parent() Tag { return t[:max(0, strings.LastIndexByte(string(t), '/'))] }

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "invalid_tag", format, args...)
}

func errTooLong() error { return invalid("a tag is longer than %d bytes", MaxLength) }
