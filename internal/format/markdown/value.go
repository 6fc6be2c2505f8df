package markdown

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/calternal/calternal/internal/format/rawjson"
)

// member is one entry of a JSON object, or of an array, where it has no name.
type member struct {
	name  string
	value gjson.Result
}

func members(collection gjson.Result) []member {
	var all []member
	if collection.Type == gjson.JSON {
		for key, value := range collection.ForEach {
			all = append(all, member{key.Str, value})
		}
	}
	return all
}

// flowText writes a JSON value as one line of YAML. Among brackets, more
// characters need quotes.
func flowText(v gjson.Result, bracketed bool) string {
	switch v.Type {
	case gjson.String:
		return stringText(v.Str, bracketed)
	case gjson.JSON:
		var parts []string
		for _, m := range members(v) {
			part := flowText(m.value, true)
			if v.IsObject() {
				part = stringText(m.name, true) + ": " + part
			}
			parts = append(parts, part)
		}
		if v.IsObject() {
			return "{" + strings.Join(parts, ", ") + "}"
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return v.Raw
}

// stringText leaves text bare only when every version of YAML reads it as that string.
func stringText(text string, bracketed bool) string {
	keywords := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	bare := strings.IndexFunc(text, unicode.IsLetter) == 0 && printable(text) &&
		!slices.Contains(keywords, strings.ToLower(text)) &&
		!strings.HasSuffix(text, " ") && !strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") &&
		(!bracketed || !strings.ContainsAny(text, ",[]{}:?"))
	if bare {
		return text
	}
	// Each of Go's escapes means the same in YAML.
	return strconv.QuoteToGraphic(text)
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// replacementText is like flowText, but keeps the quoting style of the value that
// it replaces.
func replacementText(v gjson.Result, old *yaml.Node, bracketed bool) string {
	switch {
	case v.Type != gjson.String:
	case old.Style == yaml.DoubleQuotedStyle:
		return strconv.QuoteToGraphic(v.Str)
	case old.Style == yaml.SingleQuotedStyle && printable(v.Str):
		return "'" + strings.ReplaceAll(v.Str, "'", "''") + "'"
	case old.Style == 0 && isDate(old.Value) && isDate(v.Str):
		// Other programs read this property as a date, and should go on doing so.
		return v.Str
	}
	return flowText(v, bracketed)
}

func isDate(text string) bool {
	layouts := []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"}
	return slices.ContainsFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// canonical formats a JSON value as Properties would, so that equal values give
// equal strings.
func canonical(v gjson.Result) string {
	switch v.Type {
	case gjson.String:
		return rawjson.Quote(v.Str)
	case gjson.JSON:
		return canonicalOf(members(v), v.IsObject())
	}
	return v.Raw
}

func canonicalOf(all []member, object bool) string {
	parts := make([][]byte, len(all))
	for i, m := range all {
		if object {
			parts[i] = append(rawjson.AppendQuote(nil, m.name), ':')
		}
		parts[i] = append(parts[i], canonical(m.value)...)
	}
	inside := string(bytes.Join(parts, []byte{','}))
	if object {
		return "{" + inside + "}"
	}
	return "[" + inside + "]"
}
