package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calternal/calternal/internal/format/yamljson"
)

// node is a JSON value that keeps its order and digits. A nil node is an absent
// one, and can be read like any other, so a misshapen document needs no checks.
type node struct {
	// kind is '{', '[', '"' or, for JSON that is written as it stands, 0.
	kind    jsontext.Kind
	text    string
	members []member
}

// member is one entry of an object, or of an array, where it has no name.
type member struct {
	name  string
	value *node
}

func object() *node          { return &node{kind: '{'} }
func text(s string) *node    { return &node{kind: '"', text: s} }
func literal(s string) *node { return &node{text: s} }

func array(items ...*node) *node {
	n := &node{kind: '['}
	for _, item := range items {
		n.add("", item)
	}
	return n
}

func parse(d *jsontext.Decoder) (*node, error) {
	if d.StackDepth() > maxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep; move the inner ones to definitions", maxDepth)
	}
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{kind: token.Kind()}
	if n.kind == '"' {
		return text(token.String()), nil
	} else if n.kind != '{' && n.kind != '[' {
		return literal(token.String()), nil
	}
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		var name string
		if n.kind == '{' {
			if token, err = d.ReadToken(); err != nil {
				return nil, err
			}
			name = token.String()
		}
		value, err := parse(d)
		if err != nil {
			return nil, err
		}
		n.add(name, value)
	}
	_, err = d.ReadToken()
	return n, err
}

// appendTo stops early, with broken JSON, once out is longer than limit.
func (n *node) appendTo(out []byte, limit int) []byte {
	switch n.kind {
	case 0:
		return append(out, n.text...)
	case '"':
		return yamljson.AppendString(out, n.text)
	}
	out = append(out, byte(n.kind))
	for i, m := range n.members {
		if len(out) > limit {
			break
		}
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == '{' {
			out = append(yamljson.AppendString(out, m.name), ':')
		}
		out = m.value.appendTo(out, limit)
	}
	if n.kind == '{' {
		return append(out, '}')
	}
	return append(out, ']')
}

func (n *node) is(kind jsontext.Kind) bool { return n != nil && n.kind == kind }
func (n *node) isTrue() bool               { return n.is(0) && n.text == "true" }

func (n *node) string() string {
	if !n.is('"') {
		return ""
	}
	return n.text
}

// entries returns an object's members.
func (n *node) entries() []member {
	if !n.is('{') {
		return nil
	}
	return n.members
}

// items returns an array's members.
func (n *node) items() []member {
	if !n.is('[') {
		return nil
	}
	return n.members
}

func (n *node) get(name string) *node {
	for _, m := range n.entries() {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

// add appends a member whose name is new, unless the value is absent.
func (n *node) add(name string, value *node) *node {
	if value != nil {
		n.members = append(n.members, member{name, value})
	}
	return n
}

// pick returns a new object of the named members.
func (n *node) pick(names ...string) *node {
	picked := object()
	for _, m := range n.entries() {
		if slices.Contains(names, m.name) {
			picked.add(m.name, m.value)
		}
	}
	return picked
}

// extend adds the extensions of from.
func (n *node) extend(from *node) *node {
	for _, m := range from.entries() {
		if isExtension(m.name) {
			n.add(m.name, m.value)
		}
	}
	return n
}

func isExtension(name string) bool { return strings.HasPrefix(name, "x-") }

// mapped returns a collection with each value converted, and anything else as it is.
func (n *node) mapped(convert func(*node) *node) *node {
	if !n.is('{') && !n.is('[') {
		return n
	}
	out := &node{kind: n.kind}
	for _, m := range n.members {
		out.add(m.name, convert(m.value))
	}
	return out
}

// unlessEmpty makes an empty collection absent.
func (n *node) unlessEmpty() *node {
	if n == nil || len(n.members) == 0 {
		return nil
	}
	return n
}
