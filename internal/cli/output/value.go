package output

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

// text is a value as people read it, not yet cleaned. The field's name decides
// what is a time or a size, so that a title which looks like one stays as it is.
func (s screen) text(name string, v gjson.Result) string {
	switch {
	case v.Type == gjson.Null:
		return ""
	case v.Type == gjson.String:
		if s.terminal && endsIn(name, "at", "time", "start", "end", "created", "updated", "modified") {
			if t, err := time.Parse(time.RFC3339, v.Str); err == nil {
				// A time with an offset was put in that zone on purpose.
				if !strings.HasSuffix(v.Str, "Z") || endsIn(strings.TrimSuffix(name, "DateTime"), "start", "end") {
					return t.Format("2006-01-02 15:04 Z07:00")
				}
				return t.Local().Format("2006-01-02 15:04")
			}
		}
		return v.Str
	case v.Type == gjson.Number:
		if s.terminal && (name == "size" || endsIn(name, "bytes")) {
			if n, err := strconv.ParseUint(v.Raw, 10, 64); err == nil {
				return humanize.IBytes(n)
			}
		}
		return v.Raw
	case v.IsArray() && !slices.ContainsFunc(v.Array(), nested):
		var parts []string
		for _, item := range v.Array() {
			parts = append(parts, s.text(name, item))
		}
		return strings.Join(parts, ", ")
	case nested(v):
		return v.Get("@ugly").Raw
	}
	return v.Raw
}

func nested(v gjson.Result) bool { return v.Type == gjson.JSON }

// endsIn reports whether the last word of a field's name or path is one of words.
func endsIn(name string, words ...string) bool {
	last := name[strings.LastIndexAny(name, "._-")+1:]
	spaced := splitCamelCase(last)
	return slices.Contains(words, strings.ToLower(last)) || slices.Contains(words, strings.ToLower(spaced[strings.LastIndex(spaced, " ")+1:]))
}

// splitCamelCase puts a space between the words of a name in camel case.
func splitCamelCase(name string) string {
	var spaced strings.Builder
	var before rune
	for _, r := range name {
		if unicode.IsLower(before) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		before = r
	}
	return spaced.String()
}

// isIdentifier reports whether a field is copied into later commands, and so must
// not be truncated.
func isIdentifier(name string) bool {
	return endsIn(name, "id", "etag", "token", "cursor", "revision") || strings.HasSuffix(name, "ID")
}
