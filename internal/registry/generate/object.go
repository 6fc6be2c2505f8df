package generate

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// object builds a JSON object in order, from values that are already JSON.
type object []member

type member struct{ name, value string }

func (o *object) add(name, value string) { *o = append(*o, member{name, value}) }

func (o object) String() string {
	size := len("{}")
	for _, m := range o {
		size += len(m.name) + len(m.value) + len(`"":,`)
	}
	out := append(make([]byte, 0, size), '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, m.name)
		out = append(append(out, ':'), m.value...)
	}
	return string(append(out, '}'))
}

// set replaces a member's value where it stands, or else adds the member.
func (o *object) set(name, value string) {
	if at := slices.IndexFunc(*o, func(m member) bool { return m.name == name }); at >= 0 {
		(*o)[at].value = value
	} else {
		o.add(name, value)
	}
}

func (o *object) remove(names ...string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return slices.Contains(names, m.name) })
}

func (o object) get(name string) gjson.Result {
	if at := slices.IndexFunc(o, func(m member) bool { return m.name == name }); at >= 0 {
		return gjson.Parse(o[at].value)
	}
	return gjson.Result{}
}

func membersOf(value gjson.Result) (o object) {
	if value.IsObject() {
		for name, member := range value.ForEach {
			o.add(name.Str, member.Raw)
		}
	}
	return o
}

// array is a JSON array of values that are already JSON.
func array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

func quoted(text string) string {
	// The error is for broken UTF-8, which readDocument has refused.
	out, _ := jsontext.AppendQuote(nil, text)
	return string(out)
}
