package invoke

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// text returns a value as the text of a parameter. A number keeps its digits, null is
// empty, and an array or an object is its JSON.
func text(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return strings.TrimSpace(value.Raw)
}

func isJSON(contentType string) bool {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return strings.HasSuffix(strings.TrimSpace(media), "json")
}

// applyContentType turns a value into a string of JSON text, if its field has a JSON
// content type.
func applyContentType(field registry.Field, value gjson.Result) gjson.Result {
	if isJSON(field.ContentType) && field.Style == "" {
		return gjson.Result{Type: gjson.String, Str: value.Get("@ugly").Raw}
	}
	return value
}

// tokens returns the escaped parts of a value: a scalar itself, an array's elements,
// or an object's keys and values. With explode, each member is one KEY=VALUE.
func tokens(value gjson.Result, explode bool, escape func(string) string) []string {
	if value.Type != gjson.JSON {
		return []string{escape(text(value))}
	}
	var all []string
	for key, member := range value.ForEach {
		switch word := escape(text(member)); {
		case value.IsArray():
			all = append(all, word)
		case explode:
			all = append(all, escape(key.Str)+"="+word)
		default:
			all = append(all, escape(key.Str), word)
		}
	}
	return all
}

// serializePath returns a path parameter's text, or "" for an empty value. Separators
// and braces are escaped, so the text cannot be mistaken for a later parameter.
func serializePath(field registry.Field, value gjson.Result) string {
	value = applyContentType(field, value)
	all := tokens(value, field.Explode, url.PathEscape)
	lead := ""
	switch {
	case len(all) == 0:
		return ""
	case field.Style == registry.StyleLabel:
		lead = "."
	case field.Style == registry.StyleMatrix && field.Explode && value.IsObject():
		lead = ";"
	case field.Style == registry.StyleMatrix:
		lead = ";" + url.PathEscape(field.Name) + "="
	}
	if field.Explode && lead != "" {
		return lead + strings.Join(all, lead)
	}
	return lead + strings.Join(all, ",")
}

// pair is a name and a value of a query or a form, escaped as the caller asked.
type pair struct{ name, value string }

func verbatim(text string) string { return text }

// serializePairs gives the pairs of a query parameter or a form's property.
func serializePairs(action *registry.Action, field registry.Field, value gjson.Result, escape func(string) string) ([]pair, error) {
	value = applyContentType(field, value)
	name := escape(field.Name)
	var pairs []pair
	switch explode := field.Explode || field.Style == ""; {
	case field.Style == registry.StyleDeep:
		return deepPairs(nil, field.Name, value, escape), nil
	case value.Type != gjson.JSON, value.IsObject() && field.Style == "" && field.Group == registry.GroupBody:
		return []pair{{name, escape(text(value))}}, nil
	case explode && value.IsArray():
		for _, word := range tokens(value, true, escape) {
			pairs = append(pairs, pair{name, word})
		}
	case explode:
		for key, member := range value.ForEach {
			if isReservedKey(action, field, key.Str) {
				return nil, failure.New(failure.InvalidInput, "%s cannot hold the key %q, which would be sent as another parameter", field.Address(), key.Str).
					WithHint("leave that key out")
			}
			for _, element := range member.Array() {
				pairs = append(pairs, pair{escape(key.Str), escape(text(element))})
			}
		}
	default:
		return delimited(field, value, escape)
	}
	return pairs, nil
}

// isReservedKey reports whether an exploded object's key would be read as another
// field, as the API key, or as the _method override of many frameworks.
func isReservedKey(action *registry.Action, field registry.Field, key string) bool {
	return strings.EqualFold(key, "_method") || action.Auth != nil && action.Auth.Scheme == registry.SchemeQuery && key == action.Auth.Name ||
		slices.ContainsFunc(action.Fields, func(other registry.Field) bool {
			return other.Group == field.Group && other.Name == key && key != field.Name
		})
}

// delimited joins a value into one pair. Only a comma can be told from its escaped
// form, so an element that contains any other delimiter is refused.
func delimited(field registry.Field, value gjson.Result, escape func(string) string) ([]pair, error) {
	delimiter := ","
	if other, ok := map[registry.Style]string{registry.StyleSpace: " ", registry.StylePipe: "|", registry.StyleTab: "\t"}[field.Style]; ok {
		delimiter = escape(other)
	}
	all := tokens(value, false, escape)
	if slices.ContainsFunc(all, func(word string) bool { return strings.Contains(word, delimiter) }) {
		return nil, failure.New(failure.InvalidInput, "an item of %s holds the character that parts its items (style %s)", field.Address(), field.Style).
			WithHint("give each item by itself")
	}
	if len(all) == 0 {
		return nil, nil
	}
	return []pair{{escape(field.Name), strings.Join(all, delimiter)}}, nil
}

// deepPairs serializes deepObject. OpenAPI defines only one level; deeper ones follow
// Rails and PHP: a[b][c]=1, a[]=1, a[0][b]=1.
func deepPairs(pairs []pair, name string, value gjson.Result, escape func(string) string) []pair {
	if value.Type != gjson.JSON {
		return append(pairs, pair{escape(name), escape(text(value))})
	}
	index := 0
	for key, member := range value.ForEach {
		step := key.Str
		if value.IsArray() && member.Type == gjson.JSON {
			step = strconv.Itoa(index)
		}
		pairs = deepPairs(pairs, name+"["+step+"]", member, escape)
		index++
	}
	return pairs
}

// urlEncode serializes the members of an object as a query or a form.
func urlEncode(action *registry.Action, group registry.Group, members func(func(key, value gjson.Result) bool)) (string, error) {
	var parts []string
	for name, value := range members {
		pairs, err := serializePairs(action, fieldOf(action, group, name.Str), value, httpx.QueryEscape)
		if err != nil {
			return "", err
		}
		for _, pair := range pairs {
			parts = append(parts, pair.name+"="+pair.value)
		}
	}
	return strings.Join(parts, "&"), nil
}

// fieldOf gives the defaults for a property that an open body does not declare.
func fieldOf(action *registry.Action, group registry.Group, name string) registry.Field {
	if field, ok := action.Field(group, name); ok && !field.Whole {
		return field
	}
	return registry.Field{Group: group, Name: name}
}
