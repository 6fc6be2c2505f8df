package invoke

import (
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// maxWrapping is how many objects deep a list or its paging members may lie.
const maxWrapping = 3

// normalize makes one word of page_size, pageSize, page[size] and $pageSize.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func oneOf(name, words string) bool { return slices.Contains(strings.Fields(words), name) }

func containsAny(name, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(name, word) })
}

// describesPage reports whether a member with this normalized name is about the
// page or the reply, and is not data.
func describesPage(name string) bool {
	return containsAny(name, "next prev page paging pagina cursor token marker continu total count link meta more odata") ||
		oneOf(name, "kind etag url uri href self object apiversion jsonapi ok success status resultinfo info offset start startat "+
			"startindex skip limit size maxresults first last islast firstid lastid number numberofelements empty sort all "+
			"included errors warnings messages facets incompleteresults truncated istruncated done expand schemas took requestid")
}

// member is a value of a reply, with its gjson path. The reply itself has the path "".
type member struct {
	path, name string
	value      gjson.Result
}

func (m member) children() (children []member) {
	for key, value := range m.value.ForEach {
		children = append(children, member{strings.TrimPrefix(m.path+"."+gjson.Escape(key.Str), "."), normalize(key.Str), value})
	}
	return children
}

// holds reports whether path lies below the member.
func (m member) holds(path string) bool { return strings.HasPrefix(path, m.path+".") }

func at(document gjson.Result, path string) gjson.Result {
	if path == "" {
		return document
	}
	return document.Get(path)
}

// findList returns the path of a page's items: the page itself, or the one array at
// the shallowest depth that has any. An object with an ID is searched no deeper,
// since it is a resource.
func findList(document gjson.Result) (path string, ok bool) {
	if !document.IsObject() {
		return "", document.IsArray()
	}
	// Beside a success flag, messages are the service's remarks and not a list of mail.
	beside := "errors warnings links included facets sort schemas"
	if document.Get("success").IsBool() {
		beside += " messages"
	}
	level := []member{{value: document}}
	for range maxWrapping {
		var arrays, deeper []member
		for _, parent := range level {
			for _, child := range parent.children() {
				switch {
				case child.value.IsArray() && !oneOf(child.name, beside):
					arrays = append(arrays, child)
				case child.value.IsObject() && !describesPage(child.name) && !parent.value.Get("id").Exists() && !child.value.Get("id").Exists():
					deeper = append(deeper, child)
				}
			}
		}
		if len(arrays) > 0 {
			return chooseList(arrays)
		}
		level = deeper
	}
	return "", false
}

// chooseList narrows several arrays down by their names, and then by what they hold.
func chooseList(arrays []member) (path string, ok bool) {
	for _, keep := range []func(member) bool{
		func(m member) bool {
			return oneOf(m.name, "items results result data value values content records entries elements hits nodes edges rows")
		},
		func(m member) bool { return m.value.Get("0").IsObject() },
		func(m member) bool { return m.value.Get("0").Exists() },
	} {
		if kept := slices.DeleteFunc(slices.Clone(arrays), func(m member) bool { return !keep(m) }); len(kept) > 0 {
			arrays = kept
		}
	}
	return arrays[0].path, len(arrays) == 1 || !arrays[0].value.Get("0").Exists()
}

// onlyWraps reports whether an object holds no data beside the list at path, so that
// showing the list alone hides nothing.
func onlyWraps(object member, path string) bool {
	return !slices.ContainsFunc(object.children(), func(child member) bool {
		if child.holds(path) {
			return !onlyWraps(child, path)
		}
		return child.path != path && !describesPage(child.name) && !isBlank(child.value)
	})
}

func isBlank(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return value.Type == gjson.Null || value.Raw == "0" || value.Raw == `""`
	}
	for _, part := range value.ForEach {
		if !isBlank(part) {
			return false
		}
	}
	return true
}

// facts are the plain values that a reply has beside its list, by normalized name.
// One inside an object such as next or next_page is named after both, as in nexthref.
type facts map[string]member

// factsOf gathers a page's facts. The body wins over headers, and the object that
// holds the list over those around it.
func factsOf(document gjson.Result, listPath string, header http.Header) facts {
	found := facts{}
	for name, values := range header {
		for _, vendor := range []string{"X-", "Wp-", "Ms-", "Opc-"} {
			name = strings.TrimPrefix(name, vendor)
		}
		if short := normalize(name); containsAny(short, "next total page more cursor continu") {
			value := gjson.Result{Type: gjson.String, Str: values[0]}
			if values[0] == "true" || values[0] == "false" {
				value = gjson.Parse(values[0])
			}
			found[short] = member{name: short, value: value}
		}
	}
	// PostgREST counts items in Content-Range.
	if span, total, ok := strings.Cut(header.Get("Content-Range"), "/"); ok && !strings.HasPrefix(span, "bytes") {
		found["total"] = member{name: "total", value: gjson.Result{Type: gjson.String, Str: total}}
	}
	if document.IsObject() {
		found.add(member{value: document}, listPath, maxWrapping)
	}
	return found
}

func (f facts) add(object member, listPath string, depth int) {
	children := object.children()
	for _, child := range children {
		switch {
		case child.value.IsObject() && depth > 0 && describesPage(child.name) && !child.holds(listPath):
			f.add(child, listPath, depth-1)
		case child.value.IsArray() && child.name == "links":
			if next := child.value.Get(`#(rel=="next").href`); next.Exists() {
				f["nexthref"] = member{name: "nexthref", value: next}
			}
		}
	}
	for _, child := range children {
		if child.value.Type == gjson.JSON && child.name != dynamoKey {
			continue
		}
		if strings.HasPrefix(object.name, "next") || strings.HasPrefix(object.name, "prev") {
			child.name = object.name + child.name
		}
		f[child.name] = child
	}
	for _, child := range children {
		if child.value.IsObject() && child.holds(listPath) {
			f.add(child, listPath, depth)
		}
	}
}

// number returns the first of the named facts that is a count.
func (f facts) number(names string) (int64, bool) {
	for name := range strings.FieldsSeq(names) {
		if n, ok := count(f[name].value.String()); ok {
			return n, true
		}
	}
	return 0, false
}

// flag returns the first of the named facts that is true or false.
func (f facts) flag(names string) (value, found bool) {
	for name := range strings.FieldsSeq(names) {
		if f[name].value.IsBool() {
			return f[name].value.Bool(), true
		}
	}
	return false, false
}
