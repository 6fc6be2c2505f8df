package yamljson

import (
	"encoding/json"
	"math/big"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/calternal/calternal/internal/format/rawjson"
)

// Options limit the expansion of aliases, and choose how YAML is interpreted.
type Options struct {
	MaxBytes, MaxDepth int
	// Literal suits text that is edited in place: each pair of a mapping is one
	// member, so << is an ordinary name, and a scalar is a number only when JSON
	// spells it the same way. Otherwise keys merge, and +1, .5 and 0x1F are numbers.
	Literal bool
}

// JSON returns a parsed node as compact JSON. Its errors are *Error.
func (o Options) JSON(n *yaml.Node) ([]byte, error) {
	c := converter{Options: o}
	if err := c.value(n, 0); err != nil {
		return nil, err
	}
	return c.out, nil
}

type converter struct {
	Options
	out []byte
	// merged counts the work of merge keys towards MaxBytes, because a merge may write
	// nothing.
	merged int
}

type pair struct {
	name  string
	value *yaml.Node
}

func (c *converter) check(n *yaml.Node, depth int) error {
	switch {
	case depth > c.MaxDepth:
		return errorAt(n.Line, "values are nested more than %d deep", c.MaxDepth)
	case len(c.out)+c.merged > c.MaxBytes:
		return errorAt(n.Line, "aliases expand to more than %d KiB", c.MaxBytes>>10)
	}
	return nil
}

// Resolved returns what an alias stands for, and any other node as it is.
func Resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (c *converter) value(n *yaml.Node, depth int) error {
	if err := c.check(n, depth); err != nil {
		return err
	}
	switch n = Resolved(n); n.Kind {
	case yaml.MappingNode:
		return c.object(n, depth)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			if err := c.value(item, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
	default:
		c.scalar(n)
	}
	return nil
}

func (c *converter) object(n *yaml.Node, depth int) error {
	pairs, err := c.pairs(n, depth)
	if err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for i, p := range pairs {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(rawjson.AppendQuote(c.out, p.name), ':')
		if err := c.value(p.value, depth+1); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

// pairs lists a mapping's own pairs and then those that it merges. The first
// to give a name wins.
func (c *converter) pairs(n *yaml.Node, depth int) ([]pair, error) {
	pairs := make([]pair, 0, len(n.Content)/2)
	seen := map[string]bool{}
	var sources []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := Resolved(n.Content[i]), n.Content[i+1]
		switch {
		case key.Kind != yaml.ScalarNode, c.Literal && key != n.Content[i]:
			return nil, errorAt(n.Content[i].Line, "a name must be plain text; put quotes around a value that starts with { or [")
		case seen[key.Value]:
			return nil, errorAt(n.Content[i].Line, "%.200q appears twice", key.Value)
		case c.Literal || key.Tag != "!!merge":
			seen[key.Value] = true
			pairs = append(pairs, pair{key.Value, value})
		case Resolved(value).Kind == yaml.SequenceNode:
			sources = append(sources, Resolved(value).Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if Resolved(source).Kind != yaml.MappingNode {
			return nil, errorAt(source.Line, "<< takes a mapping or a list of mappings")
		}
		if err := c.check(source, depth); err != nil {
			return nil, err
		}
		inherited, err := c.pairs(Resolved(source), depth+1)
		if err != nil {
			return nil, err
		}
		const pairCost = 8
		c.merged += pairCost * (1 + len(inherited))
		for _, p := range inherited {
			if !seen[p.name] {
				seen[p.name] = true
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}

func (c *converter) scalar(n *yaml.Node) {
	typed := n.Style == 0
	if n.Style&yaml.TaggedStyle != 0 {
		typed = n.Tag == "!!int" || n.Tag == "!!float" || n.Tag == "!!bool" || n.Tag == "!!null"
	}
	if typed {
		if text := c.unquoted(n); text != "" {
			c.out = append(c.out, text...)
			return
		}
	}
	c.out = rawjson.AppendQuote(c.out, n.Value)
}

// unquoted is the JSON of a null, boolean or number, and empty for a string.
func (c *converter) unquoted(n *yaml.Node) string {
	switch n.Value {
	case "", "~", "null", "Null", "NULL":
		return "null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.ToLower(n.Value)
	}
	text := n.Value
	if !c.Literal && (n.Tag == "!!int" || n.Tag == "!!float") {
		text = jsonNumber(text)
	}
	if strings.Trim(text, "0123456789+-.eE") == "" && json.Valid([]byte(text)) {
		return text
	}
	return ""
}

// jsonNumber rewrites a YAML number in JSON's syntax. It leaves 0042 and 1_000
// unchanged, so they become strings, because versions of YAML disagree on them.
func jsonNumber(text string) string {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return n.String()
		}
	}
	text = strings.TrimPrefix(text, "+")
	whole, rest, hasPoint := strings.Cut(text, ".")
	if !hasPoint {
		return text
	}
	if whole == "" || whole == "-" {
		whole += "0"
	}
	if rest == "" || rest[0] == 'e' || rest[0] == 'E' {
		return whole + rest
	}
	return whole + "." + rest
}
