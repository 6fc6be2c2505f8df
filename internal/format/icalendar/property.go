package icalendar

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Property is one unfolded line. Its Name is in upper case.
type Property struct {
	Name string
	// Params is the parameters as they were written, each after its semicolon.
	Params string
	// Value is as it was written, with its escapes.
	Value string
}

// String returns the line.
func (p Property) String() string { return p.Name + p.Params + ":" + p.Value }

// ParseProperty splits an unfolded line, and reports whether it is a property.
func ParseProperty(line string) (Property, bool) {
	end := strings.IndexAny(line, ";:")
	if end < 0 {
		return Property{}, false
	}
	name, rest := strings.ToUpper(strings.TrimRight(line[:end], " ")), line[end:]
	colon := indexUnquoted(rest, ':')
	switch {
	case colon != 0 && holdsTimes(name):
		// No time has a colon, but zones such as GMT+01:00 are often left unquoted.
		colon = strings.LastIndexByte(rest, ':')
	case colon < 0:
		// A lone quote, as in an address of 12" Street, quotes nothing.
		colon = strings.IndexByte(rest, ':')
	}
	if colon < 0 || !isName(name) {
		return Property{}, false
	}
	return Property{Name: name, Params: rest[:colon], Value: rest[colon+1:]}, true
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
	})
}

func holdsTimes(name string) bool {
	return slices.Contains([]string{"DTSTART", "DTEND", "DUE", "RECURRENCE-ID", "RDATE", "EXDATE"}, name)
}

func indexUnquoted(text string, sought byte) int {
	quoted := false
	for i := range len(text) {
		if quoted = quoted != (text[i] == '"'); text[i] == sought && !quoted {
			return i
		}
	}
	return -1
}

// params yields each parameter's name, and all its text from the semicolon on.
func (p Property) params() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := p.Params; rest != ""; {
			end := 1 + indexUnquoted(rest[1:], ';')
			if end == 0 {
				end = len(rest)
			}
			name, _, _ := strings.Cut(rest[1:end], "=")
			if !yield(strings.ToUpper(strings.TrimSpace(name)), rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Param returns a parameter's value, without its quotes and the escapes of RFC 6868.
func (p Property) Param(name string) string {
	for found, text := range p.params() {
		if found != name {
			continue
		}
		_, value, _ := strings.Cut(text, "=")
		if value = strings.TrimSpace(value); len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		if strings.Contains(value, "^") {
			value = strings.NewReplacer("^^", "^", "^n", "\n", "^'", `"`).Replace(value)
		}
		return value
	}
	return ""
}

// Without returns p without the named parameters.
func (p Property) Without(names ...string) Property {
	var kept strings.Builder
	for name, text := range p.params() {
		if !slices.Contains(names, name) {
			kept.WriteString(text)
		}
	}
	p.Params = kept.String()
	return p
}

// With returns p with a parameter set to a value that needs no quotes.
func (p Property) With(name, value string) Property {
	if p.Param(name) != value {
		p.Params = ";" + name + "=" + value + p.Without(name).Params
	}
	return p
}

// Unescape returns the text that a value stands for. A comma that was not escaped
// and a stray backslash stay as they are, since programs write both.
func Unescape(value string) string {
	if !strings.Contains(value, `\`) {
		return value
	}
	var text strings.Builder
	for i := 0; i < len(value); i++ {
		c := value[i]
		if c == '\\' && i+1 < len(value) && strings.IndexByte(`\;,nN`, value[i+1]) >= 0 {
			i++
			if c = value[i]; c == 'n' || c == 'N' {
				c = '\n'
			}
		}
		text.WriteByte(c)
	}
	return text.String()
}

// Escape returns text as a value. It drops the control characters that the format
// cannot hold.
func Escape(text string) string {
	var value strings.Builder
	value.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\n':
			value.WriteString(`\n`)
		case r == '\\', r == ';', r == ',':
			value.WriteByte('\\')
			value.WriteRune(r)
		case r == '\t', !unicode.IsControl(r):
			value.WriteRune(r)
		}
	}
	return value.String()
}

// List returns the texts of a value that lists several, such as that of CATEGORIES.
func List(value string) (texts []string) {
	start := 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '\\':
			i++
		case ',':
			texts, start = append(texts, Unescape(value[start:i])), i+1
		}
	}
	return append(texts, Unescape(value[start:]))
}
