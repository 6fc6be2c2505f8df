package output

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

// maxHintColumns is the most columns that a hint lists.
const maxHintColumns = 24

// Expect refuses a column that none of the results' schemas allows, so that a mistake
// is found before anything is sent. A column that an open schema does not declare is
// checked when the result arrives. added names fields that the command adds.
func (p *Printer) Expect(schemas []json.RawMessage, added ...string) error {
	if len(p.options.Columns) == 0 {
		return nil
	}
	var items []node
	for _, schema := range schemas {
		root := gjson.ParseBytes(schema)
		item := []node{{jsonref.New(root), root}}
		if fields := shapeOf(item).fields; fields["id"] == nil && isArray(fields["items"]) {
			item = fields["items"]
		}
		items = append(items, item...)
	}
	for _, name := range p.options.Columns {
		if slices.Contains(added, name) {
			p.settled[name] = true
		}
		if p.settled[name] {
			continue
		}
		known, err := shapeOf(items).declares("", name, added)
		if err != nil {
			return err
		}
		p.settled[name] = known
	}
	return nil
}

// node is a schema, with the document that its references point into.
type node struct {
	refs   *jsonref.Resolver
	schema gjson.Result
}

// shape merges what several schemas say about an object, or about the objects in an
// array.
type shape struct {
	fields map[string][]node
	// open is set when there may be fields other than those.
	open, array bool
}

func isArray(nodes []node) bool { return shapeOf(nodes).array }

func shapeOf(nodes []node) shape {
	s := shape{fields: map[string][]node{}}
	for _, n := range nodes {
		for _, part := range n.refs.Expand([]gjson.Result{n.schema}, "items") {
			s.add(n.refs, part.Map())
		}
	}
	return s
}

func (s *shape) add(refs *jsonref.Resolver, rules map[string]gjson.Result) {
	s.array = s.array || rules["items"].Exists()
	for name, schema := range rules["properties"].Map() {
		s.fields[name] = append(s.fields[name], node{refs, schema})
	}
	kind := rules["type"].Raw
	container := kind == "" || strings.Contains(kind, `"object"`) || strings.Contains(kind, `"array"`)
	closed := rules["additionalProperties"].Type == gjson.False && !rules["patternProperties"].Exists()
	// A schema that defers to others is open only if one of those is.
	defers := slices.ContainsFunc([]string{"$ref", "items", "allOf", "anyOf", "oneOf"}, func(keyword string) bool { return len(rules[keyword].Array()) > 0 })
	s.open = s.open || container && !closed && !defers
}

// declares reports whether name is a field. prefix is the part of the column before
// name. An open schema refuses a name only if it looks like a misspelling.
func (s shape) declares(prefix, name string, added []string) (bool, error) {
	step, rest, deeper := strings.Cut(name, ".")
	switch {
	case s.fields[name] != nil, s.array && isIndex(name):
		return true, nil
	case deeper && s.fields[step] != nil:
		return shapeOf(s.fields[step]).declares(prefix+step+".", rest, nil)
	case deeper && s.array && isIndex(step):
		return s.declares(prefix+step+".", rest, nil)
	}
	names := append(slices.Sorted(maps.Keys(s.fields)), added...)
	err := failure.New(failure.Usage, "unknown column %q", prefix+name)
	switch near := suggest.Closest(step, names); {
	case near != "":
		return false, err.WithHint("did you mean %q?", prefix+near+name[len(step):])
	case s.open:
		return false, nil
	case len(names) == 0:
		return false, err.WithHint("there are no fields at that level")
	case len(names) > maxHintColumns:
		return false, err.WithHint("--json shows every field")
	}
	return false, err.WithHint("choose from %s%s", prefix, strings.Join(names, ", "+prefix))
}
