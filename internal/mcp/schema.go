package mcp

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// rigour is how much a published schema demands.
type rigour int

const (
	// exact is for input, where a rule spares the agent a refused call.
	exact rigour = iota
	// loose keeps names and types, so that a client never rejects a valid reply.
	loose
	// nullable is loose for another service, whose document often leaves null out.
	nullable
)

// append writes the shape as a JSON Schema that drafts 7 and 2020-12 read alike.
func (s *shape) append(out []byte, how rigour) []byte {
	o := object{text: append(out, '{')}
	types := s.types
	if how == nullable && types != nil {
		types = merge(types, []string{"null"})
	}
	if len(types) == 1 {
		o.add("type", quote(types[0]))
	} else if len(types) > 1 {
		o.add("type", quoteAll(types))
	}
	if s.description != "" {
		o.add("description", s.description)
	}
	if s.properties != nil || slices.Contains(types, "object") {
		o.add("properties", "{")
		members := object{text: o.text}
		for _, p := range s.properties {
			members.add(p.name, "")
			members.text = p.append(members.text, how)
		}
		o.text = members.close()
	}
	if s.items != nil {
		o.add("items", "")
		o.text = s.items.append(o.text, how)
	} else if slices.Contains(types, "array") {
		o.add("items", "{}")
	}
	if s.others != nil {
		o.add("additionalProperties", "")
		o.text = s.others.append(o.text, how)
	}
	if how == exact {
		s.addRules(&o)
	}
	return o.close()
}

func (s *shape) addRules(o *object) {
	if s.closed && s.others == nil {
		o.add("additionalProperties", "false")
	}
	if required := slices.DeleteFunc(slices.Clone(s.required), func(name string) bool { return s.at(name) < 0 }); len(required) > 0 {
		o.add("required", quoteAll(required))
	}
	if s.enum != nil {
		o.add("enum", "["+strings.Join(s.enum, ",")+"]")
	}
	for _, rule := range s.rules {
		o.addMember(rule)
	}
}

// outputSchema describes structured content. Its root is open, and leaves the
// members that any result may have without a type, so it admits a failure too.
func outputSchema(tool *Tool) json.RawMessage {
	properties := slices.Clone(tool.output.properties)
	if tool.wrapped {
		properties = []property{{memberResult, tool.output}}
	}
	how := loose
	if tool.Action.Foreign() {
		how = nullable
	}
	members := newObject()
	for _, p := range properties {
		if slices.Contains([]string{memberError, memberPayload, memberDryRun, memberTruncated}, p.name) {
			p.shape = &shape{description: p.description}
		}
		members.add(p.name, "")
		members.text = p.append(members.text, how)
	}
	return slices.Concat([]byte(`{"type":"object","properties":`), members.close(), []byte("}"))
}

// object writes a JSON object from values that are JSON already, and so keeps
// their digits and their order.
type object struct {
	text    []byte
	started bool
}

func newObject() *object { return &object{text: []byte("{")} }

func (o *object) add(name, value string) {
	o.addMember("")
	o.text, _ = jsontext.AppendQuote(o.text, name) // It replaces what is not UTF-8.
	o.text = append(append(o.text, ':'), value...)
}

func (o *object) addMember(member string) {
	if o.started {
		o.text = append(o.text, ',')
	}
	o.text, o.started = append(o.text, member...), true
}

func (o *object) close() []byte { return append(o.text, '}') }

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It replaces what is not UTF-8.
	return string(quoted)
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
