// Package rawjson builds JSON from values that are already JSON text. Members
// keep their order and numbers keep their digits, which a round trip through Go
// maps would lose. It is the writing counterpart of gjson.
package rawjson

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Object is a JSON object whose members are in order.
type Object []Member

// Member is a name, unquoted, and its value as JSON text.
type Member struct{ Name, Value string }

// Members returns the members of value, or nil if it is not an object.
func Members(value gjson.Result) (o Object) {
	if value.IsObject() {
		for name, member := range value.ForEach {
			o.Add(name.Str, member.Raw)
		}
	}
	return o
}

// With returns o with one more member, as append does. An empty value, which is
// what gjson gives for an absent one, adds nothing.
func (o Object) With(name, value string) Object {
	if value == "" {
		return o
	}
	return append(o, Member{name, value})
}

// Add is With in place.
func (o *Object) Add(name, value string) { *o = o.With(name, value) }

// Set replaces a member's value, or adds the member if it is absent.
func (o *Object) Set(name, value string) {
	if at := o.index(name); at >= 0 {
		(*o)[at].Value = value
	} else {
		o.Add(name, value)
	}
}

// Remove deletes the named members.
func (o *Object) Remove(names ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Get returns a member's value, or the zero Result if it is absent.
func (o Object) Get(name string) gjson.Result {
	if at := o.index(name); at >= 0 {
		return gjson.Parse(o[at].Value)
	}
	return gjson.Result{}
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// String returns the object as compact JSON.
func (o Object) String() string {
	size := len("{}")
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + len(`"":,`)
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('{')
	name := make([]byte, 0, 64)
	for i, m := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(append(AppendQuote(name, m.Name), ':'))
		out.WriteString(m.Value)
	}
	out.WriteByte('}')
	return out.String()
}

// Array returns a JSON array of values that are already JSON.
func Array(values ...string) string { return "[" + strings.Join(values, ",") + "]" }

// Strings returns a JSON array of strings.
func Strings(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return Array(quoted...)
}

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(text string) string { return string(AppendQuote(nil, text)) }

// AppendQuote appends Quote(text) to out.
func AppendQuote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The error only reports the replacement.
	return out
}
