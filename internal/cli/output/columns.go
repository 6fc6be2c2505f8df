package output

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
)

// ParseColumns reads the value of --columns.
func ParseColumns(text string) ([]string, error) {
	var names []string
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		if slices.Contains(strings.Split(name, "."), "") {
			return nil, failure.New(failure.Usage, "--columns has an empty name in %q", text).
				WithHint("give field names with commas between them, such as id,title,owner.name")
		}
		if slices.Contains(names, name) {
			return nil, failure.New(failure.Usage, "--columns names %q twice", name).WithHint("leave out one of them")
		}
		names = append(names, name)
	}
	return names, nil
}

// pick returns doc with only the named fields of each item, or of the one
// object. A field's key is its whole name, and a missing one is null. What a
// list has beside its items, such as a cursor, stays.
func pick(doc gjson.Result, names []string) []byte {
	keys := make([][]byte, len(names))
	for i, name := range names {
		keys[i] = append(gjson.AppendJSONString(nil, name), ':')
	}
	object := func(out []byte, item gjson.Result) []byte {
		out = append(out, '{')
		for i, name := range names {
			value := cmp.Or(lookup(item, name), "null")
			out = append(append(append(out, keys[i]...), value...), ',')
		}
		return append(out[:len(out)-1], '}')
	}
	list, ok := listOf(doc)
	if !ok {
		return object(nil, doc)
	}
	out := []byte(doc.Raw[:list.Index] + "[")
	for i, item := range list.Array() {
		if i > 0 {
			out = append(out, ',')
		}
		out = object(out, item)
	}
	return append(append(out, ']'), doc.Raw[list.Index+len(list.Raw):]...)
}

// lookup returns the JSON of a named field, or "" when there is none. In an
// array, a number chooses one element and a name reads each of them.
func lookup(v gjson.Result, name string) string {
	if !nested(v) {
		return ""
	}
	step, rest, deeper := strings.Cut(name, ".")
	if v.IsArray() && !isIndex(step) {
		var found []string
		for _, element := range v.Array() {
			if value := lookup(element, name); value != "" {
				found = append(found, value)
			}
		}
		if found == nil {
			return ""
		}
		return "[" + strings.Join(found, ",") + "]"
	}
	// A key may itself hold dots.
	if whole := v.Get(gjson.Escape(name)); whole.Exists() || !deeper {
		return whole.Raw
	}
	return lookup(v.Get(gjson.Escape(step)), rest)
}

func isIndex(step string) bool {
	_, err := strconv.ParseUint(step, 10, 32)
	return err == nil
}

// checkAbsent checks the columns that no schema confirmed against the items
// themselves. A column that no item has may be optional, so only a likely typo is
// a failure.
func (p *Printer) checkAbsent(items []gjson.Result) error {
	if len(items) == 0 {
		return nil
	}
	for _, name := range p.options.Columns {
		if p.settled[name] {
			continue
		}
		p.settled[name] = true
		if slices.ContainsFunc(items, func(item gjson.Result) bool { return lookup(item, name) != "" }) {
			continue
		}
		var present []string
		for _, f := range (screen{}).flatten(nil, "", items[0], 0) {
			present = append(present, strings.TrimPrefix(f.label, "."))
		}
		if near := suggest.Closest(name, present); near != "" {
			return failure.New(failure.Failed, "unknown column %q", name).
				WithHint("did you mean %q? The command itself succeeded, so do not repeat a write", near)
		}
		p.Notice("no result has the column %q", name)
	}
	return nil
}
