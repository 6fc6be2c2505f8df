package invoke

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
)

// mergedList joins the pages of another service's list. The result is the last page,
// whose other members show that nothing is left, with the items of every page.
type mergedList struct {
	last  Result
	pages int
	items []byte
	// sides are the other arrays of the pages, such as the included of JSON:API.
	sides map[string]*sideList
}

// sideList holds each element of an array once, however many pages repeat it.
type sideList struct {
	latest   string
	elements []string
	seen     map[string]bool
}

func (m *mergedList) add(page Result) {
	if m.pages++; page.List.Items == nil && m.last.List.Items != nil {
		return
	}
	if m.last = page; page.List.Items == nil {
		return
	}
	m.items = appendElements(m.items, gjson.ParseBytes(page.List.Items))
	if page.List.path == "" {
		return
	}
	for _, child := range (member{value: gjson.ParseBytes(page.JSON)}).children() {
		if child.value.IsArray() && child.path != page.List.path && child.name != "links" {
			m.addSide(child)
		}
	}
}

func (m *mergedList) addSide(array member) {
	if m.sides == nil {
		m.sides = map[string]*sideList{}
	}
	side := m.sides[array.path]
	if side == nil {
		side = &sideList{seen: map[string]bool{}}
		m.sides[array.path] = side
	}
	if side.latest == array.value.Raw {
		return
	}
	side.latest = array.value.Raw
	for _, element := range array.value.Array() {
		if !side.seen[element.Raw] {
			side.seen[element.Raw], side.elements = true, append(side.elements, element.Raw)
		}
	}
}

// result returns a single page unchanged.
func (m *mergedList) result() Result {
	result := m.last
	if result.More, result.MayHaveMore = false, false; m.pages == 1 || result.List.Items == nil {
		return result
	}
	result.JSON = bytes.TrimSpace(result.JSON)
	result.setItems(slices.Concat([]byte("["), m.items, []byte("]")))
	for path, side := range m.sides {
		result.JSON = replaceMember(result.JSON, path, rawjson.Array(side.elements...))
	}
	return result
}

// setItems replaces a page's list. Its link or cursor goes too, since going on from
// there would skip items.
func (r *Result) setItems(items json.RawMessage) {
	r.JSON, r.List.Items = replaceMember(r.JSON, r.List.path, string(items)), items
	if r.List.nextPath != "" {
		r.JSON = replaceMember(r.JSON, r.List.nextPath, "null")
	}
}

// replaceMember keeps the rest of the document byte for byte. It adds a member that
// the document's own object lacks.
func replaceMember(document json.RawMessage, path, value string) json.RawMessage {
	if path == "" {
		return json.RawMessage(value)
	}
	old := gjson.GetBytes(document, path)
	if !old.Exists() {
		object := rawjson.Members(gjson.ParseBytes(document))
		return json.RawMessage(object.With(strings.ReplaceAll(path, `\`, ""), value).String())
	}
	return slices.Concat(document[:old.Index], []byte(value), document[old.Index+len(old.Raw):])
}

// FindList returns the items of a reply that is a list or holds one.
func FindList(document gjson.Result) (gjson.Result, bool) {
	path, ok := findList(document)
	return at(document, path), ok
}

// appendElements adds a JSON array's elements to others, byte for byte.
func appendElements(elements []byte, array gjson.Result) []byte {
	more := strings.TrimSpace(array.Raw[1 : len(array.Raw)-1])
	if more != "" && len(elements) > 0 {
		elements = append(elements, ',')
	}
	return append(elements, more...)
}
